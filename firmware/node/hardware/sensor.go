package hardware

import (
	"context"
	"slices"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
)

func (d drivers) sensorTools() []tool.Tool {
	const wired = `{"type":"object","properties":{"sda_gpio":{"type":"integer"},"scl_gpio":{"type":"integer"}},"required":[]}`
	return []tool.Tool{
		{Name: "read_temperature_humidity", Description: "Read the room's temperature and humidity.", Schema: wired, Run: d.readClimate},
		{
			Name: "read_environment", Description: "Read temperature, humidity, air quality and light together.",
			Schema: `{"type":"object","properties":{},"required":[]}`, Run: d.readEnvironment,
		},
		{Name: "read_air_quality", Description: "Read the room's CO2 equivalent and volatile organic compounds.", Schema: wired, Run: d.readAir},
		{Name: "sgp30_read_air_quality", Description: "Read the SGP30 gas sensor.", Schema: wired, Run: d.readAir},
		{Name: "read_light_level", Description: "Read the room's illuminance in lux.", Schema: wired, Run: d.readDaylight},
	}
}

// overridden is where a call looks for the sensor. Its keys start with prefix.
func (w i2cWiring) overridden(args tool.Args, prefix string) i2cWiring {
	return i2cWiring{
		sda:     args.IntOr(prefix+"sda_gpio", w.sda),
		scl:     args.IntOr(prefix+"scl_gpio", w.scl),
		address: args.IntOr(prefix+"addr", args.IntOr(prefix+"address", w.address)),
	}
}

func (d drivers) readClimate(ctx context.Context, args tool.Args) tool.Result {
	given := func(key string) bool { return args.Get(key).Exists() }
	if slices.ContainsFunc([]string{"sda_gpio", "scl_gpio", "i2c_port", "scl_hz", "address"}, given) {
		return d.readClimateAt(ctx, climateWiring().overridden(args, ""))
	}
	at, reading := climateWiring(), ReadEnvironment(ctx, d.board)
	if reading.Climate != idf.OK {
		return tool.Errorf(reading.Climate, "AHT20 not readable on SDA=%d SCL=%d addr=0x%02x [%s]", at.sda, at.scl, at.address, reading.Status)
	}
	return tool.OKf("AHT20 on SDA=%d SCL=%d addr=0x%02x -> temperature=%.1f C, humidity=%.1f%% [%s]",
		at.sda, at.scl, at.address, reading.Celsius, reading.Humidity, reading.Status)
}

func (d drivers) readClimateAt(ctx context.Context, at i2cWiring) tool.Result {
	if at.address != climateWiring().address {
		return invalid("AHT10 I2C address must be 0x38")
	}
	climate := d.board.Surroundings().Climate
	if status := measure(ctx, d.board, at == climateWiring() && !climate.Unplugged, climateTime); status != idf.OK {
		return tool.Errorf(status, "AHT10 not found at I2C address 0x%02x on SDA=%d SCL=%d", at.address, at.sda, at.scl)
	}
	return tool.OKf("AHT10 on SDA=%d SCL=%d addr=0x%02x -> temperature=%.1f C, humidity=%.1f%%",
		at.sda, at.scl, at.address, climate.Celsius, climate.Humidity)
}

func (d drivers) readAir(ctx context.Context, args tool.Args) tool.Result {
	at, air := airWiring().overridden(args, ""), d.board.Surroundings().Air
	if status := measure(ctx, d.board, at == airWiring() && !air.Unplugged, airTime); status != idf.OK {
		return tool.Errorf(status, "SGP30 not found at I2C address 0x58 on SDA=%d SCL=%d", at.sda, at.scl)
	}
	return tool.OKf("SGP30 air quality on SDA=%d SCL=%d -> CO2eq=%d ppm, TVOC=%d ppb", at.sda, at.scl, air.CO2PPM, air.TVOCPPB)
}

func (d drivers) readDaylight(ctx context.Context, args tool.Args) tool.Result {
	at, daylight := daylightWiring().overridden(args, ""), d.board.Surroundings().Daylight
	if at.address != 0x23 && at.address != 0x5C {
		return invalid("GY-30/BH1750 address must be 0x23 or 0x5C")
	}
	if status := measure(ctx, d.board, at == daylightWiring() && !daylight.Unplugged, daylightTime); status != idf.OK {
		return tool.Errorf(status, "GY-30/BH1750 not found at I2C address 0x%02x on SDA=%d SCL=%d", at.address, at.sda, at.scl)
	}
	lux, raw := quantize(daylight.Lux)
	return tool.OKf("GY-30/BH1750 light on software I2C SDA=%d SCL=%d addr=0x%02x -> %.1f lux (raw=%d)", at.sda, at.scl, at.address, lux, raw)
}

func (d drivers) readEnvironment(ctx context.Context, args tool.Args) tool.Result {
	now := d.board.Surroundings()
	aht, sgp, gy := climateWiring().overridden(args, "aht_"), airWiring().overridden(args, "sgp30_"), daylightWiring().overridden(args, "gy30_")
	const missing = idf.ErrNotFound
	switch {
	case aht != climateWiring() || now.Climate.Unplugged:
		return tool.Errorf(missing, "AHT20 hardware I2C failed on SDA=%d SCL=%d port=0 (%s)", aht.sda, aht.scl, missing)
	case sgp != airWiring() || now.Air.Unplugged:
		return tool.Errorf(missing, "SGP30 hardware I2C failed on SDA=%d SCL=%d port=1 (%s)", sgp.sda, sgp.scl, missing)
	case gy != daylightWiring() || now.Daylight.Unplugged:
		return tool.Errorf(missing, "GY-30/BH1750 software I2C failed at 0x%02x SDA=%d SCL=%d (%s)", gy.address, gy.sda, gy.scl, missing)
	}
	d.board.Wait(ctx, climateTime+airTime+daylightTime)
	lux, raw := quantize(now.Daylight.Lux)
	return tool.OKf("env 3-I2C -> AHT20[HW0 SDA=%d SCL=%d] temperature=%.1f C humidity=%.1f%%; "+
		"SGP30[HW1 SDA=%d SCL=%d] CO2eq=%d ppm TVOC=%d ppb; GY-30[SW SDA=%d SCL=%d] light=%.1f lux raw=%d",
		aht.sda, aht.scl, now.Climate.Celsius, now.Climate.Humidity,
		sgp.sda, sgp.scl, now.Air.CO2PPM, now.Air.TVOCPPB, gy.sda, gy.scl, lux, raw)
}
