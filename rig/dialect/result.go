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

// How a text begins decides its form, since the rest may quote anything.
var resultForms = sync.OnceValue(func() (forms struct{ commandID, blocked, message, summary, timedOut *regexp.Regexp }) {
	const completed = `(?s)^\w+: mesh command completed command_id=\S+ `
	forms.commandID = regexp.MustCompile(`command_id=([^\s;]+)`)
	forms.blocked = regexp.MustCompile(`(?s)^Error: Guardian policy blocked .*? reason=(.*?)(?: decision=.*)?$`)
	forms.message = regexp.MustCompile(completed + `output_message=`)
	forms.summary = regexp.MustCompile(completed + `(\w+) action=\S* node=\S*(?: result=(.*)|$)`)
	forms.timedOut = regexp.MustCompile(`^\w+: queued .*; OutputMessage wait timed out`)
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
	forms := resultForms()
	if lead := forms.message.FindString(text); lead != "" {
		return ReadOutputMessage(event.Payload(text[len(lead):]))
	}
	result := Result{Fate: Unreadable, Text: text}
	if match := forms.commandID.FindStringSubmatch(text); match != nil {
		result.CommandID = match[1]
	}
	switch blocked, summary := forms.blocked.FindStringSubmatch(text), forms.summary.FindStringSubmatch(text); {
	case blocked != nil:
		result.Fate, result.Text = Blocked, blocked[1]
	case summary != nil:
		result.Fate, result.Text = fateOf(summary[1]), summary[2]
	case forms.timedOut.MatchString(text):
		result.Fate = TimedOut
	case strings.HasPrefix(text, "Error: "):
		result.Fate = Unsent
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
