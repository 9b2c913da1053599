package runner

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"meshbench/bench/config/rigfile"
	"meshbench/bench/plan"
	"meshbench/bench/setup"
	"meshbench/reports/report"
	"meshbench/reports/store"
	"meshbench/suites/cases"
)

// Where the Python runner looks, from the top of ESPAgent's source.
const (
	upstreamCases  = "benchmarks/skills/espagent_skill_benchmark.jsonl"
	upstreamSkills = "spiffs_data/skills"
)

// CaseFiles is what a request says of case files, in the terms of ESPAgent's Python runner.
type CaseFiles struct {
	Cases, Ports                                            []string
	CaseFilter, SkillsDir, OutDir, RunID                    string
	NoAutoSkillCases, NoRoleCheck, NoResourceSnapshot, Echo bool
}

func (c CaseFiles) settings() []setting {
	return []setting{
		list("cases", c.Cases), scalar("case-filter", c.CaseFilter), scalar("skills-dir", c.SkillsDir),
		toggle("no-auto-skill-cases", c.NoAutoSkillCases), list("ports", c.Ports), toggle("no-role-check", c.NoRoleCheck),
		toggle("no-resource-snapshot", c.NoResourceSnapshot), toggle("echo", c.Echo), scalar("out-dir", c.OutDir), scalar("run-id", c.RunID),
	}
}

// asksForCases is true only if files or ports are named, since cases drive pins, and may prompt a paid model.
func (c CaseFiles) asksForCases() bool { return len(c.Cases) > 0 || len(c.Ports) > 0 }

// refuseUnused names a flag that only tells how to run cases, when none are asked for.
func (c CaseFiles) refuseUnused() error {
	for _, s := range c.settings() {
		if s.value == "" {
			continue
		}
		hint := "give --cases FILE to run some"
		if s.flag == "out-dir" {
			hint += ", or --out DIR to name the run's folder"
		}
		return fmt.Errorf("--%s is only for case files: %s", s.flag, hint)
	}
	return nil
}

// checkVacant refuses a --run-id whose files would replace someone else's.
func (c CaseFiles) checkVacant(runDir string) error {
	if dir := cmp.Or(c.OutDir, runDir); dir != "" && c.RunID != "" {
		return store.CheckCaseFiles(dir, c.RunID)
	}
	return nil
}

// Read fills in the Python runner's paths, and reads what they select.
func (c *CaseFiles) Read() ([]*cases.Case, error) {
	if len(c.Cases) == 0 {
		if _, err := os.Stat(upstreamCases); err != nil {
			return nil, fmt.Errorf("no case file is named: give --cases FILE, or run this in ESPAgent's source, which has %s", upstreamCases)
		}
		c.Cases = []string{upstreamCases}
	}
	if _, err := os.Stat(upstreamSkills); err == nil {
		c.SkillsDir = cmp.Or(c.SkillsDir, upstreamSkills)
	}
	return c.selection().Read()
}

func (c CaseFiles) selection() cases.Selection {
	return cases.Selection{Files: c.Cases, SkillsDir: c.SkillsDir, NoSkillCases: c.NoAutoSkillCases, Filter: c.CaseFilter, Ports: c.Ports}
}

// loadCases reads the case files, or returns nil if none are asked for.
func (c *CaseFiles) loadCases(progress io.Writer) (*cases.Run, error) {
	if !c.asksForCases() {
		return nil, c.refuseUnused()
	}
	c.RunID = cmp.Or(c.RunID, time.Now().Format("20060102_150405"))
	selected, err := c.Read()
	run := &cases.Run{Cases: selected, ByPort: c.NoRoleCheck, Snapshots: !c.NoResourceSnapshot}
	if c.Echo {
		run.Echo = progress
	}
	return run, err
}

// equip gives a rig the skills and the ports that the cases are to run with.
func (c CaseFiles) equip(rig *setup.Request, hasRigFile bool) (err error) {
	if rig.Skills, err = c.selection().SkillFiles(); err != nil || len(c.Ports) == 0 {
		return err
	}
	if hasRigFile || cmp.Or(rig.Kind, setup.HIL) != setup.HIL {
		return errors.New("--ports stands for --rig hil with a rig file of those ports, so it takes neither --config nor another rig")
	}
	rig.Kind, rig.File = setup.HIL, rigfile.OfPorts(c.Ports)
	return nil
}

// sizeOfCases is for cases that run alone. Each runs once a round, as it need not
// be repeatable, and on boards for one round, as it may be paid for.
func sizeOfCases(size plan.Size, onBoards bool) plan.Size {
	size.Samples = cmp.Or(size.Samples, 1)
	if onBoards {
		size.Rounds = cmp.Or(size.Rounds, 1)
	}
	return size
}

// summarize returns what writes the Python runner's files when the run ends.
func (c CaseFiles) summarize(run *cases.Run, progress io.Writer) func(string, *report.Report) error {
	return func(dir string, result *report.Report) error {
		artifacts := cases.Artifacts{
			Dir: cmp.Or(c.OutDir, dir), RunID: c.RunID, Source: strings.Join(c.Cases, ", "),
			Run: os.DirFS(dir), Verdicts: map[string]cases.Verdict{}, Complete: result.Complete,
		}
		for _, s := range result.Scenarios {
			artifacts.Verdicts[s.ID] = cases.Verdict{Status: string(s.Status), Reason: s.Reason}
		}
		path, err := run.Write(artifacts)
		if err == nil {
			fmt.Fprintln(progress, "The summary of the cases is in", path)
		}
		return err
	}
}
