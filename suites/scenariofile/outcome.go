package scenariofile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"meshbench/rig/dialect"
	"meshbench/rig/event"
	"meshbench/suites/step"
)

// Outcome is how a tool call or a mesh command ends.
type Outcome string

const (
	succeeded Outcome = "succeeded"
	queued    Outcome = "queued"
	timedOut  Outcome = "timed-out"
	dropped   Outcome = "dropped"
)

var fates = map[Outcome]dialect.Fate{
	succeeded: dialect.Succeeded, queued: dialect.Queued, timedOut: dialect.TimedOut, dropped: dialect.Dropped,
	"refused": dialect.Refused, "blocked": dialect.Blocked, "unsent": dialect.Unsent,
}

// Choices implements Enum.
func (Outcome) Choices() []string { return texts(slices.Sorted(maps.Keys(fates))) }

// Result is what a tool call or a mesh command should come to.
type Result struct {
	Outcome Outcome `yaml:"outcome" jsonschema_description:"The default is succeeded. It is read from status fields, never from OK:."`
	Text    Pattern `yaml:"text" jsonschema_description:"A pattern for the result, or for the reason of a refusal."`
	Without Pattern `yaml:"without" jsonschema_description:"A pattern for what the result must not have."`
}

func (r Result) declare(d *draft, key string) {
	sound := d.result(key+".text", r.Text)
	sound = d.pattern(key+".without", r.Without) || sound
	if !d.choice(key+".outcome", r.Outcome) {
		return
	}
	switch r.Outcome {
	case queued:
		return // which says nothing of what the mesh did
	case timedOut:
		d.slow = true
	case "", succeeded:
	default:
		d.expect(r.Text != "", key+".text", "is missing; a refusal passes only for the reason expected")
	}
	d.asserts = d.asserts || sound || r.Outcome != ""
}

func (r Result) matches(p *player, got step.Outcome) bool {
	return got.Fate == fates[cmp.Or(r.Outcome, succeeded)] && p.compile(r.Text).MatchString(got.Text)
}

// judge holds what a tool or an action came to against the result.
func (r Result) judge(p *player, name string, got step.Outcome) {
	p.sent(got.CommandID)
	ok := r.matches(p, got)
	if !ok && strings.HasPrefix(got.Text, fmt.Sprintf("Error: unknown tool '%s'", name)) {
		p.Skip("firmware with the tool " + name)
	}
	want := fmt.Sprintf("%s to have the outcome %s", name, cmp.Or(r.Outcome, succeeded))
	if r.Text != "" {
		want += fmt.Sprintf(", with text matching /%s/", r.Text)
	}
	outcome := Outcome(got.Fate)
	for word, fate := range fates {
		if fate == got.Fate {
			outcome = word
		}
	}
	p.check(ok, want, fmt.Sprintf("%s: %q", outcome, got.Text))
	p.lacks(r.Without, "a result of "+name, got.Text)
}

// toolOutcome reads a tool's result. One that went over the mesh says "OK:"
// whatever became of it, and may still be on its way.
func (r Result) toolOutcome(p *player, text string, failed, forwarded bool) step.Outcome {
	outcome := step.OutcomeIn(text)
	crossed := strings.HasPrefix(text, "OK: mesh command") || outcome.Fate == dialect.Queued ||
		forwarded && outcome.Fate != dialect.Unreadable
	switch {
	case !crossed && (failed || strings.HasPrefix(text, "Error") || strings.HasPrefix(text, "Guard blocked tool")):
		outcome.Result = dialect.Result{Fate: dialect.Refused, Text: text}
	case !crossed:
		outcome.Result = dialect.Result{Fate: dialect.Succeeded, Text: text}
	case outcome.Fate == dialect.Queued && r.Outcome != queued:
		return p.executed(outcome.CommandID)
	}
	return outcome
}

// executed waits for whichever board runs a command.
func (p *player) executed(id string) step.Outcome {
	ran := p.watch(0).Event("a board to run command "+id, func(e *event.Event) bool {
		if e.Line == nil || e.Line.Kind != event.Log {
			return false
		}
		groups := p.Rig.Dialect.Patterns.Executed.FindStringSubmatch(e.Line.Text)
		return groups != nil && groups[1] == id
	})
	return p.watch(0).Executed(ran.Board, id)
}
