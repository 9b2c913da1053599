package cli

import (
	"context"
	"fmt"
	"os"

	"meshbench/bench/doctor"
	"meshbench/bench/lab"
	"meshbench/reports/render/words"
)

type doctorCommand struct {
	Config string `default:"rig.yaml" type:"path" placeholder:"RIG.yaml" help:"Rig file (default: rig.yaml)."`
	lockFlag
}

func (c doctorCommand) Run(ctx context.Context, streams Streams, catalogue Catalogue) error {
	chosen, file, err := rigFlags{Rig: string(lab.HIL), Config: c.Config, lockFlag: c.lockFlag}.lab(streams)
	if _, absent := os.Stat(c.Config); absent != nil {
		err = fmt.Errorf("%w; `meshbench rig init` writes a rig file", absent)
	}
	if err != nil {
		return badInput(err)
	}
	sound := true
	doctor.Exam{Lab: chosen, File: file, Suites: catalogue, Report: func(f doctor.Finding) {
		sound = sound && f.Level != doctor.Broken
		fmt.Fprintf(streams.Out, "%-6s %s: %s\n", f.Level, f.Link, words.Block(f.Text))
	}}.Run(ctx)
	if !sound {
		return errNoVerdict
	}
	return context.Cause(ctx)
}
