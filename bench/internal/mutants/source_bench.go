package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"meshbench/bench/kernel"
	"meshbench/bench/runner"
	"meshbench/firmware/build"
	"meshbench/firmware/coverage"
	"meshbench/reports/compare"
	"meshbench/reports/render/outline"
	"meshbench/reports/report"
	"meshbench/suites"
)

const (
	// firstBatch is how many scenarios are tried first. Each further batch is three times all before it.
	firstBatch = 6
	// nearby is the distance from a mutation, in lines, at which a line says half as much about a scenario.
	nearby = 50
)

func harness() runner.Harness {
	return runner.Harness{Suites: suites.BuiltIn(), Progress: io.Discard}
}

// sourceBench tries mutants of the firmware's own C on the first round of the default run. A world
// that never comes to a mutation does just what it did without it, so only the others are played.
type sourceBench struct {
	// Both are snapshots of the user's source.
	original, mutated string
	request           runner.Request
	coverage          report.Coverage
	// reach has the lines that each scenario runs.
	reach map[string]map[coverage.Line]bool
}

func newSourceBench(ctx context.Context, w *workshop, source string, request runner.Request) (*sourceBench, error) {
	b := &sourceBench{original: filepath.Join(w.dir, "original"), mutated: filepath.Join(w.dir, "mutated"), reach: map[string]map[coverage.Line]bool{}}
	request.Rounds, request.Seed, request.Store, request.Reuse = 1, new(int64(seed)), filepath.Join(w.dir, "runs"), true
	b.request = request
	if err := build.Snapshot(ctx, source, b.original); err != nil {
		return nil, err
	}
	if err := os.CopyFS(b.mutated, os.DirFS(b.original)); err != nil {
		return nil, err
	}
	h := harness()
	h.Services = func(run *runner.Run) []kernel.Service {
		return []kernel.Service{run.Subscriber("reach", func() (func(context.Context, runner.Event), error) { return b.note, nil })}
	}
	request.Firmware, request.Coverage = b.original, true
	run, err := h.Run(ctx, request)
	if err != nil {
		return nil, err
	}
	if found, err := failure(run.Report); err != nil || found.by != "" {
		return nil, errors.Join(fmt.Errorf("the unmutated source must pass, with --known if need be: %s %s", found.by, found.reason), err)
	}
	b.coverage = run.Report.Coverage
	fmt.Fprintf(w.out, "The unmutated source passes, and %s.\n", outline.DescribeCoverage(b.coverage))
	return b, nil
}

func (b *sourceBench) note(_ context.Context, event runner.Event) {
	if event.Covered == nil {
		return
	}
	lines := map[coverage.Line]bool{}
	for _, line := range event.Covered.Lines {
		lines[line] = true
	}
	for _, id := range event.Covered.Scenarios {
		b.reach[id] = lines
	}
}

// scenariosFor lists those that come to a mutation, the likeliest to catch it first.
// Any may come to one that is not in code, such as a macro's.
func (b *sourceBench) scenariosFor(m mutation) []string {
	ids := slices.Sorted(maps.Keys(b.reach))
	i := slices.IndexFunc(b.coverage, func(file report.FileCoverage) bool { return file.Path == m.file })
	if i < 0 {
		return ids
	}
	file, reaches, interest := b.coverage[i], map[string]bool{}, map[string]float64{}
	for _, number := range file.Ran {
		runners := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !b.reach[id][coverage.Line{File: m.file, Number: number}] })
		for _, id := range runners {
			reaches[id] = reaches[id] || slices.Contains(m.lines, number)
			// A scenario is about the lines that few others run.
			interest[id] += 1 / float64(len(runners)) / (nearby + math.Abs(float64(number-m.lines[0])))
		}
	}
	inCode := slices.ContainsFunc(file.Ran, func(number int) bool { return slices.Contains(m.lines, number) }) ||
		slices.ContainsFunc(file.Missed, func(line report.SourceLine) bool { return slices.Contains(m.lines, line.Number) })
	if inCode {
		ids = slices.DeleteFunc(ids, func(id string) bool { return !reaches[id] })
	}
	slices.SortStableFunc(ids, func(x, y string) int { return cmp.Compare(interest[y], interest[x]) })
	return ids
}

func (b *sourceBench) try(ctx context.Context, m mutation) (found finding, err error) {
	ids := b.scenariosFor(m)
	if len(ids) == 0 {
		return finding{reason: "no scenario runs it"}, nil
	}
	original, err := b.read(m.file)
	if err != nil {
		return found, err
	}
	path := filepath.Join(b.mutated, m.file)
	defer func() { err = errors.Join(err, os.WriteFile(path, []byte(original), 0o600)) }()
	if err := os.WriteFile(path, []byte(m.text), 0o600); err != nil {
		return found, err
	}
	for from, to := 0, firstBatch; from < len(ids); from, to = to, 4*to {
		request := b.request
		request.Firmware, request.Only, request.FailFast = b.mutated, ids[from:min(to, len(ids))], true
		run, err := harness().Run(ctx, request)
		if err != nil {
			return found, err
		}
		if found, err = failure(run.Report); err != nil || found.by != "" {
			return found, err
		}
	}
	return b.compare(ctx, ids)
}

// compare takes the results of both sides from the cache, where the runs have left them.
func (b *sourceBench) compare(ctx context.Context, ids []string) (finding, error) {
	request := b.request
	request.Only = ids
	runs, err := harness().AB(ctx, request, b.original, b.mutated)
	switch c := runs[1].Comparison; {
	case err != nil:
		return finding{}, err
	case c.Verdict == compare.Regressed:
		return finding{by: "ab", reason: c.Reasons[0], onlyShown: true}, nil
	case c.Behaviour != nil && len(c.Behaviour.Differences) > 0:
		return finding{by: "ab", reason: "changed behaviour in " + c.Behaviour.Differences[0].Scenarios[0], onlyShown: true}, nil
	}
	const most = 3
	return finding{reason: fmt.Sprintf("it passes the %d scenarios that run it, such as %s", len(ids), strings.Join(ids[:min(most, len(ids))], ", "))}, nil
}
