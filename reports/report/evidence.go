package report

import (
	"path/filepath"
)

// Evidence is what happened around one trial. Times count from its start.
type Evidence struct {
	Trial string `json:"trial,omitempty"`
	// During is the scenario that was running, in the evidence of a defect or a rule.
	During string `json:"during,omitempty"`
	// Run is the folder or archive that has the trial's recording, if one is at hand.
	Run string `json:"-"`
	// Round is an index into Report.Rounds.
	Round int `json:"round"`
	// Role is the node in which a defect showed.
	Role string `json:"role,omitempty"`
	// At is the spec's file and line.
	At string `json:"at,omitempty"`
	// Message says what was expected and what came. It is empty for a pass.
	Message string `json:"message,omitempty"`
	Spans   []Span `json:"spans,omitempty"`
	Lines   []Line `json:"lines,omitempty"`
}

// Headline is the first line of the message. For a defect it names the kind and the place.
func (e *Evidence) Headline() string { return firstLine(e.Message) }

// Locate notes the folder or archive that has the run's recording. Empty means that none has.
func (r *Report) Locate(run string) {
	if absolute, err := filepath.Abs(run); err == nil && run != "" {
		run = absolute
	}
	for _, s := range r.Scenarios {
		for i := range s.Failures {
			s.Failures[i].Run = run
		}
	}
}

// Took is the length of the stages, which follow one another from the first span on.
func (e *Evidence) Took() (ms float64) {
	for _, span := range e.Spans {
		ms = max(ms, span.EndMS-e.Spans[0].StartMS)
	}
	return ms
}

// Span is one stage of a trial, drawn in the lane of whoever was at work.
type Span struct {
	Lane    string  `json:"lane"`
	Stage   string  `json:"stage"`
	StartMS float64 `json:"start_ms"`
	EndMS   float64 `json:"end_ms"`
}

// Line is one console line, MQTT message or other event, as text.
type Line struct {
	AtMS float64 `json:"at_ms"`
	// Source is a lane, or "mqtt" or "harness".
	Source string `json:"source"`
	Text   string `json:"text"`
}
