package cli

import (
	"fmt"

	"meshbench/bench/config/filekind"
	"meshbench/reports/render/words"
)

type validateCommand struct {
	Paths []string `arg:"" name:"path" help:"Files, or folders of them."`
	Kind  string   `placeholder:"KIND" help:"rig, scenario, case, known or manifest (default: what each file looks like)." predictor:"kind"`
}

func (c *validateCommand) Run(streams Streams, catalogue Catalogue) error {
	findings, err := filekind.Validate(catalogue, c.Kind, c.Paths...)
	if err != nil {
		return badInput(err)
	}
	invalid := 0
	for _, finding := range findings {
		if finding.Err == nil {
			fmt.Fprintf(streams.Out, "%s: a valid %s file\n", words.Line(finding.Path), finding.Kind)
			continue
		}
		invalid++
		fmt.Fprintln(streams.Out, words.Block(finding.Err.Error()))
	}
	if invalid > 0 {
		return badInput(fmt.Errorf("mistakes in %d of %s", invalid, words.Count(len(findings), "file")))
	}
	return nil
}

type schemaCommand struct {
	Kind string `arg:"" help:"rig, scenario, case, known or manifest." predictor:"kind"`
}

func (c *schemaCommand) Run(streams Streams) error {
	kind, err := filekind.Named(c.Kind)
	if err != nil {
		return badInput(err)
	}
	return writeJSON(streams.Out, kind.Schema())
}
