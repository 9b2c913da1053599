package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"meshbench/reports/compare"
	"meshbench/reports/history"
	"meshbench/reports/render/html"
	"meshbench/reports/render/markdown"
	"meshbench/reports/render/text"
	"meshbench/reports/report"
	"meshbench/reports/store"
)

type historyCommand struct {
	Folders []string          `arg:"" optional:"" help:"Runs, or folders of runs (default: the store)."`
	Metric  []compare.Pattern `sep:"none" placeholder:"GLOB" help:"Only the metrics and pass rates that match. Repeatable."`
	Last    uint16            `placeholder:"N" help:"Only the latest N builds."`
	formatFlag
	thresholdFlag
	storeFlag
}

var historyRenderers = renderers[*history.History]{text.History, markdown.History, html.History}

func (c *historyCommand) Run(streams Streams) error {
	roots := c.Folders
	if len(roots) == 0 {
		roots = []string{c.store().Root}
	}
	var dirs, skipped []string
	for _, root := range roots {
		if _, err := os.Stat(root); err != nil && len(c.Folders) > 0 {
			return badInput(err)
		}
		found, unreadable := store.Store{Root: strings.TrimSuffix(root, "/"+report.FileName)}.Folders()
		dirs = append(dirs, found...)
		for _, err := range unreadable {
			skipped = append(skipped, err.Error())
		}
	}
	slices.Sort(dirs)

	h := history.Load(slices.Compact(dirs), history.Options{Thresholds: c.Threshold, Only: c.Metric, Last: int(c.Last)})
	h.Skipped = append(skipped, h.Skipped...)
	if len(h.Tracks) == 0 {
		printNotes(streams.Err, h.Skipped)
		return fmt.Errorf("no finished run in %s", strings.Join(roots, ", "))
	}
	if len(c.Metric) > 0 && !slices.ContainsFunc(h.Tracks, func(t history.Track) bool { return len(t.Metrics)+len(t.PassRates) > 0 }) {
		return badInput(errors.New("--metric matches no metric or scenario"))
	}
	return historyRenderers.write(streams.Out, c.formatFlag, h)
}
