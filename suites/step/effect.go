package step

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"meshbench/firmware/wire"
	"meshbench/rig"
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
	if t.unsettled && slices.Contains(t.targets, wire.Control) {
		t.Fence(wire.Control)
	}
	t.unsettled = false

	ctx, cancel := t.Rig.Patiently(t.ctx, 0)
	defer cancel()
	for _, board := range t.Rig.Boards() {
		role := board.Identity().Role
		if slices.Contains(t.off, role) {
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

// effectReader finds the effects in a run of events.
type effectReader struct {
	rig *rig.Rig
	// inToolReply holds the boards that are printing what tool_exec returned.
	// Other plain text is the tail of a log message, which may quote an old result.
	inToolReply map[wire.Role]bool
}

func (t *Trial) effectReader() effectReader {
	return effectReader{rig: t.Rig, inToolReply: map[wire.Role]bool{}}
}

func (r effectReader) effectIn(e *event.Event) (Effect, bool) {
	role := e.Board
	if role == wire.Edge {
		role = wire.Coordinator // as scenarios address it
	}
	if e.Effect != nil {
		return Effect{Board: role, Effect: *e.Effect}, true
	}
	board := r.rig.Board(e.Board)
	if e.Line == nil || board == nil || board.Probe != nil {
		return Effect{}, false
	}
	effect, ok := claimedEffect(r.resultText(e.Board, e.Line))
	return Effect{Board: role, Effect: effect}, ok
}

// resultText returns the tool result in a line, if it is the line in which the
// board that ran the tool reports it.
func (r effectReader) resultText(board wire.Role, line *event.Line) string {
	switch {
	case line.Kind == event.Prompt:
		delete(r.inToolReply, board)
	case line.Kind != event.Output:
	case !r.inToolReply[board]:
		r.inToolReply[board] = strings.HasPrefix(line.Text, "tool_exec status: ")
		return ""
	default:
		// A script prints a tool's result after the flag of its success.
		return strings.TrimPrefix(line.Text, "true\t")
	}
	patterns := &r.rig.Dialect.Patterns
	for _, pattern := range []*regexp.Regexp{patterns.Executed, patterns.ToolRan} {
		if groups := pattern.FindStringSubmatch(line.Text); groups != nil {
			return groups[len(groups)-1]
		}
	}
	return ""
}

var claims = sync.OnceValue(func() (c struct{ level, light, pulse, device *regexp.Regexp }) {
	c.level = regexp.MustCompile(`^OK: GPIO (\d+) set (HIGH|LOW)`)
	c.light = regexp.MustCompile(`^OK: (?:status light|WS2812) on GPIO (\d+) set to .*RGB[=(](\d+),(\d+),(\d+)\)? brightness=(\d+)`)
	c.pulse = regexp.MustCompile(`^OK: servo on GPIO(\d+) set to .*?(\d+)us`)
	c.device = regexp.MustCompile(`^OK: virtual_device_control .* pin=(\d+) level=(\d)`)
	return c
})

// claimedEffect reads what a tool's result text says was done.
func claimedEffect(text string) (wire.Effect, bool) {
	var groups []string
	matches := func(pattern *regexp.Regexp) bool { groups = pattern.FindStringSubmatch(text); return groups != nil }
	number := func(group int) int { n, _ := strconv.Atoi(groups[group]); return n }

	switch c := claims(); {
	case matches(c.level):
		return wire.Effect{Pin: number(1), Signal: wire.SignalLevel, Level: slices.Index([]string{"LOW", "HIGH"}, groups[2])}, true
	case matches(c.device):
		return wire.Effect{Pin: number(1), Signal: wire.SignalLevel, Level: number(2)}, true
	case matches(c.pulse):
		return wire.Effect{Pin: number(1), Signal: wire.SignalPulse, PulseUS: number(2)}, true
	case matches(c.light):
		dim := func(group int) int { return number(group) * number(5) / 255 }
		return wire.Effect{Pin: number(1), Signal: wire.SignalLight, R: dim(2), G: dim(3), B: dim(4)}, true
	}
	return wire.Effect{}, false
}

// Probe changes what a board's sensors and inputs are exposed to.
func (t *Trial) Probe(role wire.Role, request wire.ProbeRequest) {
	t.Require(rig.NeedProbe)
	ctx, cancel := t.Rig.Patiently(t.ctx, 0)
	defer cancel()
	t.Must(t.Board(role).Probe.Apply(ctx, request))
}

// roomClimate is what the Sensor is left with: no rule or alert fires on it.
var roomClimate = wire.Climate{Celsius: 24, Humidity: 50}

// SetClimate sets what the Sensor reads until the trial ends.
func (t *Trial) SetClimate(climate wire.Climate) {
	t.Probe(wire.Sensor, wire.ProbeRequest{Climate: &climate})
	t.Cleanup(func() {
		if t.running(wire.Sensor) {
			t.Probe(wire.Sensor, wire.ProbeRequest{Climate: new(roomClimate)})
		}
	})
}

// FreshClimate exposes the Sensor to new values where a probe can, so that a
// stale or invented reading shows. It returns a pattern for the reading's text;
// without a probe, any plausible reading matches.
func (t *Trial) FreshClimate() string {
	if t.Rig.Lacks(rig.NeedProbe) != "" {
		return `temperature=-?\d+\.\d C, humidity=\d+\.\d%`
	}
	// Two digits and a tenth each, for steady byte counts, and within the alert limits.
	climate := wire.Climate{Celsius: float64(100+t.Rand.IntN(240)) / 10, Humidity: float64(360+t.Rand.IntN(330)) / 10}
	t.SetClimate(climate)
	return regexp.QuoteMeta(fmt.Sprintf("temperature=%.1f C, humidity=%.1f%%", climate.Celsius, climate.Humidity))
}
