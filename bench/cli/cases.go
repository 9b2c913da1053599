package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"github.com/alecthomas/kong"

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

// caseFlags are those of ESPAgent's Python runner.
type caseFlags struct {
	Cases              []string `sep:"none" placeholder:"FILE" help:"JSONL case file; may be repeated. Without --suite, only cases run."`
	CaseFilter         string   `placeholder:"TEXT" help:"Take the cases with this in their id, name or skill."`
	SkillsDir          string   `placeholder:"DIR" help:"Add a case for each skill here (default: spiffs_data/skills, if it exists)."`
	NoAutoSkillCases   bool     `help:"Add no case for skills."`
	Ports              portList `placeholder:"PORT ..." help:"Run the cases on the boards at these ports, with no rig file."`
	NoRoleCheck        bool     `help:"Let a case's port mean that port, and not a role."`
	NoResourceSnapshot bool     `help:"Leave heap and cache figures out of the summary."`
	Echo               bool     `help:"Show the lines that each case is judged on."`
	OutDir             string   `placeholder:"DIR" help:"Folder for the summary and case logs (default: the run's)."`
	RunID              string   `placeholder:"ID" help:"Name of the summary and case logs (default: the local time)."`
}

// caseQueries answer without a rig.
type caseQueries struct {
	ListCases    bool `help:"List the selected cases, and open no port."`
	ValidateOnly bool `help:"Check the selected cases, and open no port."`
}

// portList takes every word up to the next flag, as argparse does.
type portList []string

// Decode implements kong.MapperValue.
func (l *portList) Decode(ctx *kong.DecodeContext) error {
	words := ctx.Scan.PopWhile(kong.Token.IsValue)
	if len(words) == 0 {
		return errors.New("expected at least one port")
	}
	for _, word := range words {
		*l = append(*l, strings.Split(word.String(), ",")...)
	}
	return nil
}

// asksForCases is never true by a slip: cases drive pins, and may prompt a paid model.
func (f caseFlags) asksForCases() bool { return len(f.Cases) > 0 || len(f.Ports) > 0 }

// refuseStrays names a flag that only tells how to run cases, when none are asked for.
func (f caseFlags) refuseStrays() error {
	for field, value := range reflect.ValueOf(f).Fields() {
		if value.IsZero() {
			continue
		}
		hint := "give --cases FILE to run some"
		if field.Name == "OutDir" {
			hint += ", or --out DIR to name the run's folder"
		}
		return fmt.Errorf("--%s is only for case files: %s", flagName(field), hint)
	}
	return nil
}

// checkCaseFiles refuses a --run-id whose files would replace someone else's.
func (f caseFlags) checkCaseFiles(runDir string) error {
	if dir := cmp.Or(f.OutDir, runDir); dir != "" && f.RunID != "" {
		return store.CheckCaseFiles(dir, f.RunID)
	}
	return nil
}

// readCases fills in the Python runner's paths, and reads what they select.
func (f *caseFlags) readCases() ([]*cases.Case, error) {
	if len(f.Cases) == 0 {
		if _, err := os.Stat(upstreamCases); err != nil {
			return nil, fmt.Errorf("no case file is named: give --cases FILE, or run this in ESPAgent's source, which has %s", upstreamCases)
		}
		f.Cases = []string{upstreamCases}
	}
	if _, err := os.Stat(upstreamSkills); err == nil {
		f.SkillsDir = cmp.Or(f.SkillsDir, upstreamSkills)
	}
	return f.selection().Read()
}

func (f caseFlags) selection() cases.Selection {
	return cases.Selection{Files: f.Cases, SkillsDir: f.SkillsDir, NoSkillCases: f.NoAutoSkillCases, Filter: f.CaseFilter, Ports: f.Ports}
}

func (q caseQueries) answer(out io.Writer, f caseFlags) error {
	selected, err := f.readCases()
	if err != nil {
		return badInput(err)
	}
	if !q.ListCases {
		fmt.Fprintf(out, "OK: %d benchmark cases validated from %s\n", len(selected), strings.Join(f.Cases, ", "))
		return nil
	}
	for _, c := range selected {
		fmt.Fprintln(out, c.Row())
	}
	return nil
}

// takeCases reads the case files, if the flags ask for any. It returns nil if they do not.
func (f *caseFlags) takeCases(streams Streams) (*cases.Run, error) {
	if !f.asksForCases() {
		return nil, f.refuseStrays()
	}
	f.RunID = cmp.Or(f.RunID, time.Now().Format("20060102_150405"))
	selected, err := f.readCases()
	run := &cases.Run{Cases: selected, ByPort: f.NoRoleCheck, Snapshots: !f.NoResourceSnapshot}
	if f.Echo {
		run.Echo = streams.Err
	}
	return run, err
}

// labForCases is the rig, with the ports and skills that the case flags name.
func (f runFlags) labForCases(ctx context.Context, streams Streams) (setup.Lab, rigfile.File, error) {
	request, err := f.request(streams)
	if err == nil {
		request.Skills, err = f.selection().SkillFiles()
	}
	switch {
	case err != nil:
		return nil, rigfile.File{}, err
	case len(f.Ports) == 0:
	case f.Config != "" || cmp.Or(request.Kind, setup.HIL) != setup.HIL:
		return nil, rigfile.File{}, errors.New("--ports stands for --rig hil with a rig file of those ports, so it takes neither --config nor another rig")
	default:
		request.Kind, request.File = setup.HIL, rigfile.OfPorts(f.Ports)
	}
	request.WallClock = f.LLM == live
	chosen, err := setup.Choose(ctx, request)
	return chosen, request.File, err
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
func (f caseFlags) summarize(run *cases.Run, progress io.Writer) func(string, *report.Report) error {
	return func(dir string, result *report.Report) error {
		artifacts := cases.Artifacts{
			Dir: cmp.Or(f.OutDir, dir), RunID: f.RunID, Source: strings.Join(f.Cases, ", "),
			Logs: filepath.Join(dir, "logs"), Verdicts: map[string]cases.Verdict{}, Complete: result.Complete,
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
