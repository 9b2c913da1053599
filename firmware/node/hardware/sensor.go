package hardware

import (
	"context"
	"slices"

	"meshbench/firmware/board"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
)

func (d drivers) sensorTools() []tool.Tool {
	const wired = `{"type":"object","properties":{"sda_gpio":{"type":"integer"},"scl_gpio":{"type":"integer"}},"required":[]}`
	return []tool.Tool{
		{Name: "read_temperature_humidity", Description: "Read the room's temperature and humidity.", Schema: wired, Run: d.readClimate},
		{
			Name: "read_environment", Description: "Read temperature, humidity, air quality and light together.",
			Schema: tool.NoArguments, Run: d.readEnvironment,
		},
		{Name: "read_air_quality", Description: "Read the room's CO2 equivalent and volatile organic compounds.", Schema: wired, Run: d.readAir},
		{Name: "sgp30_read_air_quality", Description: "Read the SGP30 gas sensor.", Schema: wired, Run: d.readAir},
		{Name: "read_light_level", Description: "Read the room's illuminance in lux.", Schema: wired, Run: d.readDaylight},
	}
}

// overridden is where a call looks for the sensor. Its keys start with prefix.
func overridden(w board.Wiring, args tool.Args, prefix string) board.Wiring {
	return board.Wiring{
		SDA:     args.IntOr(prefix+"sda_gpio", w.SDA),
		SCL:     args.IntOr(prefix+"scl_gpio", w.SCL),
		Address: args.IntOr(prefix+"addr", args.IntOr(prefix+"address", w.Address)),
	}
}

func (d drivers) readClimate(ctx context.Context, args tool.Args) tool.Result {
	given := func(key string) bool { return args.Get(key).Exists() }
	if slices.ContainsFunc([]string{"sda_gpio", "scl_gpio", "i2c_port", "scl_hz", "address"}, given) {
		return d.readClimateAt(ctx, overridden(board.ClimateSensor(), args, ""))
	}
	at, reading := board.ClimateSensor(), ReadEnvironment(ctx, d.board)
	if reading.Climate != idf.OK {
		return tool.Errorf(reading.Climate, "AHT20 not readable on SDA=%d SCL=%d addr=0x%02x [%s]", at.SDA, at.SCL, at.Address, reading.Status)
	}
	return tool.OKf("AHT20 on SDA=%d SCL=%d addr=0x%02x -> temperature=%.1f C, humidity=%.1f%% [%s]",
		at.SDA, at.SCL, at.Address, reading.Celsius, reading.Humidity, reading.Status)
}

func (d drivers) readClimateAt(ctx context.Context, at board.Wiring) tool.Result {
	if at.Address != board.ClimateSensor().Address {
		return invalid("AHT10 I2C address must be 0x38")
	}
	climate := d.board.Surroundings().Climate
	if status := measure(ctx, d.board, at == board.ClimateSensor() && !climate.Unplugged, climateTime); status != idf.OK {
		return tool.Errorf(status, "AHT10 not found at I2C address 0x%02x on SDA=%d SCL=%d", at.Address, at.SDA, at.SCL)
	}
	return tool.OKf("AHT10 on SDA=%d SCL=%d addr=0x%02x -> temperature=%.1f C, humidity=%.1f%%",
		at.SDA, at.SCL, at.Address, climate.Celsius, climate.Humidity)
}

func (d drivers) readAir(ctx context.Context, args tool.Args) tool.Result {
	at, air := overridden(board.AirSensor(), args, ""), d.board.Surroundings().Air
	if status := measure(ctx, d.board, at == board.AirSensor() && !air.Unplugged, airTime); status != idf.OK {
		return tool.Errorf(status, "SGP30 not found at I2C address 0x58 on SDA=%d SCL=%d", at.SDA, at.SCL)
	}
	return tool.OKf("SGP30 air quality on SDA=%d SCL=%d -> CO2eq=%d ppm, TVOC=%d ppb", at.SDA, at.SCL, air.CO2PPM, air.TVOCPPB)
}

func (d drivers) readDaylight(ctx context.Context, args tool.Args) tool.Result {
	at, daylight := overridden(board.DaylightSensor(), args, ""), d.board.Surroundings().Daylight
	if at.Address != 0x23 && at.Address != 0x5C {
		return invalid("GY-30/BH1750 address must be 0x23 or 0x5C")
	}
	if status := measure(ctx, d.board, at == board.DaylightSensor() && !daylight.Unplugged, daylightTime); status != idf.OK {
		return tool.Errorf(status, "GY-30/BH1750 not found at I2C address 0x%02x on SDA=%d SCL=%d", at.Address, at.SDA, at.SCL)
	}
	lux, raw := quantize(daylight.Lux)
	return tool.OKf("GY-30/BH1750 light on software I2C SDA=%d SCL=%d addr=0x%02x -> %.1f lux (raw=%d)", at.SDA, at.SCL, at.Address, lux, raw)
}

func (d drivers) readEnvironment(ctx context.Context, args tool.Args) tool.Result {
	now := d.board.Surroundings()
	aht, sgp, gy := overridden(board.ClimateSensor(), args, "aht_"), overridden(board.AirSensor(), args, "sgp30_"), overridden(board.DaylightSensor(), args, "gy30_")
	const missing = idf.ErrNotFound
	switch {
	case aht != board.ClimateSensor() || now.Climate.Unplugged:
		return tool.Errorf(missing, "AHT20 hardware I2C failed on SDA=%d SCL=%d port=0 (%s)", aht.SDA, aht.SCL, missing)
	case sgp != board.AirSensor() || now.Air.Unplugged:
		return tool.Errorf(missing, "SGP30 hardware I2C failed on SDA=%d SCL=%d port=1 (%s)", sgp.SDA, sgp.SCL, missing)
	case gy != board.DaylightSensor() || now.Daylight.Unplugged:
		return tool.Errorf(missing, "GY-30/BH1750 software I2C failed at 0x%02x SDA=%d SCL=%d (%s)", gy.Address, gy.SDA, gy.SCL, missing)
	}
	d.board.Wait(ctx, climateTime+airTime+daylightTime)
	lux, raw := quantize(now.Daylight.Lux)
	return tool.OKf("env 3-I2C -> AHT20[HW0 SDA=%d SCL=%d] temperature=%.1f C humidity=%.1f%%; "+
		"SGP30[HW1 SDA=%d SCL=%d] CO2eq=%d ppm TVOC=%d ppb; GY-30[SW SDA=%d SCL=%d] light=%.1f lux raw=%d",
		aht.SDA, aht.SCL, now.Climate.Celsius, now.Climate.Humidity,
		sgp.SDA, sgp.SCL, now.Air.CO2PPM, now.Air.TVOCPPB, gy.SDA, gy.SCL, lux, raw)
}
