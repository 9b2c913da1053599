package dialect

import (
	"regexp"
	"strings"
	"sync"

	"meshbench/rig/event"
)

// Fate is how a mesh command ended. The tool's own status cannot tell: it says
// "OK:" for a timeout and for a remote error too.
type Fate string

// The fates of a mesh command.
const (
	Succeeded  Fate = "succeeded"
	Refused    Fate = "refused by the target"
	Dropped    Fate = "dropped by the target"
	Blocked    Fate = "blocked by the Guardian"
	Unsent     Fate = "stopped on the Coordinator"
	Queued     Fate = "queued"
	TimedOut   Fate = "timed out"
	Unreadable Fate = "unreadable"
)

// Result is what became of a mesh command.
type Result struct {
	CommandID string
	Fate      Fate
	// Text is the target's result text, or the reason why there is none.
	Text string
}

var resultForms = sync.OnceValue(func() (forms struct{ commandID, blocked, summary *regexp.Regexp }) {
	forms.commandID = regexp.MustCompile(`command_id=([^\s;]+)`)
	forms.blocked = regexp.MustCompile(`(?s)^Error: Guardian policy blocked .*? reason=(.*?)(?: decision=.*)?$`)
	forms.summary = regexp.MustCompile(`(?s)^OK: mesh command completed command_id=\S+ (\w+) action=\S* node=\S* result=(.*)`)
	return forms
})

// CommandIDs returns the ids that a tool's result text mentions.
func CommandIDs(text string) []string {
	var ids []string
	for _, match := range resultForms().commandID.FindAllStringSubmatch(text, -1) {
		ids = append(ids, match[1])
	}
	return ids
}

// ReadToolText reads the text of mesh_send_command, in any release's wording.
func ReadToolText(text string) Result {
	result := Result{Fate: Unreadable, Text: text}
	if match := resultForms().commandID.FindStringSubmatch(text); match != nil {
		result.CommandID = match[1]
	}
	_, message, hasMessage := strings.Cut(text, " output_message=")
	blocked, summary := resultForms().blocked.FindStringSubmatch(text), resultForms().summary.FindStringSubmatch(text)

	// How the text begins decides, since the rest may quote anything.
	switch {
	case blocked != nil:
		result.Fate, result.Text = Blocked, blocked[1]
	case strings.HasPrefix(text, "Error: "):
		result.Fate = Unsent
	case summary != nil:
		result.Fate, result.Text = fateOf(summary[1]), summary[2]
	case hasMessage && strings.HasPrefix(text, "OK: mesh command completed"):
		return ReadOutputMessage(event.Payload(message))
	case strings.Contains(text, "OutputMessage wait timed out"):
		result.Fate = TimedOut
	case strings.HasPrefix(text, "OK: queued"):
		result.Fate = Queued
	}
	return result
}

// ReadOutputMessage reads a result from an OutputMessage, even one that was cut
// short, or from the timeline event that stands in for it.
func ReadOutputMessage(message event.Payload) Result {
	return Result{CommandID: message.CommandID(), Fate: fateOf(message.Text("status")), Text: message.Text("summary")}
}

func fateOf(status string) Fate {
	switch status {
	case "ok":
		return Succeeded
	case "error":
		return Refused
	}
	return Unreadable
}
