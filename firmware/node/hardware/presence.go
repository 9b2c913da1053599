package hardware

import (
	"cmp"
	"context"
	"slices"
	"time"

	"meshbench/firmware/board"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

const (
	presencePin     = 13
	presentWithinCM = 80
	echoInterval    = 60 * time.Millisecond
)

func (d drivers) presenceTools() []tool.Tool {
	return []tool.Tool{{
		Name:        "read_presence",
		Description: "Ask the motion sensor whether someone is in the room.",
		Schema:      `{"type":"object","properties":{"out_gpio":{"type":"integer"}},"required":[]}`,
		Run:         d.readPresence,
	}, {
		Name:        "hc_sr05_read_distance",
		Description: "Measure the distance to the nearest obstacle by ultrasound.",
		Schema: `{"type":"object","properties":{"trig_gpio":{"type":"integer"},"echo_gpio":{"type":"integer"},` +
			`"threshold_cm":{"type":"integer"},"samples":{"type":"integer"}},"required":[]}`,
		Run: d.readDistance,
	}}
}

func (d drivers) readPresence(_ context.Context, args tool.Args) tool.Result {
	pin := args.IntOr("out_gpio", presencePin)
	if !wire.PinAllowed(pin) {
		return refusePin(pin, "GPIO%d is not allowed for presence sensor OUT")
	}
	level := d.board.Sense(pin, 0)
	return tool.OKf("presence sensor on OUT=GPIO%d -> present=%t level=%s source=digital_out", pin, level == 1, levelName(level))
}

func (d drivers) readDistance(ctx context.Context, args tool.Args) tool.Result {
	trigger, echo := args.IntOr("trig_gpio", -1), args.IntOr("echo_gpio", -1)
	if trigger < 0 || echo < 0 {
		return tool.Errorf(idf.ErrInvalidState, "HC-SR05 pins are not configured")
	}
	if trigger == echo {
		return invalid("HC-SR05 trig_gpio and echo_gpio must be different")
	}
	for _, pin := range []int{trigger, echo} {
		if !wire.PinAllowed(pin) {
			return refusePin(pin, "GPIO%d is not allowed for HC-SR05 wiring")
		}
	}
	samples := min(max(args.IntOr("samples", 5), 1), 7)
	threshold := cmp.Or(max(args.IntOr("threshold_cm", 0), 0), presentWithinCM)
	for _, level := range append([]int{0}, slices.Repeat([]int{0, 1, 0}, samples)...) {
		d.board.Drive(wire.Effect{Pin: trigger, Signal: wire.SignalLevel, Level: level})
	}
	d.board.Release(echo)
	d.board.Wait(ctx, time.Duration(samples-1)*echoInterval)
	distance := d.board.Surroundings().Obstacle.DistanceCM
	if distance <= 0 || distance > board.SonarRangeCM {
		return tool.Errorf(idf.ErrTimeout, "HC-SR05 timed out on trig=GPIO%d echo=GPIO%d", trigger, echo)
	}
	return tool.OKf("HC-SR05 on trig=GPIO%d echo=GPIO%d -> present=%t distance_cm=%.1f threshold_cm=%d valid_samples=%d/%d",
		trigger, echo, distance <= float64(threshold), distance, threshold, samples, samples)
}
