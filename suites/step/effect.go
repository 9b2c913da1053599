package step

import (
	"fmt"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

// Effect is something that a board did to a pin. The constructors give the
// effect on Control, for comparison with what Trial.Effects returns.
type Effect struct {
	Board wire.Role
	wire.Effect
}

// Light is the status light showing a colour.
func Light(r, g, b int) Effect {
	return onControl(wire.Effect{Pin: wire.StatusLightPin, Signal: wire.SignalLight, R: r, G: g, B: b})
}

// Level is a pin driven high or low.
func Level(pin, level int) Effect {
	return onControl(wire.Effect{Pin: pin, Signal: wire.SignalLevel, Level: level})
}

// Pulse is the servo's pulse being set.
func Pulse(microseconds int) Effect {
	return onControl(wire.Effect{Pin: wire.ServoPin, Signal: wire.SignalPulse, PulseUS: microseconds})
}

func onControl(effect wire.Effect) Effect { return Effect{Board: wire.Control, Effect: effect} }

// On moves the effect to another board.
func (e Effect) On(role wire.Role) Effect {
	e.Board = role
	return e
}

// GomegaString shows the effect in a failure message.
func (e Effect) GomegaString() string { return fmt.Sprintf("%s %+v", e.Board.Short(), e.Effect) }

// Entry writes the effect as a scenario file does.
func (e Effect) Entry() string {
	signal := map[wire.Signal]string{
		wire.SignalLevel: fmt.Sprintf("level: %d", e.Level),
		wire.SignalLight: fmt.Sprintf("light: [%d, %d, %d]", e.R, e.G, e.B),
		wire.SignalPulse: fmt.Sprintf("pulse_us: %d", e.PulseUS),
		wire.SignalPWM:   fmt.Sprintf("duty_pct: %d, frequency_hz: %d", e.DutyPercent, e.FrequencyHz),
		wire.SignalTone:  fmt.Sprintf("frequency_hz: %d", e.FrequencyHz),
		wire.SignalInput: "input: true",
	}[e.Signal]
	return fmt.Sprintf("{board: %s, pin: %d, %s}", e.Board.Short(), e.Pin, signal)
}

// Effects returns what any board has done to its pins since the trial began or
// Effects was last called. It first makes sure that no command is still on its
// way. A pin that no instrument sees is judged from its board's log.
func (t *Trial) Effects() []Effect {
	if t.unsettled && t.targets[wire.Control] {
		t.Fence(wire.Control)
	}
	t.unsettled = false

	ctx, cancel := t.Rig.Patiently(t.ctx, 0)
	defer cancel()
	for _, board := range t.Rig.Boards() {
		role := board.Identity().Role
		if t.off[role] {
			continue
		}
		if board.Probe != nil {
			t.Must(board.Probe.Flush(ctx))
		} else {
			// What it logged before it answers this has been read.
			t.Console(role, "wifi_status")
		}
	}

	events, err := t.effects.Rest()
	t.Must(err)
	var effects []Effect
	reader := t.effectReader()
	for _, e := range events {
		if effect, ok := reader.effectIn(e); ok {
			effects = append(effects, effect)
		}
	}
	return t.checkedByJumper(effects)
}

// Effect waits for the probe to see an effect, and returns it as an event, for its time.
func (w *Watch) Effect(want Effect) *event.Event {
	reader := w.t.effectReader()
	return w.Event("the effect "+want.GomegaString(), func(e *event.Event) bool {
		effect, ok := reader.effectIn(e)
		return ok && effect == want
	})
}
