package hardware

import (
	"context"
	"fmt"
	"time"

	"meshbench/firmware/board"
	"meshbench/firmware/node/idf"
)

// Environment is one reading of the three stock sensors. A missing sensor gives
// the firmware's markers: -1 for a count and -0.1 for the others.
type Environment struct {
	Celsius, Humidity float64
	CO2PPM, TVOCPPB   int
	Lux               float64
	// Climate is idf.OK if Celsius and Humidity were read.
	Climate idf.Err
	// Status is the firmware's "aht=… sgp30=… gy30=…".
	Status string
}

// How long the firmware waits for each sensor.
const (
	climateTime  = 90 * time.Millisecond
	airTime      = 20 * time.Millisecond
	daylightTime = 180 * time.Millisecond
)

// ReadEnvironment reads the stock sensors, for telemetry and for commands.
func ReadEnvironment(ctx context.Context, b *board.Board) Environment {
	now := b.Surroundings()
	reading := Environment{Celsius: -0.1, Humidity: -0.1, CO2PPM: -1, TVOCPPB: -1, Lux: -0.1}
	reading.Climate = measure(ctx, b, !now.Climate.Unplugged, climateTime)
	if reading.Climate == idf.OK {
		reading.Celsius, reading.Humidity = now.Climate.Celsius, now.Climate.Humidity
	}
	air := measure(ctx, b, !now.Air.Unplugged, airTime)
	if air == idf.OK {
		reading.CO2PPM, reading.TVOCPPB = now.Air.CO2PPM, now.Air.TVOCPPB
	}
	daylight := measure(ctx, b, !now.Daylight.Unplugged, daylightTime)
	if daylight == idf.OK {
		reading.Lux, _ = quantize(now.Daylight.Lux)
	}
	reading.Status = fmt.Sprintf("aht=%s sgp30=%s gy30=%s", reading.Climate, air, daylight)
	return reading
}

func measure(ctx context.Context, b *board.Board, present bool, takes time.Duration) idf.Err {
	if !present {
		return idf.ErrNotFound
	}
	b.Wait(ctx, takes)
	return idf.OK
}

// quantize is what the light sensor's 16-bit register makes of an illuminance.
func quantize(exposure float64) (lux float64, raw int) {
	raw = board.LightCounts(exposure)
	return float64(raw) / board.CountsPerLux, raw
}
