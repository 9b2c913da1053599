package cases

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/llm"
)

// requireMesh skips a case whose commands went to boards that the rig lacks, as
// the missing signal may well be on their consoles.
func (p *play) requireMesh() {
	for _, role := range wire.MeshRoles() {
		addressed := p.printed(fmt.Sprintf(`"target_role":%q`, role)) || role == wire.Guardian && p.printed("Policy check requested")
		if addressed && len(p.transcript.work.ids) > 0 {
			p.Require(rig.Need(role.Short()))
		}
	}
}

// requireModel skips a case whose prompt went to a model that had no answer for
// it. A prompt that the firmware routes by its keywords needs none.
func (p *play) requireModel() {
	switch {
	case p.printed("=== CONV === Deterministic"):
	case len(p.script) == 0 && p.printed(llm.Unscripted):
		p.Skip("a real model, or a model_script for the scripted one")
	case p.Rig.LLM == nil && p.printed("LLM call failed: ESP_ERR_INVALID_STATE"):
		p.Skip("a real model, for which the board has no API key")
	}
}

var missingSkill = regexp.MustCompile(`^(?:Skill not found|Error: file not found): (/spiffs/skills/\S+\.md)`)

// requireSkills skips a case that looks for a skill which the board says it lacks,
// unless the skill is among those that the board should have.
func (p *play) requireSkills() {
	for _, l := range p.transcript.lines {
		if missing := missingSkill.FindStringSubmatch(l.text); missing != nil && l.board == p.transcript.board {
			name := path.Base(missing[1])
			if _, supplied := p.skills[name]; !supplied {
				p.Skip("firmware with the skill " + name)
			}
		}
	}
	listed := slices.ContainsFunc([]string{"=== Skills ===", "No skills found", "Total matches:", "No skills matched"}, p.printed)
	if !listed || p.score.met() {
		return
	}
	var supplied []line
	for _, name := range slices.Sorted(maps.Keys(p.skills)) {
		supplied = append(supplied, line{text: "/spiffs/skills/" + name}, line{text: p.skills[name]})
	}
	withSkills, err := p.Case.score(append(supplied, p.transcript.upTo(p.deadline)...))
	p.Must(err)
	if !withSkills.met() {
		wanted := withSkills.MissingAll
		if len(wanted) == 0 {
			wanted = []string{p.expectAny[0].Source}
		}
		p.Skip("firmware with a skill that shows " + strings.Join(wanted, ", "))
	}
}
