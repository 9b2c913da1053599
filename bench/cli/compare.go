package cli

import (
	"slices"

	"meshbench/reports/compare"
	"meshbench/reports/render/html"
	"meshbench/reports/render/markdown"
	"meshbench/reports/render/text"
	"meshbench/reports/store"
)

type compareCommand struct {
	Base string `arg:"" help:"A run's folder, report or archive; a baseline; or a build's id or label."`
	New  string `arg:"" help:"The same, for the build under test. \"latest\" is the newest run."`
	formatFlag
	thresholdFlag
	storeFlag
}

var comparisonRenderers = renderers[*compare.Result]{text.Comparison, markdown.Comparison, html.Comparison}

func (c *compareCommand) Run(streams Streams) error {
	base, next, err := c.store().Sides(c.Base, c.New)
	if err != nil {
		return badInput(err)
	}
	result := c.compare(base, next)
	if err := comparisonRenderers.write(streams.Out, c.formatFlag, result); err != nil {
		return err
	}
	return gateError(result.Verdict)
}

func (f thresholdFlag) compare(base, next *store.Side) *compare.Result {
	result := compare.Reports(base.Report, next.Report, f.Threshold)
	result.Notes = slices.Concat(result.Notes, base.Notes, next.Notes)
	return result
}

// gateError ends a command with the exit status of a comparison.
func gateError(verdict compare.Verdict) error {
	switch verdict {
	case compare.Pass:
		return nil
	case compare.Regressed:
		return errFailed
	}
	return errNoVerdict
}
