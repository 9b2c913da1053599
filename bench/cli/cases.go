package cli

import (
	"fmt"
	"io"
	"strings"

	"meshbench/bench/runner"
)

// caseQueries answer without a rig.
type caseQueries struct {
	ListCases    bool `help:"List the selected cases, and open no port."`
	ValidateOnly bool `help:"Check the selected cases, and open no port."`
}

func (q caseQueries) answer(out io.Writer, files runner.CaseFiles) error {
	selected, err := files.Read()
	if err != nil {
		return badInput(err)
	}
	if !q.ListCases {
		fmt.Fprintf(out, "OK: %d benchmark cases validated from %s\n", len(selected), strings.Join(files.Cases, ", "))
		return nil
	}
	for _, c := range selected {
		fmt.Fprintln(out, c.Row())
	}
	return nil
}
