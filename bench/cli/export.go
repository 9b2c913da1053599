package cli

import (
	"io"
	"path/filepath"

	"meshbench/reports/render/export"
	"meshbench/reports/render/html"
	"meshbench/reports/render/junit"
	"meshbench/reports/render/markdown"
	"meshbench/reports/render/outline"
	"meshbench/reports/render/prom"
	"meshbench/reports/render/text"
	"meshbench/reports/report"
)

type exportCommand struct {
	storeFlag
	evidenceFlag
	Ref    string `arg:"" name:"run" default:"latest" help:"A folder, report, archive, build or baseline (default: the latest run)."`
	Format string `enum:"text,html,markdown,junit,csv,samples,gobench,prometheus,json" default:"text" placeholder:"FORMAT" help:"text (the default), html, markdown, junit, csv, samples, gobench, prometheus or json."`
}

// Run succeeds whatever the run's verdict was, so that a failed run can be published too.
func (c *exportCommand) Run(streams Streams) error {
	side, err := c.store().Side(c.Ref)
	if err != nil {
		return badInput(err)
	}
	printNotes(streams.Err, side.Notes)
	if filepath.Clean(c.Ref) != side.Paths[0] {
		printNotes(streams.Err, side.Paths)
	}
	return map[string]func(io.Writer, *report.Report) error{
		"text": outlined(c.evidenceFlag, outline.Run, text.Write), "markdown": outlined(c.evidenceFlag, outline.Run, markdown.Write),
		"html": html.Run, "junit": junit.Run, "csv": export.CSV,
		"samples": export.Samples, "gobench": export.GoBench, "prometheus": prom.Run, "json": report.Encode,
	}[c.Format](streams.Out, side.Report)
}
