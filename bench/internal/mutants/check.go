package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"meshbench/reports/compare"
	"meshbench/reports/report"
)

// The checks that are not suites.
const (
	soakCheck    = "soak"
	compareCheck = "compare"
)

// seed is that of every run, so that a mutant meets just what the unmutated node passed.
const seed = 1

// subject is a node to try.
type subject struct {
	name, node string
	// original is the unmutated node, and metric the count or stage that a
	// comparison with it must name. Any will do if metric is empty.
	original, metric string
}

// finding is what caught a mutant. One by nothing is a pass.
type finding struct {
	by, reason string
	// onlyShown is set if the run passed, and only a comparison shows the mutant.
	onlyShown bool
}

// check runs a suite, a soak or a comparison. An error means that it gave no verdict.
func (w *workshop) check(ctx context.Context, s subject, name string) (finding, error) {
	if name == compareCheck {
		found, err := w.compare(ctx, s, "10")
		if err == nil && found.by == "" && s.node != s.original {
			return w.compare(ctx, s, "80") // a busy machine needs more rounds to be sure
		}
		return found, err
	}
	out := filepath.Join(w.dir, s.name, name)
	work := []string{"--suite", name, "--rounds", "1", "--samples", "1", "--fail-fast"}
	if name == soakCheck {
		work = []string{"--commands", "1000"}
	}
	_, exit := execute(ctx, nil, w.meshbench, append([]string{"run", "--firmware", s.node, "--seed", strconv.Itoa(seed), "--out", out}, work...)...)
	result, err := report.Read(out)
	if err != nil {
		return finding{}, errors.Join(exit, err)
	}
	return failure(result)
}

func (w *workshop) compare(ctx context.Context, s subject, rounds string) (finding, error) {
	printed, exit := execute(ctx, nil, w.meshbench, "ab", s.original, s.node, "--only", "closed-loop/sensor-read",
		"--rounds", rounds, "--seed", strconv.Itoa(seed), "--format", "json", "--out", filepath.Join(w.dir, s.name, compareCheck+"-"+rounds))
	var result compare.Result
	if err := json.Unmarshal([]byte(printed), &result); err != nil {
		return finding{}, errors.Join(exit, err)
	}
	return regression(result, s.metric)
}

func failure(result *report.Report) (finding, error) {
	verdict := result.Verdict()
	switch verdict.Outcome {
	case report.RunPassed:
		return finding{}, nil
	case report.RunFailed:
		s := result.Scenarios[slices.IndexFunc(result.Scenarios, func(s report.Scenario) bool { return s.Status == report.Failed })]
		return finding{by: s.ID, reason: s.Reason}, nil
	}
	return finding{}, fmt.Errorf("no verdict: %s", strings.Join(verdict.Reasons, "; "))
}

// regression takes a comparison that is unsure for a pass: it has caught nothing.
func regression(result compare.Result, metric string) (finding, error) {
	if result.Verdict != compare.Regressed {
		return finding{}, nil
	}
	for _, m := range result.Metrics {
		named := metric == "" || path.Base(m.Name) == metric || m.Blame != nil && m.Blame.Stage == metric
		if m.Verdict == compare.Worse && m.Gated && named {
			return finding{by: "compare " + m.Name, reason: fmt.Sprintf("%.3g to %.3g %s; %s", m.Base, m.New, m.Unit, m.Note)}, nil
		}
	}
	return finding{}, fmt.Errorf("it regressed, but not in %s: %s", metric, strings.Join(result.Reasons, "; "))
}
