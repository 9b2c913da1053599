package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"al.essio.dev/pkg/shellescape"

	"meshbench/bench/bisect"
	"meshbench/bench/runner"
	"meshbench/bench/setup"
	"meshbench/firmware/build"
	"meshbench/reports/compare"
	"meshbench/reports/render/outline"
	"meshbench/reports/render/text"
	"meshbench/reports/render/words"
)

type bisectCommand struct {
	Good     string `arg:"" help:"A revision from before the regression."`
	Bad      string `arg:"" help:"A later revision that has it."`
	Firmware string `default:"." help:"The firmware's folder, in a git repository (default: the current one)." placeholder:"DIR"`

	scopeFlags `group:"Scenarios:"`
	Roles      []string `help:"Nodes to start (default: all four)." placeholder:"ROLE" predictor:"role"`
	Files      string   `help:"More files for the nodes, laid out as under /spiffs." placeholder:"DIR" type:"path"`
	sizeFlags
	thresholdFlag
}

func (c *bisectCommand) Run(ctx context.Context, streams Streams, catalogue Catalogue) error {
	// The runs are of no use afterwards, and would clutter the history.
	store, err := os.MkdirTemp("", "meshbench-bisect-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(store)
	request := runner.Request{
		Scope: runner.Scope(c.scopeFlags), Target: setup.Target{Roles: c.Roles, Files: c.Files},
		Rounds: int(c.Rounds), Samples: int(c.Samples), Seed: c.Seed, Store: store, Gate: runner.Gate{Threshold: c.Threshold},
	}
	h, repository := harness(streams, catalogue), build.Repository{Dir: c.Firmware}
	h.Progress = io.Discard
	search := bisect.Search{Repository: repository, Progress: streams.Err}
	search.Compare = func(ctx context.Context, good, commit build.Commit, only []string) (*compare.Result, error) {
		request := request
		if only != nil {
			request.Scope = runner.Scope{Only: only, Scenarios: c.Scenarios}
		}
		runs, err := h.AB(ctx, request, repository.At(good), repository.At(commit))
		return runs[1].Comparison, err
	}
	fmt.Fprintf(streams.Err, "Comparing %s with %s\n", c.Bad, c.Good)
	found, err := search.Run(ctx, c.Good, c.Bad)
	if err != nil {
		return err
	}
	return printFound(streams.Out, repository, found)
}

func printFound(w io.Writer, repository build.Repository, found bisect.Found) error {
	found.Comparison.New.Report.Locate("") // the runs are about to be removed
	doc := outline.Comparison(found.Comparison, outline.Brief)
	doc.Footer = "For the evidence and traces, add the same scenarios and options to: " +
		shellescape.QuoteCommand([]string{"meshbench", "ab", repository.At(found.Good), repository.At(found.Bad)})
	if err := text.Write(w, doc); err != nil {
		return err
	}
	if len(found.Untested) == 0 {
		fmt.Fprintf(w, "\nThe first bad commit is %s\n%s\n", words.Line(found.Bad.String()), found.Bad.Hash)
		return nil
	}
	fmt.Fprintln(w, "\nThe first bad commit is one of these, of which only the last could be judged:")
	for _, c := range append(found.Untested, found.Bad) {
		fmt.Fprintln(w, " ", words.Line(c.String()))
	}
	return errNoVerdict
}
