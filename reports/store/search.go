package store

import (
	"bufio"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"meshbench/reports/report"
)

// Query picks runs. An empty field picks all.
type Query struct {
	// Build is a label, or the beginning of a build id.
	Build   string
	Outcome report.Outcome
	// Text is looked for in the logs, whatever its case.
	Text string
}

// Hit is a run that a Query picked.
type Hit struct {
	Run
	// Matches counts the log lines that hold the text, and Lines are the first few.
	Matches int       `json:"matches,omitempty"`
	Lines   []LogLine `json:"lines,omitempty"`
}

// LogLine is one line of a run's logs.
type LogLine struct {
	// File is relative to the run's folder.
	File   string `json:"file"`
	Number int    `json:"number"`
	Text   string `json:"text"`
}

// Search lists the runs that q picks, newest first, and says what it could not read.
func (s Store) Search(q Query) (hits []Hit, unreadable []error) {
	runs, unreadable := s.Runs()
	for _, run := range runs {
		if run.Build.Label != q.Build && !strings.HasPrefix(run.Build.ID, q.Build) || q.Outcome != "" && run.Outcome != q.Outcome {
			continue
		}
		hit := Hit{Run: run}
		if q.Text != "" {
			logs, _ := fs.Glob(os.DirFS(run.Path), "logs/*.log") // the pattern is well formed
			for _, log := range logs {
				if err := hit.scan(log, q.Text); err != nil {
					unreadable = append(unreadable, err)
				}
			}
		}
		if q.Text == "" || hit.Matches > 0 {
			hits = append(hits, hit)
		}
	}
	return hits, unreadable
}

func (h *Hit) scan(log, text string) error {
	const shown, longestLine = 3, 16 << 20
	file, err := os.Open(filepath.Join(h.Path, log))
	if err != nil {
		return err
	}
	defer file.Close()
	wanted := bytes.ToLower([]byte(text))
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, longestLine)
	for number := 1; lines.Scan(); number++ {
		if !bytes.Contains(bytes.ToLower(lines.Bytes()), wanted) {
			continue
		}
		if h.Matches++; h.Matches <= shown {
			h.Lines = append(h.Lines, LogLine{File: log, Number: number, Text: lines.Text()})
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s: %w", file.Name(), err)
	}
	return nil
}
