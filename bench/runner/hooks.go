package runner

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"

	"meshbench/bench/services/hooks"
)

// hookAttempts is how often a hook may fail before the run goes on without it.
const hookAttempts = 3

// hookLog is the file in a run's folder that takes what hooks print.
const hookLog = "hooks.log"

// hook runs the user's command for a moment. It is never run during a trial.
func (r *Run) hook(ctx context.Context, moment hooks.Moment, facts hooks.Facts) {
	if r.config.File.Hooks == (hooks.Config{}) || ctx.Err() != nil || r.hookFailures[moment] >= hookAttempts {
		return
	}
	described := r.config.Lab.Describe()
	facts.Build, facts.Rig = described.Build.ID, described.Rig.Kind
	err := r.runHook(ctx, moment, facts)
	if err == nil || ctx.Err() != nil {
		return
	}
	if r.hookFailures[moment]++; r.hookFailures[moment] == hookAttempts {
		err = fmt.Errorf("%w; after %d failures it is not run again", err, hookAttempts)
	}
	r.degrade("hooks", err)
}

func (r *Run) runHook(ctx context.Context, moment hooks.Moment, facts hooks.Facts) (err error) {
	if facts.RunDir, err = filepath.Abs(r.dir); err != nil {
		return err
	}
	// A nameless file, since a job left in the background would hold a pipe open.
	output, err := os.CreateTemp("", "meshbench-hook-")
	if err != nil {
		return err
	}
	defer output.Close()
	if err := os.Remove(output.Name()); err != nil {
		return err
	}
	file := r.config.File
	err = hooks.Runner{Config: file.Hooks, Dir: file.Dir(), Output: output}.Run(ctx, moment, facts)
	if err != nil {
		err = fmt.Errorf("%w (see %s)", err, hookLog)
	}
	return errors.Join(err, r.logHook(io.NewSectionReader(output, 0, math.MaxInt64)))
}

// logHook adds what a hook printed to the run's log of hooks, without the secrets.
func (r *Run) logHook(output io.Reader) error {
	log, err := os.OpenFile(filepath.Join(r.dir, hookLog), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	lines, masked := bufio.NewScanner(output), bufio.NewWriter(log)
	lines.Buffer(nil, math.MaxInt32)
	for lines.Scan() {
		fmt.Fprintln(masked, r.mask(lines.Text()))
	}
	return errors.Join(lines.Err(), masked.Flush(), log.Close())
}
