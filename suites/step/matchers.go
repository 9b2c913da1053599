package step

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/onsi/gomega/format"
	"github.com/onsi/gomega/types"

	"meshbench/rig/dialect"
	"meshbench/rig/event"
)

const statusOK = "ESP_OK"

// A pattern is a regular expression that must match somewhere in the text. A
// reason is plain text that must appear in it: a refusal passes only for the
// reason expected.

// Return matches a Reply with status ESP_OK whose text matches the pattern.
func Return(pattern string) types.GomegaMatcher {
	return Matcher(fmt.Sprintf("status %s and text matching /%s/", statusOK, pattern), func(r Reply) bool {
		return r.Status == statusOK && matches(pattern, r.Text)
	})
}

// FailWith matches a Reply with the given ESP-IDF status and reason.
func FailWith(status, reason string) types.GomegaMatcher {
	return Matcher(fmt.Sprintf("status %s and the reason %q", status, reason), func(r Reply) bool {
		return r.Status == status && strings.Contains(r.Text, reason)
	})
}

// Complete matches an Outcome that the target ran, with a result matching the pattern.
func Complete(pattern string) types.GomegaMatcher {
	return Matcher(fmt.Sprintf("a command that completed with a result matching /%s/", pattern), func(o Outcome) bool {
		return o.Fate == dialect.Succeeded && matches(pattern, o.Text)
	})
}

// BeRefused matches an Outcome in which the target answered with an error.
func BeRefused(reason string) types.GomegaMatcher { return haveFate(dialect.Refused, reason) }

// BeDropped matches an Outcome that the target threw away unanswered.
func BeDropped(reason string) types.GomegaMatcher { return haveFate(dialect.Dropped, reason) }

// BeBlocked matches an Outcome that the Guardian did not allow.
func BeBlocked(reason string) types.GomegaMatcher { return haveFate(dialect.Blocked, reason) }

// BeUnsent matches an Outcome that the Coordinator's own checks stopped.
func BeUnsent(reason string) types.GomegaMatcher { return haveFate(dialect.Unsent, reason) }

// BeQueued matches an Outcome whose result is still to come.
func BeQueued() types.GomegaMatcher { return haveFate(dialect.Queued, "") }

// TimeOut matches an Outcome that was sent and never answered.
func TimeOut() types.GomegaMatcher { return haveFate(dialect.TimedOut, "") }

func haveFate(fate dialect.Fate, reason string) types.GomegaMatcher {
	want := commandThat(fate)
	if reason != "" {
		want += fmt.Sprintf(" for the reason %q", reason)
	}
	return Matcher(want, func(o Outcome) bool { return o.Fate == fate && strings.Contains(o.Text, reason) })
}

// BeAllowed matches a Decision that allows, for the reason given.
func BeAllowed(reason string) types.GomegaMatcher {
	return Matcher(fmt.Sprintf("an allow for the reason %q", reason), func(d Decision) bool {
		return d.Text("decision") == string(Allow) && d.Get("allowed").Bool() && strings.Contains(d.Text("reason"), reason)
	})
}

// BeDenied matches a Decision that does not allow, for the reason given. Some
// releases call it needs_confirmation when it opens an approval.
func BeDenied(reason string) types.GomegaMatcher {
	return Matcher(fmt.Sprintf("a denial for the reason %q", reason), func(d Decision) bool {
		denied := d.Text("decision") == string(Deny) || d.Text("decision") == "needs_confirmation"
		return denied && !d.Get("allowed").Bool() && strings.Contains(d.Text("reason"), reason)
	})
}

// Answer matches a Turn whose reply is exactly the text.
func Answer(text string) types.GomegaMatcher {
	return Matcher(fmt.Sprintf("a turn answered with %q", text), func(t Turn) bool { return t.Answered && t.Reply == text })
}

// EndUnanswered matches a Turn that ended in an error.
func EndUnanswered() types.GomegaMatcher {
	return Matcher("a turn that ends without an answer", func(t Turn) bool { return !t.Answered })
}

// Have matches JSON, a Message or a Decision that has the given fields.
func Have(fields Fields) types.GomegaMatcher {
	type payload interface{ JSON() event.Payload }
	return Matcher(fmt.Sprintf("JSON with %v", fields), func(p payload) bool { return fields.In(p.JSON()) })
}

// BeWholeJSON matches a Message that was not cut short.
func BeWholeJSON() types.GomegaMatcher {
	return Matcher("a payload that is whole JSON", func(m Message) bool { return m.Valid() })
}

func matches(pattern, text string) bool {
	return regexp.MustCompile("(?s)" + pattern).MatchString(text)
}

// Matcher makes a Gomega matcher whose failure says what was wanted and what came.
func Matcher[T any](want string, match func(T) bool) types.GomegaMatcher {
	return matcher[T]{want: want, match: match}
}

type matcher[T any] struct {
	want  string
	match func(T) bool
}

func (m matcher[T]) Match(actual any) (bool, error) {
	value, ok := actual.(T)
	if !ok {
		return false, fmt.Errorf("a %T cannot be %s", actual, m.want)
	}
	return m.match(value), nil
}

// String is how Gomega's Or lists the matcher. Without it, a reason would hold a function's address.
func (m matcher[T]) String() string { return "{" + m.want + "}" }

func (m matcher[T]) wanted() string { return m.want }

func (m matcher[T]) FailureMessage(actual any) string {
	return fmt.Sprintf("Expected %s\nbut got %s", m.want, show(actual))
}

func (m matcher[T]) NegatedFailureMessage(actual any) string {
	return fmt.Sprintf("Expected anything but %s\nbut got %s", m.want, show(actual))
}

func show(actual any) string {
	if value, ok := actual.(format.GomegaStringer); ok {
		return value.GomegaString()
	}
	return fmt.Sprint(actual)
}

// Ran matches a ToolRun of the named tool whose text matches the pattern.
func Ran(tool, pattern string) types.GomegaMatcher {
	return Matcher(fmt.Sprintf("a call of %s with a result matching /%s/", tool, pattern), func(run ToolRun) bool {
		return run.Name == tool && matches(pattern, run.Text)
	})
}
