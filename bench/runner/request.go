package runner

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"meshbench/bench/setup"
	"meshbench/firmware/build"
	"meshbench/reports/store"
	"meshbench/suites/soak"
)

// Request is a run as the user asked for it. Each field is the flag of the same
// name, and its zero value is the flag's default.
//
// A run's journal stores it as JSON, so renaming a field keeps stored runs from resuming.
type Request struct {
	Scope
	setup.Target
	soak.Length
	Model
	CaseFiles

	Rounds, Samples int
	Seed            *int64
	Known           string
	FailFast        bool
	Coverage        bool `json:",omitzero"`
	Gate            Gate `json:",omitzero"`

	// Reuse lets a simulation take what the cache has, and add to it. No flag sets it.
	Reuse bool `json:"-"`

	// These say where runs are, and are not stored.
	Out, Store, Resume, RerunFailed string `json:"-"`
}

func (r Request) store() store.Store { return store.Store{Root: cmp.Or(r.Store, store.DefaultRoot)} }

// setting is a flag and its value as text, which is empty at the default.
type setting struct {
	flag, value string
	// args are the words of a command line that set it.
	args []string
}

func scalar[T comparable](flag string, value T) setting {
	var unset T
	if value == unset {
		return setting{flag: flag}
	}
	return setting{flag, fmt.Sprint(value), arguments(flag, fmt.Sprint(value))}
}

func toggle(flag string, on bool) setting {
	if !on {
		return setting{flag: flag}
	}
	return setting{flag, "true", []string{"--" + flag}}
}

func list(flag string, values []string) setting {
	if len(values) == 0 {
		return setting{flag: flag}
	}
	return setting{flag, fmt.Sprintf("%q", values), arguments(flag, values...)}
}

// planSettings are those that a run keeps from its first round to its last.
func (r Request) planSettings() []setting {
	seed := setting{flag: "seed"}
	if r.Seed != nil {
		seed = scalar("seed", fmt.Sprint(*r.Seed))
	}
	return slices.Concat([]setting{
		list("suite", r.Suite), scalar("label", r.Label), list("only", r.Only), scalar("shard", r.Shard), list("scenarios", r.Scenarios),
		scalar("rig", r.Rig), scalar("timing", r.Timing), list("roles", r.Roles), scalar("files", r.Files),
		scalar("duration", r.Duration), scalar("commands", r.Commands),
		scalar("llm", r.LLM), scalar("llm-url", r.LLMURL), scalar("llm-model", r.LLMModel),
	}, r.settings(), []setting{
		scalar("rounds", r.Rounds), scalar("samples", r.Samples), seed, scalar("known", r.Known), toggle("fail-fast", r.FailFast),
		toggle("coverage", r.Coverage),
	})
}

// withAbsolutePaths returns a request that means the same from any folder.
func (r Request) withAbsolutePaths() Request {
	r.Firmware, r.Known, r.Gate.Baseline = absoluteIfPath(r.Firmware), absoluteIfPath(r.Known), absoluteIfPath(r.Gate.Baseline)
	r.Config, r.Files, r.SkillsDir, r.OutDir = absolute(r.Config), absolute(r.Files), absolute(r.SkillsDir), absolute(r.OutDir)
	r.Scenarios, r.Cases = allAbsolute(r.Scenarios), allAbsolute(r.Cases)
	if r.LLM != live && r.LLM != scripted {
		r.LLM = absolute(r.LLM)
	}
	return r
}

// absoluteIfPath leaves alone a name that is no file, such as a release or an image.
func absoluteIfPath(name string) string {
	switch _, missing := os.Stat(name); {
	case slices.Contains(setup.Releases(), name):
		return name
	case missing != nil:
		return build.Absolute(name) // it may be DIR@REV
	}
	return absolute(name)
}

func absolute(name string) string {
	path, err := filepath.Abs(name)
	if err != nil || name == "" {
		return name
	}
	return path
}

func allAbsolute(names []string) []string {
	paths := slices.Clone(names)
	for i, name := range names {
		paths[i] = absolute(name)
	}
	return paths
}
