// Package hooks runs the user's shell commands at set moments of a run.
package hooks

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"meshbench/firmware/subprocess"
)

const (
	defaultTimeout = 30 * time.Second
	// maxValueBytes keeps a long reason below the system's limit on a variable.
	maxValueBytes = 8 << 10
)

// Config is the "hooks" section of a rig file. Each hook is a command for sh.
type Config struct {
	BeforeRun      string        `yaml:"before_run,omitempty"`
	AfterRun       string        `yaml:"after_run,omitempty"`
	BeforeRound    string        `yaml:"before_round,omitempty"`
	AfterRound     string        `yaml:"after_round,omitempty"`
	BeforeScenario string        `yaml:"before_scenario,omitempty"`
	AfterScenario  string        `yaml:"after_scenario,omitempty"`
	OnFailure      string        `yaml:"on_failure,omitempty"`
	Timeout        time.Duration `yaml:"timeout,omitempty" jsonschema_description:"For each command. The default is 30s."`
}

// Moment names a hook, as the rig file does.
type Moment string

// The moments at which a hook can run.
const (
	BeforeRun      Moment = "before_run"
	AfterRun       Moment = "after_run"
	BeforeRound    Moment = "before_round"
	AfterRound     Moment = "after_round"
	BeforeScenario Moment = "before_scenario"
	AfterScenario  Moment = "after_scenario"
	OnFailure      Moment = "on_failure"
)

func (c Config) command(moment Moment) string {
	return map[Moment]string{
		BeforeRun: c.BeforeRun, AfterRun: c.AfterRun,
		BeforeRound: c.BeforeRound, AfterRound: c.AfterRound,
		BeforeScenario: c.BeforeScenario, AfterScenario: c.AfterScenario,
		OnFailure: c.OnFailure,
	}[moment]
}

// Facts are what a hook is told. Those that do not apply are left zero.
type Facts struct {
	RunDir, Build, Rig string
	// Round counts from 1.
	Round                    int
	Scenario, Status, Reason string
}

// environ sets every variable, even if empty, so that none is inherited.
func (f Facts) environ(moment Moment) []string {
	round := ""
	if f.Round > 0 {
		round = strconv.Itoa(f.Round)
	}
	env := os.Environ()
	for name, value := range map[string]string{
		"HOOK": string(moment), "RUN_DIR": f.RunDir, "BUILD": f.Build, "RIG": f.Rig,
		"ROUND": round, "SCENARIO": f.Scenario, "STATUS": f.Status, "REASON": f.Reason,
	} {
		value = strings.ReplaceAll(value[:min(len(value), maxValueBytes)], "\x00", "")
		env = append(env, "MESHBENCH_"+name+"="+strings.ToValidUTF8(value, ""))
	}
	return env
}

// Runner runs the hooks of one Config.
type Runner struct {
	Config Config
	// Dir is where commands run: the rig file's folder.
	Dir string
	// Output takes what commands print; nil discards it.
	Output io.Writer
}

// Run runs the moment's command, if there is one, and waits for it. The error
// names the hook but not its command, which may hold a secret.
func (r Runner) Run(ctx context.Context, moment Moment, facts Facts) error {
	command := r.Config.command(moment)
	if command == "" {
		return nil
	}
	timeout := cmp.Or(r.Config.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("ended after its timeout of %s", timeout))
	defer cancel()

	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.Dir, cmd.Env = r.Dir, facts.environ(moment)
	cmd.Stdout, cmd.Stderr = r.Output, r.Output
	if err := subprocess.Run(ctx, cmd); err != nil {
		return fmt.Errorf("hook %s: %w", moment, err)
	}
	return nil
}

// PerScenario reports whether any hook runs between scenarios.
func (c Config) PerScenario() bool { return c.BeforeScenario+c.AfterScenario+c.OnFailure != "" }
