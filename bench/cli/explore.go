package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"meshbench/bench/config/known"
	"meshbench/bench/explore"
	"meshbench/bench/setup"
	"meshbench/reports/render/words"
)

type exploreCommand struct {
	Firmware string        `required:"" help:"The firmware's source, as DIR or DIR@REV." placeholder:"BUILD"`
	For      time.Duration `default:"5m" help:"How long to search, on the wall clock (default: 5m)." placeholder:"TIME"`
	Seed     *int64        `help:"Seed of all random choices (default: a new one)." placeholder:"N"`
	Out      string        `help:"Folder for the scenarios that repeat the failures (default: reports/explored/<build>/<time>)." placeholder:"DIR"`
	Known    string        `help:"Known-issues file, or ref, late or v2 for the list that ships for that release." placeholder:"FILE" predictor:"release"`
	Roles    []string      `help:"Nodes to start (default: all four)." placeholder:"ROLE" predictor:"role"`
	Files    string        `help:"More files for the nodes, laid out as under /spiffs." placeholder:"DIR" type:"path"`
}

func (c *exploreCommand) Validate() error {
	switch {
	case c.For <= 0:
		return errors.New("--for must be positive")
	case c.Firmware != "" && !setup.IsSource(c.Firmware):
		return fmt.Errorf("%s is not the firmware's source; explore runs only source, in simulated time, so name a project's folder as DIR or DIR@REV", c.Firmware)
	}
	return nil
}

func (c *exploreCommand) Run(ctx context.Context, streams Streams, catalogue Catalogue) (err error) {
	search := explore.Search{For: c.For, Seed: int64(rand.Int32()), Out: c.Out, Progress: streams.Err}
	if c.Seed != nil {
		search.Seed = *c.Seed
	}
	if search.Known, err = known.Read(c.Known); err != nil {
		return badInput(err)
	}
	result, err := search.Run(ctx, harness(streams, catalogue), setup.Target{Firmware: c.Firmware, Roles: c.Roles, Files: c.Files})
	if result.Sequences > 0 {
		c.print(streams.Out, result)
	}
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted")
	case len(result.Failures) > 0 && err == nil, errors.Is(err, setup.ErrFirmware):
		return exitError{status: exitFailed, cause: err}
	}
	return err
}

func (c *exploreCommand) print(w io.Writer, result explore.Result) {
	for _, f := range result.Known {
		fmt.Fprintf(w, "known %s\n  %s\n", f.ID, words.Line(f.Headline()))
	}
	if len(result.Known) > 0 {
		fmt.Fprintln(w)
	}
	for _, f := range result.Failures {
		steps := words.Count(f.Steps, "step")
		if f.Unshrunk {
			steps += ", which there was no time to shrink"
		}
		fmt.Fprintf(w, "failed %s\n  %s\n  Repeat in %s: %s\n\n", f.ID, indented(f.Message), steps, c.repeat(f.Path))
	}
	fmt.Fprintln(w, result)
}

func indented(message string) string { return strings.ReplaceAll(words.Block(message), "\n", "\n  ") }

// repeat is the command that plays a failure's file in the world that it was found in.
func (c *exploreCommand) repeat(path string) string {
	command := []string{"meshbench", "run", "--firmware", c.Firmware}
	for _, role := range c.Roles {
		command = append(command, "--roles", role)
	}
	if c.Files != "" {
		command = append(command, "--files", c.Files)
	}
	if c.Known != "" {
		command = append(command, "--known", c.Known)
	}
	return shellescape.QuoteCommand(append(command, "--scenarios", path))
}
