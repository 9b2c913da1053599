package step

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
)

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
