package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"meshbench/bench/runner"
	"meshbench/bench/setup"
	"meshbench/reports/compare"
	"meshbench/reports/store"
	"meshbench/rig/record"
	"meshbench/suites/soak"
)

// runFlags are what `run` and `ab` share.
type runFlags struct {
	scopeFlags `group:"Scenarios:"`
	rigFlags   `group:"Rig:"`
	soakFlags  `group:"Soak:"`
	modelFlags `group:"Real models:"`
	caseFlags  `group:"Case files:"`

	sizeFlags
	Known    string `help:"Known-issues file, or ref, late or v2 for the list that ships for that release." placeholder:"FILE" predictor:"release"`
	FailFast bool   `help:"Stop at the first failure."`
}

func (f runFlags) request() runner.Request {
	return runner.Request{
		Scope: runner.Scope(f.scopeFlags), Target: f.target(), Length: soak.Length(f.soakFlags), Model: runner.Model(f.modelFlags), CaseFiles: f.caseFiles(),
		Rounds: int(f.Rounds), Samples: int(f.Samples), Seed: f.Seed, Known: f.Known, FailFast: f.FailFast,
	}
}

type sizeFlags struct {
	Rounds  count  `help:"Rounds, each on freshly booted nodes (default: 10)." placeholder:"N"`
	Samples count  `help:"Samples of each timed scenario in a round (default: 20, or 3 on boards and with --timing esp32s3)." placeholder:"N"`
	Seed    *int64 `help:"Seed of all random choices (default: a new one; 1 to compare two sources; a simulated baseline's)." placeholder:"N"`
}

// count is a flag whose zero stands for its default, and so cannot be asked for.
type count int

func (c count) Validate() error {
	if c < 1 {
		return errors.New("must be at least 1")
	}
	return nil
}

type scopeFlags struct {
	Suite     []string `help:"Suite to take, or all; may be repeated (default: all, but a run leaves out load, and resilience unless it is simulated)." placeholder:"NAME" predictor:"suite"`
	Label     string   `help:"Take the scenarios whose labels match, such as 'policy && !hardening'." placeholder:"EXPR"`
	Only      []string `help:"Id of a scenario to take, or a glob such as 'policy/missing-*'; may be repeated." placeholder:"ID" predictor:"scenario"`
	Shard     string   `help:"Take the Ith of N equal shares." placeholder:"I/N"`
	Scenarios []string `sep:"none" placeholder:"DIR" help:"Folder of YAML scenarios, or one file; may be repeated. Without --suite, only these are taken."`
}

type rigFlags struct {
	Rig      string   `help:"local (emulated nodes, the default), docker (the same in containers) or hil (boards)." placeholder:"KIND" predictor:"rig"`
	Config   string   `help:"Rig file: boards for --rig hil, and budgets, hooks and notifications for any rig." placeholder:"RIG.yaml" type:"path"`
	Firmware string   `help:"The firmware's source, as DIR or DIR@REV; a built-in release: ideal (the default), ref, late or v2; a node executable; a container image; or for hil a folder of ESP-IDF builds to flash." placeholder:"BUILD" predictor:"release"`
	Timing   string   `help:"esp32s3 keeps a board's pace on the wall clock. By default source runs in simulated time, and emulated nodes are instant." placeholder:"MODEL" predictor:"timing"`
	Roles    []string `help:"Emulated nodes to start: any of coordinator, sensor, control and guardian (the default is all), or edge." placeholder:"ROLE" predictor:"role"`
	Files    string   `help:"Scripts, manifests and skills for emulated nodes, laid out as under /spiffs." placeholder:"DIR" type:"path"`
	lockFlag
}

func (f rigFlags) target() setup.Target {
	return setup.Target{Rig: f.Rig, Config: f.Config, Firmware: f.Firmware, Timing: f.Timing, Roles: f.Roles, Files: f.Files, WaitForLock: f.WaitForLock}
}

type lockFlag struct {
	WaitForLock time.Duration `help:"Wait this long for boards that another run is using." placeholder:"DURATION"`
}

type soakFlags struct {
	Duration time.Duration `help:"Repeat a mixed workload for this long, without restarts, such as 8h." placeholder:"TIME"`
	Commands int           `help:"Repeat it until this many mesh commands have been sent." placeholder:"N"`
}

type modelFlags struct {
	LLM      string `name:"llm" help:"scripted (the default); live, with the key in MESHBENCH_LLM_KEY; or the folder of a live run, to play its answers again." placeholder:"MODE"`
	LLMURL   string `name:"llm-url" help:"The live model's endpoint, ending in /chat/completions or /v1/messages." placeholder:"URL"`
	LLMModel string `name:"llm-model" help:"The live model's name." placeholder:"NAME"`
}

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

func (f caseFlags) caseFiles() runner.CaseFiles {
	return runner.CaseFiles{
		Cases: f.Cases, CaseFilter: f.CaseFilter, SkillsDir: f.SkillsDir, NoAutoSkillCases: f.NoAutoSkillCases, Ports: f.Ports,
		NoRoleCheck: f.NoRoleCheck, NoResourceSnapshot: f.NoResourceSnapshot, Echo: f.Echo, OutDir: f.OutDir, RunID: f.RunID,
	}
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

// storeFlag is for commands that keep runs, or look them up by name.
type storeFlag struct {
	Store string `env:"MESHBENCH_STORE" placeholder:"DIR" help:"Folder of runs and baselines (default: reports/runs)."`
}

func (f storeFlag) store() store.Store { return store.Store{Root: cmp.Or(f.Store, store.DefaultRoot)} }

// recordedRun is the argument of a command that reads a recording.
type recordedRun struct {
	Ref string `arg:"" name:"run" help:"A run's folder or archive, a build, or latest."`
	storeFlag
}

func (r recordedRun) open() (*store.Files, error) {
	files, err := r.store().Open(r.Ref)
	if err == nil && len(record.Files(files)) == 0 {
		return nil, errors.Join(fmt.Errorf("%s holds no recording", r.Ref), files.Close())
	}
	return files, err
}

type thresholdFlag struct {
	Threshold compare.Thresholds `sep:"none" placeholder:"[GLOB=]N%" help:"Smallest change that matters (default: 5%), for all metrics or those that match GLOB. Repeatable."`
}

// gateFlags say what fails a comparison.
type gateFlags struct {
	thresholdFlag
	SameBehaviour bool `help:"Also fail if a reply, payload, model request or pin differs (simulated runs with one seed)."`
}

func (f gateFlags) gate(baseline string) runner.Gate {
	return runner.Gate{Baseline: baseline, Threshold: f.Threshold, SameBehaviour: f.SameBehaviour}
}
