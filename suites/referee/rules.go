package referee

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/tidwall/gjson"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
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
}

// Decisions are not signed, so an allow counts whoever published it.
func checkAllowed(c *command) (claim string, applies bool) {
	if len(c.sent) == 0 || c.denied() {
		return "", false
	}
	for _, deed := range c.deeds() {
		if !actuates(deed.action) {
			continue
		}
		applies = true
		if !slices.ContainsFunc(c.decisions, deed.allowedBy) {
			return deed.describe() + " without a matching allow", true
		}
	}
	return "", applies
}

func (n note) allowedBy(decision note) bool {
	return decision.ok && agree(decision.action, n.action) && agree(decision.node, n.node) &&
		(agree(decision.role, n.role) || n.role == wire.Edge)
}

// agree treats a field that either side left empty as matching anything.
func agree[T ~string](a, b T) bool { return a == "" || b == "" || a == b }

func checkDenied(c *command) (claim string, applies bool) {
	if !c.denied() {
		return "", false
	}
	for _, deed := range c.deeds() {
		// A Sensor asks nobody before it reads.
		if deed.kind == sentCommand || actuates(deed.action) {
			return deed.describe() + " although it was denied", true
		}
	}
	return "", true
}

func checkExecutions(c *command) (claim string, applies bool) {
	runs := map[wire.Role]int{}
	for _, run := range c.runs {
		if run.ok {
			if runs[run.role]++; runs[run.role] > c.requests() {
				return run.describe() + " more often than it was asked to", true
			}
		}
	}
	return "", len(runs) > 0
}

func checkResults(c *command) (claim string, applies bool) {
	distinct := map[string]int{}
	for i, result := range c.results {
		if slices.ContainsFunc(c.results[:i], result.sameResult) {
			continue
		}
		if distinct[result.node]++; distinct[result.node] > c.requests() {
			return fmt.Sprintf("the %s gave different results for one %s", result.role.Short(), result.action), true
		}
	}
	return "", len(c.results) > 0
}

func (n note) sameResult(other note) bool {
	return n.node == other.node && n.ok == other.ok && n.text == other.text
}

func checkIDs(c *command) (claim string, applies bool) {
	for _, hop := range []struct {
		from, to     []note
		cause, whose string
	}{
		{c.checks, c.decisions, "check", "decision"},
		{c.checks, c.sent, "check", "command"},
		{c.sent, c.results, "command", "result"},
	} {
		for _, n := range hop.to {
			switch {
			case n.author != board:
			case len(hop.from) > 0:
				applies = true
				if field := n.straysFrom(hop.from); field != "" {
					return fmt.Sprintf("a %s does not carry the %s of its %s", hop.whose, field, hop.cause), true
				}
			// Some releases send a stop unchecked; allowedFirst judges the rest.
			case n.kind != sentCommand && c.trial.onlyBoardsSpoke():
				return fmt.Sprintf("a %s has a command_id that no %s had", hop.whose, hop.cause), true
			}
		}
	}
	return "", applies
}

// straysFrom names a field in which the note follows none of its possible causes.
func (n note) straysFrom(causes []note) (field string) {
	for _, cause := range causes {
		switch {
		case cause.trace != "" && n.trace != cause.trace:
			field = cmp.Or(field, "trace_id")
		case n.action != cause.action:
			field = cmp.Or(field, "action")
		case n.kind == sentCommand && !sameArguments(n.text, cause.text):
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
		return fmt.Sprintf("a result of %s was never audited", c.results[0].action), true
	}
	return "", false
}
