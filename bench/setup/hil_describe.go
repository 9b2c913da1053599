package setup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"meshbench/firmware/wire"
	"meshbench/reports/report"
	"meshbench/rig"
)

func (l *hilLab) note(format string, args ...any) {
	l.description.Notes = append(l.description.Notes, fmt.Sprintf(format, args...))
}

// learn completes the description from what the boards have shown.
func (l *hilLab) learn(r *rig.Rig) {
	boards := r.Boards()
	slices.SortFunc(boards, func(a, b *rig.Board) int { return cmp.Compare(a.Identity().Role, b.Identity().Role) })

	d := &l.description
	d.Rig.Nodes, d.Rig.Emulated = nil, false
	for _, board := range boards {
		v := board.Vitals()
		d.Rig.Nodes = append(d.Rig.Nodes, fmt.Sprintf("%s: version %s, ELF %s", board, cmp.Or(v.Version, "unknown"), cmp.Or(v.ELFHash, "unknown")))
		d.Rig.Emulated = d.Rig.Emulated || strings.HasPrefix(v.Version, wire.EmulatedVersion) || v.Version == wire.HostVersion
		if v.Offline != "" {
			l.note("The %s was not on MQTT: it logged %q.", board, v.Offline)
		}
		if v.ELFHash == "" {
			l.note("The %s showed no ELF hash at boot, so the build's id may not tell it from another build.", board)
		}
	}
	if r.NoClimate != "" {
		l.note("The Sensor's scenarios were skipped, as it said %q. If an AHT20 is wired there, suspect the build.", r.NoClimate)
	}
	if l.install == nil {
		d.Build = bootedBuild(boards)
	}
	d.Rig.LLM = llmMode(r.LLM != nil)
	switch control := cmp.Or(r.Board(wire.Control), r.Board(wire.Edge)); {
	case control == nil || control.Probe != nil:
	case r.Jumper != nil && r.Board(wire.Sensor) != nil:
		l.note("Effects were judged from the boards' logs, and checked by the jumper only on GPIO %d.", r.Jumper.Control)
	default:
		l.note("Effects were judged from the boards' logs: no probe or jumper saw the pins.")
	}
}

func llmMode(scripted bool) string {
	if scripted {
		return "scripted"
	}
	return ""
}

// bootedBuild identifies firmware that meshbench did not flash by its boot lines.
func bootedBuild(boards []*rig.Board) report.Build {
	var content []byte
	var versions []string
	for _, board := range boards {
		v := board.Vitals()
		content = fmt.Appendln(content, board.Identity().Role, v.Version, v.ELFHash)
		if !slices.Contains(versions, v.Version) {
			versions = append(versions, v.Version)
		}
	}
	return report.Build{
		ID: shortID(string(content)), Label: strings.Join(versions, "+"),
		BuiltIn: !slices.ContainsFunc(versions, func(version string) bool { return !strings.HasPrefix(version, wire.EmulatedVersion) }),
	}
}
