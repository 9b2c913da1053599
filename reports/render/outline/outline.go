// Package outline decides what a run, a comparison or a history has to say, and
// in what order. The text, Markdown and HTML renderers only lay it out.
//
// Strings in an outline may come from firmware. Each renderer escapes them.
package outline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// Tone says how a reader should take a piece of text.
type Tone string

// The tones.
const (
	Plain Tone = ""
	Good  Tone = "good"
	Bad   Tone = "bad"
	Doubt Tone = "doubt"
)

// Document is a verdict, and the sections that support it.
type Document struct {
	Header
	Sections []Section
	Detail   Detail
	// Footer says where to find what a brief document leaves out.
	Footer string
}

// Detail is how much a document says.
type Detail bool

const (
	// Brief has a line for each cause of failure, and is short enough to read whole.
	Brief Detail = false
	// Full has every table, and each failure's commands and evidence.
	Full Detail = true
)

// Header is what a reader must see even if they read nothing else.
type Header struct {
	// Opening, if set, comes before the verdict and limits what it means.
	Opening string
	Title   string
	Tone    Tone
	Summary string
	Reasons []string
	Facts   []Fact
}

// Fact is one named detail of what was run.
type Fact struct{ Name, Value string }

// Section holds a table, a list or problems.
type Section struct {
	Title, Hint string
	// Minor is set for a section that a page may fold away.
	Minor    bool
	Table    Table
	Items    []string
	Problems []Problem
}

// Empty reports whether the section has nothing to show.
func (s Section) Empty() bool { return len(s.Table.Rows)+len(s.Items)+len(s.Problems) == 0 }

// Table is rows of cells, one for each column.
type Table struct {
	Columns []Column
	Rows    [][]Cell
}

// Column is a table's column. Numbers are set flush right.
type Column struct {
	Title  string
	Number bool
}

// Cell is one entry of a table.
type Cell struct {
	Text string
	Tone Tone
}

func (t *Table) add(cells ...Cell) { t.Rows = append(t.Rows, cells) }

func texts(titles ...string) []Column   { return columns(titles, false) }
func numbers(titles ...string) []Column { return columns(titles, true) }

func columns(titles []string, number bool) []Column {
	var list []Column
	for _, title := range titles {
		list = append(list, Column{Title: title, Number: number})
	}
	return list
}

func plain(text string) Cell { return Cell{Text: text} }

// Filled returns the sections that have something to show.
func Filled(sections ...Section) []Section { return slices.DeleteFunc(sections, Section.Empty) }

func knownFacts(facts ...Fact) []Fact {
	return slices.DeleteFunc(facts, func(f Fact) bool { return f.Value == "" })
}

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
