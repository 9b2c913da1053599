package board

import (
	"math"
	"time"

	"meshbench/firmware/wire"
)

// ServoHertz is the rate of a servo's pulses.
const ServoHertz = 50

// PWM is what the probe makes of a pin that is high for a share of each period.
func PWM(pin, hertz int, high float64) wire.Effect {
	if pin == wire.ServoPin && hertz == ServoHertz {
		return wire.Effect{Pin: pin, Signal: wire.SignalPulse, PulseUS: round(high * 1e6 / ServoHertz)}
	}
	return wire.Effect{Pin: pin, Signal: wire.SignalPWM, DutyPercent: round(high * 100), FrequencyHz: hertz}
}

// Span is a time for which a pin keeps one level.
type Span struct {
	High  bool
	Lasts time.Duration
}

// Train is what the probe makes of a train of pulses: a colour if a WS2812 would
// take one from it, and otherwise PWM at the carrier's rate or, with none, the pulses'.
func Train(pin int, spans []Span, carrierHertz int) wire.Effect {
	if grb, ok := ws2812(spans); ok && carrierHertz == 0 {
		return wire.Effect{Pin: pin, Signal: wire.SignalLight, R: grb >> 8 & 0xFF, G: grb >> 16, B: grb & 0xFF}
	}
	var pulses, high, whole float64
	for _, span := range spans {
		if whole += span.Lasts.Seconds(); span.High {
			pulses, high = pulses+1, high+span.Lasts.Seconds()
		}
	}
	if pulses == 0 {
		return wire.Effect{Pin: pin, Signal: wire.SignalLevel}
	}
	if carrierHertz == 0 {
		carrierHertz = round(pulses / whole)
	}
	return PWM(pin, carrierHertz, high/whole)
}

// ws2812 returns the 24 bits that the first LED of a chain keeps.
func ws2812(spans []Span) (grb int, ok bool) {
	const (
		shortestZero, longestZero = 200 * time.Nanosecond, 500 * time.Nanosecond
		shortestOne, longestOne   = 580 * time.Nanosecond, 1600 * time.Nanosecond
		reset                     = 50 * time.Microsecond
	)
	bits, wasHigh := 0, false
	for _, span := range spans {
		switch {
		case !span.High && span.Lasts >= reset:
			grb, bits = 0, 0
		case !span.High:
		case wasHigh:
			return 0, false
		case span.Lasts >= shortestZero && span.Lasts <= longestZero:
			grb, bits = grb<<1, bits+1
		case span.Lasts >= shortestOne && span.Lasts <= longestOne:
			grb, bits = grb<<1|1, bits+1
		default:
			return 0, false
		}
		if wasHigh = span.High; bits == 24 {
			return grb, true
		}
	}
	return 0, false
}

// Tone is what the probe makes of 16-bit samples of a sine wave, on any pin. It reports false for silence.
func Tone(sampleHertz int, samples []float64) (wire.Effect, bool) {
	// In a sine wave, the mean of a sample's neighbours is the sample times the cosine of the step.
	var neighbours, power, peak float64
	for i := 1; i < len(samples)-1; i++ {
		neighbours += samples[i] * (samples[i-1] + samples[i+1]) / 2
		power += samples[i] * samples[i]
		peak = max(peak, math.Abs(samples[i]))
	}
	if power == 0 {
		return wire.Effect{}, false
	}
	step := math.Acos(min(max(neighbours/power, -1), 1))
	return wire.Effect{
		Signal:        wire.SignalTone,
		FrequencyHz:   round(step / (2 * math.Pi) * float64(sampleHertz)),
		VolumePercent: round(100 * peak / math.MaxInt16),
	}, true
}

func round(x float64) int { return int(math.Round(x)) }
