package cases

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/rig/record"
)

// resources holds the figures of heap_info and cache_stats, by port and name.
type resources struct {
	Before map[string]map[string]int `json:"before,omitempty"`
	After  map[string]map[string]int `json:"after,omitempty"`
}

func snapshot(ctx context.Context, on *rig.Rig) map[string]map[string]int {
	row := regexp.MustCompile(`^(\w+ free|Cache (?:entries|bytes|hits|misses|evictions)): +(\d+)`)
	byPort := map[string]map[string]int{}
	for _, board := range on.Boards() {
		figures := map[string]int{}
		byPort[portOf(board.Identity().Role)] = figures
		if !board.Vitals().Running() {
			continue
		}
		patient, cancel := on.Patiently(ctx, 0)
		for _, command := range []string{"heap_info", "cache_stats"} {
			reply, _ := board.Console.Run(patient, command) // no reply, no figures
			for _, line := range reply.Lines {
				if match := row.FindStringSubmatch(line); match != nil {
					figures[strings.ToLower(strings.ReplaceAll(match[1], " ", "_"))], _ = strconv.Atoi(match[2])
				}
			}
		}
		cancel()
	}
	return byPort
}

// Verdict is what a run's report says of a case.
type Verdict struct {
	// Status is one of the report's five, of which only "passed" is a pass here.
	Status, Reason string
}

// Artifacts describes the files that the Python runner leaves.
type Artifacts struct {
	Dir, RunID string
	// Source names the case files.
	Source string
	// Run is the run's folder, whose recording has what the ports printed.
	Run fs.FS
	// Verdicts holds each scenario's, by its id.
	Verdicts map[string]Verdict
	// Complete is set if the run came to its end.
	Complete bool
}

type summary struct {
	RunID     string           `json:"run_id"`
	Cases     string           `json:"cases"`
	Total     int              `json:"total"`
	Passed    int              `json:"passed"`
	Failed    int              `json:"failed"`
	PassRate  float64          `json:"pass_rate"`
	BySkill   map[string]tally `json:"by_skill"`
	Resources resources        `json:"resources"`
	Results   []result         `json:"results"`
}

type tally struct {
	Passed int `json:"passed"`
	Total  int `json:"total"`
}

type result struct {
	ID      string  `json:"case_id"`
	Name    string  `json:"name"`
	Skill   string  `json:"skill"`
	Passed  bool    `json:"passed"`
	Mode    Mode    `json:"mode"`
	Seconds float64 `json:"duration_s"`
	score
	Crashes int    `json:"crashes"`
	Details string `json:"details"`
	Status  string `json:"status"`
}

func (r *Run) summarize(a Artifacts) summary {
	s := summary{RunID: a.RunID, Cases: a.Source, BySkill: map[string]tally{}, Resources: r.resources}
	for _, c := range r.Cases {
		verdict, selected := a.Verdicts[SuiteName+"/"+c.ID]
		if !selected {
			continue
		}
		o := cmp.Or(r.outcomes[c], &outcome{score: newScore()})
		passed, skill := verdict.Status == "passed", cmp.Or(c.Skill, "unknown")
		s.Results = append(s.Results, result{
			ID: c.ID, Name: c.Name, Skill: c.Skill, Passed: passed, Mode: c.Mode, Seconds: o.took.Seconds(),
			score: o.score, Crashes: o.crashes, Details: verdict.Reason, Status: verdict.Status,
		})
		count := s.BySkill[skill]
		if count.Total++; passed {
			count.Passed++
			s.Passed++
		}
		s.BySkill[skill] = count
	}
	s.Total = len(s.Results)
	s.Failed, s.PassRate = s.Total-s.Passed, float64(s.Passed)/float64(max(s.Total, 1))
	return s
}

// Write leaves the summary, a log for each case and a log for each port.
// It returns the summary's path.
func (r *Run) Write(a Artifacts) (string, error) {
	path := func(name string) string {
		return filepath.Join(a.Dir, "skills_benchmark_"+strings.ReplaceAll(a.RunID+"_"+name, "/", "%2F"))
	}
	// Resuming a run that was complete plays no case, and has nothing to add.
	if _, err := os.Stat(path("summary.json")); err == nil && a.Complete && len(r.outcomes) == 0 {
		return path("summary.json"), nil
	}
	data, err := json.MarshalIndent(r.summarize(a), "", "  ")
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(a.Dir, 0o777); err != nil {
		return "", err
	}
	err = os.WriteFile(path("summary.json"), append(data, '\n'), 0o666)
	for c, o := range r.outcomes {
		err = errors.Join(err, os.WriteFile(path(c.ID+".case.log"), o.log, 0o666))
	}
	logs, unreadable := boardLogs(a.Run)
	for _, role := range wire.Roles() {
		if log, found := logs[role]; found {
			err = errors.Join(err, os.WriteFile(path(filepath.Base(portOf(role))+".log"), log, 0o666))
		}
	}
	return path("summary.json"), errors.Join(err, unreadable)
}

// boardLogs prints what a run has recorded of each board.
func boardLogs(run fs.FS) (logs map[wire.Role][]byte, unreadable error) {
	logs = map[wire.Role][]byte{}
	for e, err := range record.Events(run) {
		switch {
		case errors.Is(err, record.ErrCutShort):
		case err != nil:
			unreadable = errors.Join(unreadable, err)
		case e.Board != "":
			logs[e.Board] = append(e.AppendText(event.AppendStamp(logs[e.Board], e.At)), '\n')
		}
	}
	return logs, unreadable
}
