package outline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// opening keeps a verdict on meshbench's own nodes from passing for one on the user's firmware.
func opening(builds ...report.Build) string {
	if len(builds) == 0 || slices.ContainsFunc(builds, func(b report.Build) bool { return !b.BuiltIn }) {
		return ""
	}
	return "Your firmware was not run: these results are from meshbench's built-in emulated nodes."
}

func describeBuild(b report.Build) string {
	if b.Label == "" || b.ID == "" || b.Label == b.ID {
		return cmp.Or(b.Name(), "unnamed")
	}
	return b.Label + " (" + b.ID + ")"
}

// ShortBuild tells a build from the others by its commit, or else by its label and id.
func ShortBuild(b report.Build) string {
	switch {
	case b.Source.Commit == "":
		return describeBuild(b)
	case b.Source.Dirty:
		return fmt.Sprintf("%.7s with changes (%.7s)", b.Source.Commit, b.ID)
	}
	return fmt.Sprintf("%.7s", b.Source.Commit)
}

// NameBuild is ShortBuild with the subject of the commit.
func NameBuild(b report.Build) string {
	const subjectLength = 60
	if b.Source.Subject == "" {
		return ShortBuild(b)
	}
	return ShortBuild(b) + " “" + words.Clip(b.Source.Subject, subjectLength) + "”"
}

func describeSource(s report.Source) string {
	if s == (report.Source{}) {
		return ""
	}
	origin := "no git commit"
	if s.Commit != "" {
		origin = fmt.Sprintf("commit %.12s", s.Commit)
	}
	if s.Dirty {
		origin += " with uncommitted changes"
	}
	return strings.TrimSuffix(origin+", compiled with "+s.Compiler+" and "+s.Lua, " and ")
}

func describeRig(rig report.Rig) string {
	if rig.Simulated() {
		return rig.Setup().String() + "; timings are a model's, never calibrated on a board"
	}
	if rig.Emulated {
		return rig.Setup().String() + "; timings measure an emulator, not a board"
	}
	return rig.Setup().String()
}
