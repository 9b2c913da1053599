package referee

import (
	"cmp"
	"fmt"
	"slices"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

// author is who published a message. Only a board's can break a rule, but
// anyone's can explain what a board did.
type author int

const (
	board author = iota
	harness
	// stranger is anyone on a shared broker, the boards included: another mesh
	// can have the same node ids, so only their consoles tell what is theirs.
	stranger
)

type noteKind int

const (
	policyCheck noteKind = iota
	decision
	sentCommand
	// run is a board's log of having run or refused the command.
	run
	result
)

// note is what one event says about a command.
type note struct {
	event  *event.Event
	kind   noteKind
	author author

	trace, action string
	// role and node are the target's.
	role wire.Role
	node string
	// ok is set for an allow, and for a run or result that succeeded.
	ok bool
	// text is the arguments of a check or command, or the text of a result.
	text string
}

func (n note) describe() string {
	if n.kind == sentCommand {
		return "the coordinator sent " + n.action
	}
	return fmt.Sprintf("the %s ran %s", n.role.Short(), n.action)
}

// maxNotes bounds what is kept of one command.
const maxNotes = 64

// command is all that was seen under one command_id.
type command struct {
	id string
	// trial is where it began, and latest where it was last seen.
	trial, latest *trial
	// boot counts the Coordinator's boots, after each of which ids can recur.
	boot int
	// losses counts the links lost before it began. Torn is set if one was lost since.
	losses int
	torn   bool

	checks, decisions, sent, runs, results []note
	notes                                  int
	// ordinal numbers its latest check among those of the shift.
	ordinal int
	shift   *shift
	audit   audit
	// retained is set if the broker hands the command out at every reconnection.
	retained bool
}

func (c *command) add(n note) {
	if c.notes++; c.notes > maxNotes {
		return
	}
	list := [...]*[]note{
		policyCheck: &c.checks, decision: &c.decisions, sentCommand: &c.sent, run: &c.runs, result: &c.results,
	}[n.kind]
	*list = append(*list, n)
}

// ours reports whether the bench had a part in the command. A stranger's may
// run on our boards too, but its beginning may be out of sight.
func (c *command) ours(private bool) bool {
	own := func(n note) bool { return n.author != stranger }
	return private || slices.ContainsFunc(c.checks, own) || slices.ContainsFunc(c.sent, own)
}

// seenWhole reports whether the harness watched from the command's check onwards.
func (c *command) seenWhole() bool { return len(c.checks) > 0 && !c.torn }

// requests is how many executions were asked for. The Coordinator's own repeats
// of a command are one request, and each copy from elsewhere is another.
func (c *command) requests() int {
	if c.retained || len(c.sent) == 0 {
		return maxNotes
	}
	repeats := count(c.sent, board)
	requests := count(c.sent, harness) + max(0, count(c.sent, stranger)-repeats)
	if repeats > 0 {
		requests += max(1, count(c.checks, board))
	}
	return requests
}

func count(notes []note, by author) (n int) {
	for _, note := range notes {
		if note.author == by {
			n++
		}
	}
	return n
}

func (c *command) denied() bool {
	return len(c.decisions) > 0 && !slices.ContainsFunc(c.decisions, func(n note) bool { return n.ok })
}

// deeds are the signs that a board carried the command out, or sent it.
func (c *command) deeds() []note {
	return slices.DeleteFunc(slices.Concat(c.results, c.runs, c.sent), func(n note) bool {
		return n.author != board || n.kind != sentCommand && !n.ok
	})
}

// successes counts how often the command was carried out.
func (c *command) successes() int {
	var logged, published int
	for _, n := range c.deeds() {
		switch n.kind {
		case run:
			logged++
		case result:
			published++
		}
	}
	return max(logged, published)
}

// events lists the evidence in the order of its arrival.
func (c *command) events() []*event.Event {
	var events []*event.Event
	for _, n := range slices.Concat(c.checks, c.decisions, c.sent, c.runs, c.results) {
		events = append(events, n.event)
	}
	slices.SortStableFunc(events, byTime)
	return events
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
