package referee

import (
	"strings"

	"meshbench/rig/event"
	"meshbench/suites/step"
)

// What the agent logs as it takes a prompt, and as it hands that to the model or acts on its keywords.
const (
	turnLog     = "=== CONV === "
	promptLog   = "] >> USER: "
	modelLog    = "Calling LLM API"
	keywordsLog = turnLog + "Deterministic "
)

// seeTurn judges what the agent makes of a command's result. It goes by one console,
// which keeps its order, and no fault of the network excuses it.
func (s *session) seeTurn(e *event.Event) {
	text, f := e.Line.Text, s.finding(oneDispatch)
	switch {
	case strings.HasPrefix(text, turnLog+"["):
		s.resultPrompt = nil
		if _, prompt, _ := strings.Cut(text, promptLog); strings.HasPrefix(prompt, step.AsyncCue) {
			s.resultPrompt = e
		}
	case s.resultPrompt == nil || s.resultPrompt.Board != e.Board:
	case strings.HasPrefix(text, modelLog):
		f.Held++
		s.resultPrompt = nil
	case strings.HasPrefix(text, keywordsLog):
		f.broke("the agent acted on the keywords of a command's result", s.trial.Place, []*event.Event{s.resultPrompt, e})
		s.resultPrompt = nil
	}
}
