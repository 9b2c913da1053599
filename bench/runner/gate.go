package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"meshbench/bench/services/notify"
	"meshbench/reports/compare"
	"meshbench/reports/render/html"
	"meshbench/reports/render/markdown"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
	"meshbench/reports/store"
)

// baselineCopy is a run's copy of its baseline. By the time that the run is resumed,
// the baseline's name can stand for other runs, or for the run itself.
const baselineCopy = "baseline.json"

// Gate makes a run compare itself with a baseline.
type Gate struct {
	Baseline  string
	Threshold compare.Thresholds
	// SameBehaviour makes a difference in behaviour a regression.
	SameBehaviour bool
	// Store is where the baseline was looked up. The runner sets it.
	Store string
}

// read returns the baseline, or nil if there is none. It is called first, so that a bad name costs no run.
func (g Gate) read(runs store.Store, rig report.Rig, progress io.Writer) (*store.Side, error) {
	if g.Baseline == "" {
		if len(g.Threshold) > 0 {
			return nil, errors.New("--threshold needs --baseline")
		}
		if g.SameBehaviour {
			return nil, errors.New("--same-behaviour needs --baseline")
		}
		return nil, nil
	}
	baseline, err := runs.SideOn(g.Baseline, rig.Setup())
	if err != nil {
		return nil, fmt.Errorf("--baseline %w", err)
	}
	if !baseline.Report.Complete {
		return nil, fmt.Errorf("--baseline %s: %w", g.Baseline, store.ErrIncomplete)
	}
	// Boards are not fully described until they are up, so only their kind can be told apart now.
	theirs := baseline.Report.Rig
	if differences := theirs.Setup().Differences(rig.Setup()); len(differences) > 0 && (rig.Emulated || rig.Kind != theirs.Kind) {
		fmt.Fprintln(progress, words.Line("Timings will not be compared with the baseline's: "+strings.Join(differences, "; ")))
	}
	return baseline, nil
}

// resumed is the gate of the run in dir, with what is given anew in place of its own.
func (g Gate) resumed(dir string, given Gate) Gate {
	copied := filepath.Join(dir, baselineCopy)
	if _, err := os.Stat(copied); err == nil && (given.Baseline == "" || absoluteIfPath(given.Baseline) == g.Baseline) {
		g.Baseline = copied
	} else if given.Baseline != "" {
		g.Baseline = given.Baseline
	}
	if len(given.Threshold) > 0 {
		g.Threshold = given.Threshold
	}
	g.SameBehaviour = g.SameBehaviour || given.SameBehaviour
	return g
}

func (r *Run) copyBaseline(baseline *store.Side) error {
	if baseline == nil || r.config.Resume {
		return nil
	}
	return report.WriteFile(filepath.Join(r.dir, baselineCopy), baseline.Report)
}

// Compare compares two sides, and passes on their notes.
func Compare(base, next *store.Side, gate Gate) *compare.Result {
	result := compare.Reports(base.Report, next.Report, gate.Threshold)
	if gate.SameBehaviour {
		result.RequireSameBehaviour()
	}
	result.Notes = slices.Concat(result.Notes, base.Notes, next.Notes)
	return result
}

var comparisonRenderings = map[string]func(io.Writer, *compare.Result) error{
	"comparison.md":   markdown.Comparison,
	"comparison.html": html.Comparison,
	"comparison.json": func(w io.Writer, result *compare.Result) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(result)
	},
}

// keepComparison leaves a closed run's comparison beside its report, and announces a regression.
func (r *Run) keepComparison(ctx context.Context, result *compare.Result) error {
	if err := writeRenderings(r.dir, result, comparisonRenderings); err != nil {
		return err
	}
	if result.Verdict == compare.Regressed {
		if err := r.announceRegression(context.WithoutCancel(ctx), result); err != nil {
			fmt.Fprintln(r.config.Progress, words.Line("meshbench: the regression was not announced: "+err.Error()))
		}
	}
	return nil
}

func (r *Run) announceRegression(ctx context.Context, result *compare.Result) error {
	notifier, err := r.config.File.Notifier()
	if err != nil {
		return err
	}
	build := result.New.Build.Name()
	return notifier.Send(ctx, notify.Message{
		Kind: notify.Regression, Title: build + " regressed from " + result.Base.Build.Name(),
		Text: strings.Join(result.Reasons, "\n"), Build: build, Run: r.dir,
	})
}
