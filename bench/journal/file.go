package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"meshbench/reports/report"
)

// FileName is the journal's name inside a run's folder.
const FileName = "journal.jsonl"

// Journal is an open journal file, and the sum of its entries. It is safe for concurrent use.
type Journal struct {
	mu     sync.Mutex
	file   *os.File
	ledger ledger
	err    error
}

// Create begins the journal of a new run.
func Create(runDir string, header Header) (*Journal, error) {
	file, err := os.OpenFile(filepath.Join(runDir, FileName), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return nil, err
	}
	j := &Journal{file: file}
	if j.Add(Entry{Header: &header}); j.err != nil {
		return nil, j.Close()
	}
	return j, nil
}

// ReadHeader returns the header of a run's journal.
func ReadHeader(runDir string) (Header, error) {
	l, _, err := read(runDir)
	return l.header, err
}

// Reopen continues the journal of an earlier run.
func Reopen(runDir string) (*Journal, error) {
	l, whole, err := read(runDir)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(runDir, FileName), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	if err := file.Truncate(whole); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Journal{file: file, ledger: l}, nil
}

// read applies the entries up to the first that a crash left incomplete, and returns their size in bytes.
func read(runDir string) (l ledger, whole int64, err error) {
	path := filepath.Join(runDir, FileName)
	data, err := os.ReadFile(path)
	if err != nil {
		return l, 0, err
	}
	for line := range bytes.Lines(data) {
		var entry Entry
		if !bytes.HasSuffix(line, []byte("\n")) || json.Unmarshal(line, &entry) != nil || !l.accepts(entry) {
			// A power cut leaves zeros where it lost writes; nothing durable follows them.
			if last := whole+int64(len(line)) == int64(len(data)); !last && !bytes.Contains(line, []byte{0}) {
				return l, 0, fmt.Errorf("%s is damaged at byte %d", path, whole)
			}
			break
		}
		l.apply(entry)
		whole += int64(len(line))
	}
	if whole == 0 {
		return l, 0, fmt.Errorf("%s has no header: the run never began", path)
	}
	return l, whole, nil
}

// Add appends an entry. One that cannot be stored still counts, and Err says so.
func (j *Journal) Add(entry Entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if entry.Note != "" && slices.Contains(j.ledger.notes, entry.Note) {
		return // every trial may bring the same one, and each would wait for the disk
	}
	if entry.Result != nil {
		entry.Result = new(*entry.Result)
		entry.Result.Observations = entry.Result.Observations.Without(j.ledger.observations)
		if j.ledger.hasSlower(entry.Result) {
			entry.Result.Slowest = nil
		}
	}
	j.ledger.apply(entry)
	if j.err != nil {
		return
	}
	if j.err = json.NewEncoder(j.file).Encode(entry); j.err == nil && entry.durable() {
		j.err = j.file.Sync()
	}
}

// Err returns the first error in storing an entry, such as a full disk.
func (j *Journal) Err() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.err
}

// Report derives the report from the entries so far.
func (j *Journal) Report() *report.Report {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.ledger.report()
}

// Planned returns the scenarios that the run began with.
func (j *Journal) Planned() []report.Scenario { return j.ledger.header.Planned.Scenarios }

// Coverage returns that of the rounds that have ended.
func (j *Journal) Coverage() report.Coverage {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.ledger.coverage
}

// RoundsEnded counts the rounds that ran to their end.
func (j *Journal) RoundsEnded() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	if n := len(j.ledger.rounds); n > 0 && j.ledger.rounds[n-1].ended == nil {
		return n - 1
	}
	return len(j.ledger.rounds)
}

// Results returns a scenario's results by round.
func (j *Journal) Results(scenario string) map[int]*Result {
	j.mu.Lock()
	defer j.mu.Unlock()
	results := map[int]*Result{}
	for i, round := range j.ledger.rounds {
		if result := round.results[scenario]; result != nil {
			results[i] = result
		}
	}
	return results
}

// Close closes the file, and returns the first error that it had.
func (j *Journal) Close() error { return errors.Join(j.Err(), j.file.Close()) }
