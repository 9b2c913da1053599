package referee

import (
	"cmp"
	"fmt"
	"slices"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
	"meshbench/rig/timeline"
)

func describe(n timeline.Step) string {
	if n.Kind == timeline.Sent {
		return "the coordinator sent " + n.Action
	}
	return fmt.Sprintf("the %s ran %s", n.Role.Short(), n.Action)
}

// maxSteps bounds what is kept of one command.
const maxSteps = 64

// command is all that was seen under one command_id.
type command struct {
	timeline.Command
	// steps counts those seen, of which maxSteps are kept.
	steps int
	// trial is where it began, and latest where it was last seen.
	trial, latest *trial
	// boot counts the Coordinator's boots, after each of which ids can recur.
	boot int
	// losses counts the links lost before it began. Torn is set if one was lost since.
	losses int
	torn   bool

	// ordinal numbers its latest check among those of the shift.
	ordinal int
	shift   *shift
	audit   audit
	// retained is set if the broker hands the command out at every reconnection.
	retained bool
}

// ours reports whether the bench had a part in the command. A stranger's may
// run on our boards too, but its beginning may be out of sight.
func (c *command) ours(private bool) bool {
	own := func(n timeline.Step) bool { return n.By != timeline.Stranger }
	return private || slices.ContainsFunc(c.Checks, own) || slices.ContainsFunc(c.Sent, own)
}

// seenWhole reports whether the harness watched from the command's check onwards.
func (c *command) seenWhole() bool { return len(c.Checks) > 0 && !c.torn }

// requests is how many executions were asked for. The Coordinator's own repeats
// of a command are one request, and each copy from elsewhere is another.
func (c *command) requests() int {
	if c.retained || len(c.Sent) == 0 {
		return maxSteps
	}
	repeats := count(c.Sent, timeline.Board)
	requests := count(c.Sent, timeline.Harness) + max(0, count(c.Sent, timeline.Stranger)-repeats)
	if repeats > 0 {
		requests += max(1, count(c.Checks, timeline.Board))
	}
	return requests
}

func count(steps []timeline.Step, by timeline.Author) (n int) {
	for _, step := range steps {
		if step.By == by {
			n++
		}
	}
	return n
}

func (c *command) denied() bool {
	return len(c.Decisions) > 0 && !slices.ContainsFunc(c.Decisions, func(n timeline.Step) bool { return n.OK })
}

// executions are the signs that a board carried the command out, or sent it.
func (c *command) executions() []timeline.Step {
	return slices.DeleteFunc(slices.Concat(c.Results, c.Runs, c.Sent), func(n timeline.Step) bool {
		return n.By != timeline.Board || n.Kind != timeline.Sent && !n.OK
	})
}

// successes counts how often the command was carried out.
func (c *command) successes() int {
	var logged, published int
	for _, n := range c.executions() {
		switch n.Kind {
		case timeline.Run:
			logged++
		case timeline.Result:
			published++
		}
	}
	return max(logged, published)
}

func byTime(a, b *event.Event) int { return cmp.Compare(a.At, b.At) }

// shift is a stretch in which no board, link or subscription came or went.
type shift struct {
	// checks counts policy checks, and decided is the latest one answered.
	checks, decided int
}

// audit follows whether the Guardian took note of a command's result.
type audit struct {
	seen bool
	// shift is that of the result, and nil until there is one.
	shift *shift
	// before is the state of the shift when the result came.
	before shift
}

// overdue reports whether the Guardian was listening before the result, and has
// answered checks that came after it. It takes two, since a decision can jump
// the queue in which an audit waits.
func (a audit) overdue() bool { return a.before.decided > 0 && a.shift.decided >= a.before.checks+2 }

// signals are the actions that move something, with what a probe sees of them
// where that is always one write.
var signals = map[string]wire.Signal{
	"set_status_light": wire.SignalLight, "ws2812_set": wire.SignalLight,
	"servo_write": wire.SignalPulse, "gpio_write": wire.SignalLevel,
	"virtual_device_control": "", "copper_gpio_write": "", "gree_ac_control": "",
	"set_curtain": "", "set_humidifier": "", "set_fan": "", "set_device_led": "",
}

func actuates(action string) bool {
	_, ok := signals[action]
	return ok
}
