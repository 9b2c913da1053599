package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"meshbench/bench/config/rigfile"
	"meshbench/bench/runner"
	"meshbench/bench/services/notify"
	"meshbench/reports/compare"
	"meshbench/reports/render/html"
	"meshbench/reports/render/markdown"
	"meshbench/reports/render/text"
	"meshbench/reports/report"
	"meshbench/reports/store"
)

// gateFlags make a run compare itself with a baseline.
type gateFlags struct {
	Baseline string `help:"Compare the run with this baseline, build or run, and fail on a regression." placeholder:"NAME"`
	thresholdFlag
}

// base reads the baseline, if there is one, so that a bad name costs no run.
func (f gateFlags) base(streams Streams, runs store.Store, rig report.Rig) (*store.Side, error) {
	if f.Baseline == "" {
		if len(f.Threshold) > 0 {
			return nil, errors.New("--threshold needs --baseline")
		}
		return nil, nil
	}
	base, err := runs.SideOn(f.Baseline, rig.Setup())
	if err != nil {
		return nil, fmt.Errorf("--baseline %w", err)
	}
	if !base.Report.Complete {
		return nil, fmt.Errorf("--baseline %s: %w", f.Baseline, store.ErrIncomplete)
	}
	// Boards tell more of themselves once they are up.
	if differences := base.Report.Rig.Setup().Differences(rig.Setup()); len(differences) > 0 && (rig.Emulated || rig.Kind != base.Report.Rig.Kind) {
		printNotes(streams.Err, []string{"Timings will not be compared with the baseline's: " + strings.Join(differences, "; ")})
	}
	return base, nil
}

// gate compares a finished run with its base, and ends the command with the
// graver of the run's status and the comparison's.
func (f gateFlags) gate(ctx context.Context, streams Streams, file rigfile.File, base *store.Side, result *report.Report, dir string) error {
	comparison := f.compare(base, &store.Side{Report: result})
	fmt.Fprintln(streams.Out)
	if err := errors.Join(text.Comparison(streams.Out, comparison), keepComparison(dir, comparison)); err != nil {
		return err
	}
	announce(ctx, streams, file, comparison, dir)
	if comparison.Verdict == compare.Pass || result.Verdict().Outcome == report.RunFailed {
		return verdictOf(result)
	}
	return gateError(comparison.Verdict)
}

// keepComparison leaves a comparison beside the report of its new side.
func keepComparison(dir string, result *compare.Result) error {
	return runner.WriteRenderings(dir, result, map[string]func(io.Writer, *compare.Result) error{
		"comparison.md": markdown.Comparison, "comparison.html": html.Comparison, "comparison.json": writeJSON[*compare.Result],
	})
}

// announce tells the rig file's channels if a comparison found a regression.
func announce(ctx context.Context, streams Streams, file rigfile.File, result *compare.Result, dir string) {
	if result.Verdict != compare.Regressed {
		return
	}
	if err := sendRegression(ctx, file, result, dir); err != nil {
		printNotes(streams.Err, []string{"meshbench: the regression was not announced: " + err.Error()})
	}
}

func sendRegression(ctx context.Context, file rigfile.File, result *compare.Result, dir string) error {
	notifier, err := file.Notifier()
	if err != nil {
		return err
	}
	build := result.New.Build.Name()
	return notifier.Send(ctx, notify.Message{
		Kind: notify.Regression, Title: build + " regressed from " + result.Base.Build.Name(),
		Text: strings.Join(result.Reasons, "\n"), Build: build, Run: dir,
	})
}
