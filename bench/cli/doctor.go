package cli

import (
	"context"
	"fmt"

	"meshbench/bench/inspect/doctor"
	"meshbench/bench/setup"
	"meshbench/reports/render/words"
)

type doctorCommand struct {
	Config string `default:"rig.yaml" type:"path" placeholder:"RIG.yaml" help:"Rig file (default: rig.yaml)."`
	lockFlag
}

func (c doctorCommand) Run(ctx context.Context, streams Streams, catalogue Catalogue) error {
	request, err := setup.Target{Rig: string(setup.HIL), Config: c.Config, WaitForLock: c.WaitForLock}.ReadRig(streams.Err)
	if err != nil {
		return badInput(err)
	}
	lab, err := setup.Choose(ctx, request)
	if err != nil {
		return badInput(err)
	}
	sound := true
	doctor.Exam{Lab: lab, File: request.File, Suites: catalogue, Report: func(f doctor.Finding) {
		sound = sound && f.Level != doctor.Broken
		fmt.Fprintf(streams.Out, "%-6s %s: %s\n", f.Level, f.Link, words.Block(f.Text))
	}}.Run(ctx)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case !sound:
		fmt.Fprintln(streams.Out, "\nFix what is BROKEN, then run doctor again: checks that depend on it were not made.")
		return errNoVerdict
	}
	_, err = fmt.Fprintf(streams.Out, "\nThe bench is ready; a note only limits what a run can check. Next:\n  meshbench run --rig hil --config %s\n", c.Config)
	return err
}
