package cli

import (
	"meshbench/bench/runner"
	"meshbench/reports/compare"
	"meshbench/reports/render/html"
	"meshbench/reports/render/markdown"
	"meshbench/reports/render/outline"
	"meshbench/reports/render/text"
)

type compareCommand struct {
	Base string `arg:"" help:"A run's folder, report or archive; a baseline; or a build's id or label."`
	New  string `arg:"" help:"The same, for the build under test. \"latest\" is the newest run."`
	formatFlag
	evidenceFlag
	gateFlags
	storeFlag
}

func (f evidenceFlag) comparisonRenderers() renderers[*compare.Result] {
	return renderers[*compare.Result]{outlined(f, outline.Comparison, text.Write), outlined(f, outline.Comparison, markdown.Write), html.Comparison}
}

func (c *compareCommand) Run(streams Streams) error {
	base, next, err := c.store().Sides(c.Base, c.New)
	if err != nil {
		return badInput(err)
	}
	result := runner.Compare(base, next, c.gate(""))
	if err := c.comparisonRenderers().write(streams.Out, c.formatFlag, result); err != nil {
		return err
	}
	return gateError(result.Verdict)
}
