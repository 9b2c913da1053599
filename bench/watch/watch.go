// Package watch keeps a rig up, and does the least that a change of a file needs.
package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"meshbench/bench/config/devicefile"
	"meshbench/bench/plan"
	"meshbench/bench/runner"
	"meshbench/bench/setup"
	"meshbench/reports/render/outline"
	"meshbench/reports/render/text"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
	"meshbench/reports/stats"
	"meshbench/suites/engine"
	"meshbench/suites/scenariofile"
)

// Paths are what is watched.
type Paths struct {
	// Scenarios are scenario files, and folders of them.
	Scenarios []string
	// Files is the folder that is put in the nodes' flash, if there is one.
	Files string
	// Rig are the files, and folders of builds, whose change restarts everything.
	Rig []string
	// Source is the firmware's files and folders, if it is compiled.
	Source []string
}

// Watch runs scenario files whenever they, or what they depend on, change.
type Watch struct {
	Paths
	// Configure reads the rig's files. The watch fills in the plan and the folder.
	Configure func() (runner.Config, error)
	Samples   int
	// Dir takes a folder for each run.
	Dir string
	Out io.Writer

	// config has no Lab while the rig's files are invalid.
	config  runner.Config
	rig     runner.PersistentRig
	release func()
	runs    int
}

// Run runs every scenario, then watches until the context ends.
func (w *Watch) Run(ctx context.Context) (err error) {
	notifier, err := fsnotify.NewBufferedWatcher(1024)
	if err != nil {
		return err
	}
	defer notifier.Close()
	w.rig.Dir, w.release = filepath.Join(w.Dir, "rig"), func() {}
	defer func() { err = errors.Join(err, w.stop()) }()

	scanner := scanner{w.Paths, notifier}
	before, now := state{}, scanner.scan()
	for {
		if err := w.react(ctx, before, now); err != nil && ctx.Err() == nil {
			fmt.Fprintln(w.Out, words.Block(err.Error()))
		}
		if ctx.Err() != nil {
			return nil
		}
		fmt.Fprint(w.Out, "Watching for changes.\n\n")
		before = now
		if now, _ = scanner.next(ctx, before); ctx.Err() != nil {
			return nil
		}
	}
}

// react does what the change from one state to the next calls for.
func (w *Watch) react(ctx context.Context, before, now state) error {
	began := time.Now()
	saved, files := now.scenarios.changedSince(before.scenarios), now.files.changedSince(before.files)
	affected := func(scenariofile.Scenario) bool { return false }
	w.checkManifests(files)
	switch {
	case w.config.Lab == nil || len(now.rig.changedSince(before.rig)) > 0:
		if err := w.restart(ctx); err != nil {
			return err
		}
		affected = func(scenariofile.Scenario) bool { return true }
	case len(files) > 0:
		if err := w.reload(ctx, files); err != nil {
			return err
		}
		affected = affectedBy(files, now.files)
	}

	scenarios, invalid := scenariofile.Load(w.Scenarios...)
	scenarios = slices.DeleteFunc(scenarios, func(s scenariofile.Scenario) bool { return !affected(s) && !slices.Contains(saved, s.Path) })
	if len(scenarios) == 0 {
		return cmp.Or(invalid, errors.New("no scenario is affected"))
	}
	return errors.Join(w.run(ctx, scenarios, began), invalid)
}

func (w *Watch) stop() error {
	defer w.release()
	w.config, w.release = runner.Config{}, func() {}
	return w.rig.Stop()
}

func (w *Watch) restart(ctx context.Context) error {
	if err := w.stop(); err != nil {
		fmt.Fprintln(w.Out, words.Block(err.Error()))
	}
	config, err := w.Configure()
	if err != nil {
		return err
	}
	release, err := config.Lab.Reserve(ctx)
	if err != nil {
		return err
	}
	w.config, w.release = config, release
	if build := config.Lab.Describe().Build; build.BuiltIn {
		fmt.Fprintf(w.Out, "Starting the rig on the built-in emulated release %s, so your firmware is not run.\n", build.Label)
	} else {
		fmt.Fprintln(w.Out, "Starting the rig.")
	}
	return nil
}

func (w *Watch) reload(ctx context.Context, files []string) error {
	if !w.rig.Up() {
		return w.restart(ctx)
	}
	fmt.Fprintln(w.Out, "Reloading", words.Line(strings.Join(files, ", ")))
	switch err := w.config.Lab.Reload(); {
	case errors.Is(err, setup.ErrNoReload):
		return w.restart(ctx)
	case err != nil:
		// No scenario may run on the old files as if they were the new.
		return errors.Join(err, w.stop())
	}
	w.rig.RequestRestart("its files have changed")
	return nil
}

// checkManifests only warns, since a scenario may be about a faulty manifest.
func (w *Watch) checkManifests(files []string) {
	for i, path := range files {
		path = strings.TrimSuffix(path, ".sha256")
		if !isManifest(path) || slices.Contains(files[:i], path) {
			continue
		}
		if err := devicefile.Check(path); err != nil && !os.IsNotExist(err) {
			fmt.Fprintln(w.Out, words.Block(err.Error()))
		}
	}
}

func (w *Watch) run(ctx context.Context, scenarios []scenariofile.Scenario, began time.Time) (err error) {
	w.runs++
	config := w.config
	config.Rig, config.Dir, config.Progress = &w.rig, filepath.Join(w.Dir, strconv.Itoa(w.runs)), io.Discard
	size := runner.SizeOn(config.Lab, 1, w.Samples)
	suites := []engine.Suite{scenariofile.Suite(scenarios)}
	if config.Plan, err = plan.New(suites, plan.Filter{}, size, int64(rand.Int32())); err != nil {
		return err
	}
	if config.Plan.Budgets, err = plan.Budgets(suites, nil, size.Simulated); err != nil {
		return err
	}
	run, err := runner.Open(ctx, config)
	if err != nil {
		return err
	}
	result, err := run.Complete(ctx)
	if err != nil || ctx.Err() != nil {
		return err
	}
	if len(result.Faults) > 0 {
		err = w.rig.Stop() // the next change starts a new rig
	}
	return errors.Join(err, w.show(result, run.Dir(), time.Since(began)))
}

func (w *Watch) show(result *report.Report, dir string, took time.Duration) error {
	table := outline.Table{Columns: []outline.Column{{Title: "Scenario"}, {Title: "Outcome"}, {}}}
	for _, s := range result.Scenarios {
		if s.Suite != report.RefereeSuite || s.Status == report.Failed {
			table.Rows = append(table.Rows, []outline.Cell{{Text: s.ID}, outline.StatusCell(s.Status), {Text: detail(result, s)}})
		}
	}
	err := errors.Join(text.Table(w.Out, table), text.Failures(w.Out, result))
	verdict := result.Verdict()
	for _, doubt := range result.Doubts() {
		fmt.Fprintln(w.Out, words.Block(doubt))
	}
	fmt.Fprintf(w.Out, "Verdict: %s, after %s. The run is in %s\n", verdict.Outcome, took.Round(time.Millisecond), dir)
	return err
}

// detail is a scenario's median time, or why it is skipped or known.
func detail(result *report.Report, s report.Scenario) string {
	if s.Status == report.Skipped || s.Status == report.Known {
		return words.Headline(s.Reason)
	}
	if total := result.Index()[s.ID+"/"+report.Total]; total != nil {
		return words.Millis(stats.Median(total.Samples()))
	}
	return ""
}
