// Package outline decides what a run, a comparison or a history has to say, and
// in what order. The text, Markdown and HTML renderers only lay it out.
//
// Strings in an outline may come from firmware. Each renderer escapes them.
package outline

import (
	"slices"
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
