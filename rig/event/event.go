// Package event defines what a run records. Everything that the harness sends
// or sees is one Event, stamped on arrival on the run's monotonic clock.
package event

import (
	"cmp"
	"time"

	"meshbench/firmware/wire"
)

// Origin says who caused an event, so that what the harness forged is never
// held against the firmware.
type Origin string

// The two origins.
const (
	Harness Origin = "harness"
	Node    Origin = "node"
)

// Event is one thing that happened. Exactly one of its pointers is set.
// Events are shared between readers, so they must not be changed.
type Event struct {
	// At is the time since the recording began.
	At     time.Duration `json:"at_ns"`
	Origin Origin        `json:"origin"`
	// Board is the board whose console, probe or power this concerns.
	Board wire.Role `json:"board,omitempty"`

	Line     *Line        `json:"line,omitempty"`
	Message  *Message     `json:"message,omitempty"`
	LLM      *LLM         `json:"llm,omitempty"`
	Effect   *wire.Effect `json:"effect,omitempty"`
	Chat     *Chat        `json:"chat,omitempty"`
	Incident *Incident    `json:"incident,omitempty"`
	Mark     *Mark        `json:"mark,omitempty"`
}

// LineKind separates the streams that share one serial console.
type LineKind string

// The kinds of console line.
const (
	Sent   LineKind = "sent"   // a command, stamped when its last byte was written
	Echo   LineKind = "echo"   // the board repeating that command
	Output LineKind = "output" // a reply, or text from the ROM or a panic
	Log    LineKind = "log"
	Prompt LineKind = "prompt"
)

// Line is a console line, without its line ending and terminal escapes.
type Line struct {
	Kind LineKind `json:"kind"`
	// Level, UptimeMS and Tag are set for a Log, whose Text is the message alone.
	Level    string `json:"level,omitempty"`
	UptimeMS int64  `json:"uptime_ms,omitempty"`
	Tag      string `json:"tag,omitempty"`
	Text     string `json:"text"`

	// printed is unexported so that no encoder stores it.
	printed string
}

// Mask replaces the line's text with one that is fit to show.
func (l *Line) Mask(masked string) {
	if masked != l.Text {
		l.printed, l.Text = l.Printed(), masked
	}
}

// Printed is the text before Mask. It is for finding a secret, and must never be shown.
func (l *Line) Printed() string { return cmp.Or(l.printed, l.Text) }

// Message is an MQTT message under the mesh's prefix.
type Message struct {
	Topic    wire.Topic `json:"topic"`
	Payload  Payload    `json:"payload"`
	Retained bool       `json:"retained,omitempty"`
}

// LLM is one half of a call to the model: the request if its origin is the
// node, and otherwise the response.
type LLM struct {
	// Call pairs a request with its response.
	Call int `json:"call"`
	// Script names the script that answered, if one did.
	Script string `json:"script,omitempty"`
	Path   string `json:"path"`
	// Status is the response's HTTP status.
	Status int     `json:"status,omitempty"`
	Body   Payload `json:"body"`
}

// Chat is a message to or from the agent on a chat channel.
type Chat struct {
	Channel string `json:"channel"`
	ChatID  string `json:"chat_id"`
	Text    string `json:"text"`
}

// IncidentKind names something that befell the rig.
type IncidentKind string

// The kinds of incident. One that the harness asked for has origin Harness.
const (
	Reset    IncidentKind = "reset"     // the board booted, or is about to
	Crash    IncidentKind = "crash"     // a panic, abort, watchdog or brownout
	Defect   IncidentKind = "defect"    // a source build did what it must never do, with its stack
	Decoded  IncidentKind = "decoded"   // a crash's backtrace, as functions and source lines
	PowerOff IncidentKind = "power-off" // the node stopped running
	LinkLost IncidentKind = "link-lost" // events may be missing until LinkUp
	LinkUp   IncidentKind = "link-up"
	Stalled  IncidentKind = "stalled" // the host did not run the harness for a while
	Fault    IncidentKind = "fault"   // the harness injected a fault
	Healed   IncidentKind = "healed"
	Struck   IncidentKind = "struck" // a fault met a message
)

// Link names one of the bench's connections.
type Link string

// The links that can be lost.
const (
	ConsoleLink Link = "console"
	BrokerLink  Link = "broker"
	// WiFiLink is a board's own. It counts as lost until the board's next boot.
	WiFiLink Link = "wifi"
)

// Incident is a change in the state of a board or a link.
type Incident struct {
	Kind   IncidentKind `json:"kind"`
	Link   Link         `json:"link,omitempty"`
	Detail string       `json:"detail,omitempty"`
	// Expected is set for a console that went away with a reset that the harness asked for.
	Expected bool `json:"expected,omitempty"`
}

// MarkKind names a point in the harness's own work.
type MarkKind string

// The kinds of mark.
const (
	Attached   MarkKind = "attached"    // Text is the bench's Wiring
	RoundBegan MarkKind = "round-began" // ID is the round's index in the report
	TrialBegan MarkKind = "trial-began" // ID is the trial's, Text its scenario's
	TrialEnded MarkKind = "trial-ended" // Text is TrialPassed, or says otherwise
	Stimulus   MarkKind = "stimulus"    // something asked of the mesh; Text describes it
)

// TrialPassed is the text with which a trial that passed ends.
const TrialPassed = "passed"

// Mark places the harness's work among the events. Parent links stimuli into a
// tree under their trial.
type Mark struct {
	Kind   MarkKind `json:"kind"`
	ID     string   `json:"id"`
	Parent string   `json:"parent,omitempty"`
	Text   string   `json:"text,omitempty"`
}
