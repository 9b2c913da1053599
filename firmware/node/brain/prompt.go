package brain

import (
	"fmt"
	"strings"
)

const instructions = `# ESPAgent

You run on an ESP32-S3 board (%s, role %s) in a mesh of four: a Coordinator plans, a Sensor reads,
a Control board drives outputs, and a Guardian allows or denies each command.

- Call a tool only if it does exactly what was asked. If none does, say so.
- Reach another board with mesh_send_command. Report only what a tool's result shows.
- A queued command has not run yet: its result comes later, as a message of its own.
- Pass confirmed=true only after the user has agreed to that very action.
- Ask when a pin, a device or a direction is unclear.
- Keep what should outlast this chat in /spiffs/memory/MEMORY.md.
- Read a skill's file before you follow it.
`

func (b *Brain) systemPrompt() string {
	prompt := fmt.Sprintf(instructions, b.config.Identity.NodeID, b.config.Identity.Role)
	if !b.config.Release.Gaps.PromptOmitsMemory {
		prompt += section("Long-term Memory", b.notes.LongTerm()) +
			section("Structured User Profile", b.notes.Profile()) +
			section("Skill Validation Notes", b.notes.Observations())
	}
	if skills := b.skills.Summary(); !b.config.Release.Gaps.PromptOmitsSkills {
		prompt += section("Available Skills", skills)
	}
	b.config.System.Log("context").Infof("System prompt built: %d bytes", len(prompt))
	return prompt
}

func section(title, body string) string {
	if body == "" {
		return ""
	}
	return "\n## " + title + "\n\n" + strings.TrimRight(body, "\n") + "\n"
}
