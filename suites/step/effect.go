package step

import (
	"fmt"
	"slices"

	"github.com/onsi/gomega/format"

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

// pulseToleranceUS allows for the steps of PWM, and is under half a degree of a servo.
const pulseToleranceUS = 5

// Is reports whether two effects are the same, as far as hardware can make them so.
// A tone's volume counts only if both give one.
func (e Effect) Is(other Effect) bool {
	if e.VolumePercent == 0 || other.VolumePercent == 0 {
		e.VolumePercent = other.VolumePercent
	}
	apart := e.PulseUS - other.PulseUS
	e.PulseUS = other.PulseUS
	return e == other && max(apart, -apart) <= pulseToleranceUS
}

// Match makes an effect a Gomega matcher, so that HaveExactElements and its like compare with Is.
func (e Effect) Match(actual any) (bool, error) {
	other, ok := actual.(Effect)
	return ok && e.Is(other), nil
}

// FailureMessage implements types.GomegaMatcher.
func (e Effect) FailureMessage(actual any) string { return format.Message(actual, "to equal", e) }

// NegatedFailureMessage implements types.GomegaMatcher.
func (e Effect) NegatedFailureMessage(actual any) string {
	return format.Message(actual, "not to equal", e)
}

// GomegaString shows the effect in a failure message.
func (e Effect) GomegaString() string { return fmt.Sprintf("%s %+v", e.Board.Short(), e.Effect) }

// Entry writes the effect as a scenario file does.
func (e Effect) Entry() string {
	signal := map[wire.Signal]string{
		wire.SignalLevel:  fmt.Sprintf("level: %d", e.Level),
		wire.SignalLight:  fmt.Sprintf("light: [%d, %d, %d]", e.R, e.G, e.B),
		wire.SignalPulse:  fmt.Sprintf("pulse_us: %d", e.PulseUS),
		wire.SignalPWM:    fmt.Sprintf("duty_pct: %d, frequency_hz: %d", e.DutyPercent, e.FrequencyHz),
		wire.SignalTone:   fmt.Sprintf("frequency_hz: %d", e.FrequencyHz),
		wire.SignalInput:  "input: true",
		wire.SignalOutput: fmt.Sprintf("output: true, level: %d", e.Level),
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
		if effect, ok := reader.effectIn(e); ok && !t.causedByBoot(effect, e.At) {
			effects = append(effects, effect)
		}
	}
	return t.checkedByJumper(writes(effects))
}

// writes counts the switch to output that readies a pin as part of the write
// that follows it. With none to follow, it is a write of the level that it left.
func writes(effects []Effect) (kept []Effect) {
	for i, effect := range effects {
		if effect.Signal == wire.SignalOutput {
			rest := effects[i+1:]
			next := slices.IndexFunc(rest, func(e Effect) bool { return e.Board == effect.Board && e.Pin == effect.Pin })
			if next >= 0 && rest[next].Signal != wire.SignalInput {
				continue
			}
			effect.Signal = wire.SignalLevel
		}
		kept = append(kept, effect)
	}
	return kept
}

// Effect waits for the probe to see an effect, and returns it as an event, for its time.
func (w *Watch) Effect(want Effect) *event.Event {
	reader := w.t.effectReader()
	return w.Event("the effect "+want.GomegaString(), func(e *event.Event) bool {
		effect, ok := reader.effectIn(e)
		return ok && effect.Is(want)
	})
}
