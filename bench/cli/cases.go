package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"meshbench/bench/lab"
	"meshbench/bench/plan"
	"meshbench/bench/rigfile"
	"meshbench/reports/report"
	"meshbench/suites/cases"
)

// Where the Python runner looks, from the top of ESPAgent's source.
const (
	upstreamCases  = "benchmarks/skills/espagent_skill_benchmark.jsonl"
	upstreamSkills = "spiffs_data/skills"
)

// caseFlags are those of ESPAgent's Python runner.
type caseFlags struct {
	Cases              []string `group:"Case files" sep:"none" placeholder:"FILE" help:"JSONL case file; may be repeated. Without --suite, only cases run."`
	CaseFilter         string   `group:"Case files" placeholder:"TEXT" help:"Take the cases with this in their id, name or skill."`
	SkillsDir          string   `group:"Case files" placeholder:"DIR" help:"Add a case for each skill here (default: spiffs_data/skills, if it exists)."`
	NoAutoSkillCases   bool     `group:"Case files" help:"Add no case for skills."`
	Ports              portList `group:"Case files" placeholder:"PORT ..." help:"Run on the boards at these ports, with no rig file."`
	NoRoleCheck        bool     `group:"Case files" help:"Let a case's port mean that port, and not a role."`
	NoResourceSnapshot bool     `group:"Case files" help:"Leave heap and cache figures out of the summary."`
	Echo               bool     `group:"Case files" help:"Show the lines that each case is judged on."`
	OutDir             string   `group:"Case files" placeholder:"DIR" help:"Folder for the summary and case logs (default: the run's)."`
	RunID              string   `group:"Case files" placeholder:"ID" help:"Their name (default: the local time)."`
}

// caseQueries answer without a rig.
type caseQueries struct {
	ListCases    bool `group:"Case files" help:"List the selected cases, and open no port."`
	ValidateOnly bool `group:"Case files" help:"Check the selected cases, and open no port."`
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

// withDefaults fills in the Python runner's paths.
func (f caseFlags) withDefaults() caseFlags {
	if len(f.Cases) == 0 {
		f.Cases = []string{upstreamCases}
	}
	if _, err := os.Stat(upstreamSkills); err == nil {
		f.SkillsDir = cmp.Or(f.SkillsDir, upstreamSkills)
	}
	return f
}

func (f caseFlags) selection() cases.Selection {
	return cases.Selection{Files: f.Cases, SkillsDir: f.SkillsDir, NoSkillCases: f.NoAutoSkillCases, Filter: f.CaseFilter, Ports: f.Ports}
}

func (q caseQueries) answer(out io.Writer, f caseFlags) error {
	f = f.withDefaults()
	selected, err := f.selection().Read()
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

// takeCases reads the case files, if the flags ask for any, and selects their
// suite. It returns nil if they do not.
func (f *runFlags) takeCases(streams Streams) (*cases.Run, error) {
	if reflect.ValueOf(f.caseFlags).IsZero() {
		return nil, nil
	}
	if f.soakFlags != (soakFlags{}) {
		return nil, errors.New("a soak has its own workload, so it takes no cases")
	}
	f.caseFlags = f.withDefaults()
	f.RunID = cmp.Or(f.RunID, time.Now().Format("20060102_150405"))
	selected, err := f.selection().Read()
	run := &cases.Run{Cases: selected, ByPort: f.NoRoleCheck, Snapshots: !f.NoResourceSnapshot}
	if f.Echo {
		run.Echo = streams.Err
	}
	return run, err
}

// labForCases is the rig, with the ports and skills that the case flags name.
func (f runFlags) labForCases(streams Streams) (lab.Lab, rigfile.File, error) {
	request, err := f.request(streams)
	if err == nil {
		request.Skills, err = f.selection().SkillFiles()
	}
	switch {
	case err != nil:
		return nil, rigfile.File{}, err
	case len(f.Ports) == 0:
	case f.Config != "" || cmp.Or(request.Kind, lab.HIL) != lab.HIL:
		return nil, rigfile.File{}, errors.New("--ports stands for --rig hil with a rig file of those ports, so it takes neither --config nor another rig")
	default:
		request.Kind, request.File = lab.HIL, rigfile.OfPorts(f.Ports)
	}
	chosen, err := lab.Choose(request)
	return chosen, request.File, err
}

// planCases adds the cases to what a run selects. Alone, each runs once a round,
// as it need not be repeatable, and on boards for one round, as it may be paid for.
func planCases(filter *plan.Filter, size *plan.Size, onBoards bool) {
	if !slices.Contains(filter.Suites, cases.SuiteName) {
		filter.Suites = append(slices.Clone(filter.Suites), cases.SuiteName)
	}
	if len(filter.Suites) > 1 {
		return
	}
	size.Samples = cmp.Or(size.Samples, 1)
	if onBoards {
		size.Rounds = cmp.Or(size.Rounds, 1)
	}
}

// summarize returns what writes the Python runner's files when the run ends.
func (f caseFlags) summarize(run *cases.Run, progress io.Writer) func(string, *report.Report) error {
	return func(dir string, result *report.Report) error {
		artifacts := cases.Artifacts{
			Dir: cmp.Or(f.OutDir, dir), RunID: f.RunID, Source: strings.Join(f.Cases, ", "),
			Logs: filepath.Join(dir, "logs"), Verdicts: map[string]cases.Verdict{},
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
