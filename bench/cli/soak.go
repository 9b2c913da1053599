package cli

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"meshbench/suites/soak"
)

// soakFlags turn a run into a soak.
type soakFlags struct {
	Duration time.Duration `help:"Repeat a mixed workload for this long, without restarts, such as 8h." placeholder:"TIME"`
	Commands int           `help:"Repeat it until this many mesh commands have been sent." placeholder:"N"`
}

// soaking puts the soak in place of the suites, if one was asked for.
func (f *runFlags) soaking(catalogue Catalogue, progress io.Writer) (Catalogue, error) {
	switch {
	case f.soakFlags == soakFlags{}:
		return catalogue, nil
	case f.Duration < 0 || f.Commands < 0:
		return nil, errors.New("--duration and --commands must be positive")
	case len(f.Suite) > 0 || slices.ContainsFunc(f.Only, isNoSoak) || len(f.Scenarios) > 0 || f.Rounds > 1 || f.asksForCases() || cmp.Or(f.LLM, scripted) != scripted:
		return nil, errors.New("a soak is one round of its own workload, so it takes neither --suite nor --only, --rounds, --scenarios, --cases or --llm")
	}
	f.Rounds = 1
	return Catalogue{soak.Suite(soak.Length(f.soakFlags), progress)}, nil
}

func isNoSoak(id string) bool { return !strings.HasPrefix(id, soak.Name+"/") }
