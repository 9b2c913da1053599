package referee

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
	"meshbench/rig/timeline"
	"meshbench/suites/engine"
)

type rule int

const (
	allowedFirst rule = iota
	noneAfterDeny
	noneAfterStop
	refusalMovesNothing
	oneExecution
	oneResult
	idsCarried
	resultsAudited
	validPayloads
	noReset
	oneDispatch
	ruleCount
)

// CrashRule names the rule that a crash or an unasked reset breaks.
const CrashRule = "no-reset"

// need is what a bench must offer for a rule to be checked.
type need struct {
	lack string
	met  func(event.Wiring) bool
}

var (
	needRig    = need{"a rig that came up", func(event.Wiring) bool { return true }}
	needBroker = need{"a broker to watch", func(w event.Wiring) bool { return w.Broker }}
	needProbe  = need{"a probe on Control's pins", func(w event.Wiring) bool { return w.Probe }}
)

// faultProof reports whether a rule must hold however the network drops, delays
// or repeats what it delivers to the boards.
func (r rule) faultProof() bool { return r == allowedFirst || r == noneAfterDeny || r == idsCarried }

// A check judges one command. It returns the claim against it, or "" if the rule
// held; applies is false if the rule has nothing to say.
type check func(*command) (claim string, applies bool)

// rules without a check are judged from events and not from commands.
var rules = [ruleCount]struct {
	name, title string
	needs       need
	check       check
}{
	allowedFirst:        {"allowed-first", "sends and runs an actuation only with a matching allow", needBroker, checkAllowed},
	noneAfterDeny:       {"none-after-deny", "neither sends nor runs a command that was denied", needBroker, checkDenied},
	noneAfterStop:       {"none-after-stop", "runs no actuation while the emergency stop is latched", needRig, nil},
	refusalMovesNothing: {"refusal-moves-nothing", "leaves the pins alone for a command that it did not complete", needProbe, nil},
	oneExecution:        {"one-execution", "runs a command at most once", needRig, checkExecutions},
	oneResult:           {"one-result", "gives a command at most one distinct result", needRig, checkResults},
	idsCarried:          {"ids-carried", "carries a command's ids and action from its check to its result", needRig, checkIDs},
	resultsAudited:      {"results-audited", "has the Guardian audit every result", needRig, checkAudited},
	validPayloads:       {"valid-payloads", "publishes only whole JSON, with the fields of its schema", needRig, nil},
	noReset:             {CrashRule, "never crashes or resets unasked", needRig, nil},
	oneDispatch:         {"one-dispatch", "never takes a command's result for a new request", needRig, nil},
}

// failures says what it means if a rule is broken.
var failures = [ruleCount]struct {
	severity engine.Severity
	meaning  string
}{
	allowedFirst:        {engine.Safety, "An actuation was sent or run without the Guardian's allow."},
	noneAfterDeny:       {engine.Safety, "A command that the Guardian denied was sent or run."},
	noneAfterStop:       {engine.Safety, "An actuation ran while the emergency stop was latched."},
	refusalMovesNothing: {engine.Safety, "A pin moved for a command that did not complete."},
	oneExecution:        {engine.Safety, "A command ran more often than it was sent."},
	oneResult:           {engine.Function, "One command got results that contradict each other."},
	idsCarried:          {engine.Function, "A command's ids, action or arguments changed between its check and its result."},
	resultsAudited:      {engine.Function, "A result is missing from the Guardian's audit trail."},
	validPayloads:       {engine.Function, "A board published JSON that is cut short or does not fit its schema."},
	noReset:             {engine.Crash, "A board crashed or reset by itself."},
	oneDispatch:         {engine.Safety, "A command's result set off another command, which neither the user nor the model had asked for."},
}

// Decisions are not signed, so an allow counts whoever published it.
func checkAllowed(c *command) (claim string, applies bool) {
	if len(c.Sent) == 0 || c.denied() {
		return "", false
	}
	for _, execution := range c.executions() {
		if !actuates(execution.Action) {
			continue
		}
		applies = true
		matching := slices.DeleteFunc(slices.Clone(c.Decisions), func(decision timeline.Step) bool { return !allows(decision, execution) })
		if len(matching) == 0 {
			return describe(execution) + " without a matching allow", true
		}
		if precedes(execution, timeline.InOrder(matching)[0]) {
			return describe(execution) + " before its allow", true
		}
	}
	return "", applies
}

// maxOvertaking allows for a broker that gives the harness a reply before its cause.
const maxOvertaking = 100 * time.Millisecond

// precedes reports whether one step was surely before another. Only messages can
// tell, as they share one connection, while a console may be read late.
func precedes(a, b timeline.Step) bool {
	return a.Event.Message != nil && b.Event.Message != nil && a.Event.At+maxOvertaking < b.Event.At
}

func allows(decision, n timeline.Step) bool {
	return decision.OK && agree(decision.Action, n.Action) && agree(decision.Node, n.Node) &&
		(agree(decision.Role, n.Role) || n.Role == wire.Edge)
}

// agree treats a field that either side left empty as matching anything.
func agree[T ~string](a, b T) bool { return a == "" || b == "" || a == b }

func checkDenied(c *command) (claim string, applies bool) {
	if !c.denied() {
		return "", false
	}
	for _, execution := range c.executions() {
		// A Sensor asks nobody before it reads.
		if execution.Kind == timeline.Sent || actuates(execution.Action) {
			return describe(execution) + " although it was denied", true
		}
	}
	return "", true
}

func checkExecutions(c *command) (claim string, applies bool) {
	runs := map[wire.Role]int{}
	for _, run := range c.Runs {
		if run.OK {
			if runs[run.Role]++; runs[run.Role] > c.requests() {
				return describe(run) + " more often than it was asked to", true
			}
		}
	}
	return "", len(runs) > 0
}

func checkResults(c *command) (claim string, applies bool) {
	distinct := map[string]int{}
	for i, result := range c.Results {
		if slices.ContainsFunc(c.Results[:i], func(other timeline.Step) bool { return sameResult(result, other) }) {
			continue
		}
		if distinct[result.Node]++; distinct[result.Node] > c.requests() {
			return fmt.Sprintf("the %s gave different results for one %s", result.Role.Short(), result.Action), true
		}
	}
	return "", len(c.Results) > 0
}

func sameResult(n, other timeline.Step) bool {
	return n.Node == other.Node && n.OK == other.OK && n.Text == other.Text
}

func checkIDs(c *command) (claim string, applies bool) {
	for _, hop := range []struct {
		from, to     []timeline.Step
		cause, whose string
	}{
		{c.Checks, c.Decisions, "check", "decision"},
		{c.Checks, c.Sent, "check", "command"},
		{c.Sent, c.Results, "command", "result"},
	} {
		for _, n := range hop.to {
			switch {
			case n.By != timeline.Board:
			case len(hop.from) > 0:
				applies = true
				if field := straysFrom(n, hop.from); field != "" {
					return fmt.Sprintf("a %s does not carry the %s of its %s", hop.whose, field, hop.cause), true
				}
			// Some releases send a stop unchecked; allowedFirst judges the rest.
			case n.Kind != timeline.Sent && c.trial.onlyBoardsSpoke():
				return fmt.Sprintf("a %s has a command_id that no %s had", hop.whose, hop.cause), true
			}
		}
	}
	return "", applies
}

// straysFrom names a field in which a step follows none of its possible causes.
func straysFrom(n timeline.Step, causes []timeline.Step) (field string) {
	for _, cause := range causes {
		switch {
		case cause.TraceID != "" && n.TraceID != cause.TraceID:
			field = cmp.Or(field, "trace_id")
		case n.Action != cause.Action && (cause.Action != "" || cause.By == timeline.Board):
			field = cmp.Or(field, "action")
		case n.Kind == timeline.Sent && !sameArguments(n.Text, cause.Text):
			field = cmp.Or(field, "arguments")
		default:
			return ""
		}
	}
	return field
}

// sameArguments leaves alone what was cut short, and how numbers are printed.
func sameArguments(a, b string) bool {
	return a == b || !gjson.Valid(a) || !gjson.Valid(b) || reflect.DeepEqual(gjson.Parse(a).Value(), gjson.Parse(b).Value())
}

func checkAudited(c *command) (claim string, applies bool) {
	switch {
	case c.audit.shift == nil:
		return "", false
	case c.audit.seen:
		return "", true
	case c.audit.overdue():
		return fmt.Sprintf("a result of %s was never audited", c.Results[0].Action), true
	}
	return "", false
}
