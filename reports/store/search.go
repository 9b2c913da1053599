package store

import (
	"bytes"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"strings"

	"meshbench/reports/report"
)

// Query picks runs. An empty field picks all.
type Query struct {
	// Build is a label, or the beginning of a build id.
	Build   string
	Outcome report.Outcome
	// Text is looked for in the recording, whatever its case.
	Text string
	// Recorded, which Text needs, yields the lines of a run's recording. Those that
	// lack the text may be left empty.
	Recorded func(run fs.FS, text string) iter.Seq2[[]byte, error]
}

// Hit is a run that a Query picked.
type Hit struct {
	Run
	// Matches counts the log lines that hold the text, and Lines are the first few.
	Matches int       `json:"matches,omitempty"`
	Lines   []LogLine `json:"lines,omitempty"`
}

// LogLine is one of the lines that `meshbench logs` prints.
type LogLine struct {
	// File is relative to the run's folder.
	File   string `json:"file"`
	Number int    `json:"number"`
	Text   string `json:"text"`
}

// Search lists the runs that q picks, newest first, and says what it could not read.
func (s Store) Search(q Query) (hits []Hit, unreadable []error) {
	runs, unreadable := s.Runs()
	runs = keep(runs, func(run Run) bool {
		return (run.Build.Label == q.Build || strings.HasPrefix(run.Build.ID, q.Build)) && (q.Outcome == "" || run.Outcome == q.Outcome)
	})
	failures := Each(runs, q.look, func(hit Hit) {
		if q.Text == "" || hit.Matches > 0 {
			hits = append(hits, hit)
		}
	})
	return hits, append(unreadable, failures...)
}

// look fails only if what it could not read might have held the first match.
func (q Query) look(run Run) (Hit, error) {
	hit := Hit{Run: run}
	if q.Text == "" {
		return hit, nil
	}
	err := hit.scan(q.Recorded(os.DirFS(run.Path), q.Text), bytes.ToLower([]byte(q.Text)))
	if hit.Matches == 0 && err != nil {
		return hit, fmt.Errorf("%s: %w", run.Path, err)
	}
	return hit, nil
}

func (h *Hit) scan(lines iter.Seq2[[]byte, error], wanted []byte) error {
	const shown = 3
	number := 0
	for line, err := range lines {
		if err != nil {
			return err
		}
		if number++; !bytes.Contains(bytes.ToLower(line), wanted) {
			continue
		}
		if h.Matches++; h.Matches <= shown {
			h.Lines = append(h.Lines, LogLine{File: "recording", Number: number, Text: string(line)})
		}
	}
	return nil
}
