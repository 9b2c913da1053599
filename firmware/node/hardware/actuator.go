package hardware

import (
	"cmp"
	"context"
	"math"
	"time"

	"meshbench/firmware/board"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

func (d drivers) actuatorTools() []tool.Tool {
	return []tool.Tool{{
		Name:        "servo_write",
		Description: "Turn the servo to an angle from 0 to 180 degrees, or give it a pulse width in microseconds.",
		Schema:      `{"type":"object","properties":{"angle":{"type":"integer"},"pulse_us":{"type":"integer"},"local":{"type":"boolean"}},"required":[]}`,
		Run:         d.writeServo,
	}, {
		Name:        "max98357_play_tone",
		Description: "Play a tone on the speaker.",
		Schema:      `{"type":"object","properties":{"frequency_hz":{"type":"integer"},"duration_ms":{"type":"integer"},"volume_pct":{"type":"integer"}},"required":[]}`,
		Run:         d.playTone,
	}}
}

func (d drivers) writeServo(_ context.Context, args tool.Args) tool.Result {
	if angle, ok := args.Int("angle"); ok {
		if angle < 0 || angle > 180 {
			return invalid("angle must be 0-180, got %d", angle)
		}
		pulse := pulseFor(angle)
		d.board.Drive(servoPulse(pulse))
		return tool.OKf("servo on GPIO%d set to %d degrees (pulse=%dus)", wire.ServoPin, angle, pulse)
	}
	pulse, ok := args.Int("pulse_us")
	if !ok {
		return invalid("provide 'angle' (0-180) or 'pulse_us' (microseconds)")
	}
	if pulse < 0 || pulse > 20000 {
		return invalid("pulse_us must be 0-20000, got %d", pulse)
	}
	d.board.Drive(servoPulse(pulse))
	return tool.OKf("servo on GPIO%d set to %dus pulse width", wire.ServoPin, pulse)
}

func pulseFor(angle int) (microseconds int) { return 500 + angle*2000/180 }

// servoPulse is the nearest that 13 bits of duty come to a pulse.
func servoPulse(microseconds int) wire.Effect {
	const steps, period = 1 << 13, 1e6 / board.ServoHertz
	return board.PWM(wire.ServoPin, board.ServoHertz, math.Round(float64(microseconds)*(steps-1)/period)/steps)
}

func (d drivers) playTone(ctx context.Context, args tool.Args) tool.Result {
	const bytesPerFrame = 4
	clock, word, data := args.IntOr("bclk_gpio", 1), args.IntOr("ws_gpio", 2), args.IntOr("din_gpio", 3)
	if !wire.PinExists(clock) || !wire.PinExists(word) || !wire.PinExists(data) {
		return invalid("configure MAX98357 pins first: bclk_gpio, ws_gpio, din_gpio are required")
	}
	rate := args.IntOr("sample_rate_hz", 16000)
	if rate < 8000 || rate > 48000 {
		return invalid("sample_rate_hz must be 8000-48000, got %d", rate)
	}
	hertz := cmp.Or(max(args.IntOr("frequency_hz", 0), 0), 440)
	millis := min(cmp.Or(max(args.IntOr("duration_ms", 0), 0), 2000), 10000)
	volume := min(max(args.IntOr("volume_pct", 70), 0), 100)
	d.board.Drive(wire.Effect{Pin: data, Signal: wire.SignalTone, FrequencyHz: hertz, VolumePercent: volume})
	d.board.Wait(ctx, time.Duration(millis)*time.Millisecond)
	return tool.OKf("MAX98357 tone %dHz %dms volume=%d%% sample_rate=%dHz bytes=%d BCLK=GPIO%d WS=GPIO%d DIN=GPIO%d",
		hertz, millis, volume, rate, rate*millis/1000*bytesPerFrame, clock, word, data)
}
