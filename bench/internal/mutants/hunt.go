package main

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"meshbench/reports/render/words"
)

// mutant is a bug, and how to look for it.
type mutant struct {
	name string
	try  func(context.Context) (finding, error)
}

// score counts the mutants by their fates.
type score struct{ caught, shown, survived, undecided int }

func (s score) total() int { return s.caught + s.shown + s.survived + s.undecided }

func (s score) String() string {
	return fmt.Sprintf("%d of %d caught, %d more shown by ab, %d survived, %d with no verdict", s.caught, s.total(), s.shown, s.survived, s.undecided)
}

// vouch shows that the unmutated node passes the checks, without which a failure proves nothing.
func (w *workshop) vouch(ctx context.Context, original string, checks []string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(w.jobs)
	for _, name := range checks {
		group.Go(func() error {
			found, err := w.check(ctx, subject{name: "unmutated", node: original, original: original}, name)
			if err != nil {
				return fmt.Errorf("the unmutated node in %s: %w", name, err)
			}
			if found.by != "" {
				return fmt.Errorf("the unmutated node fails %s: %s", found.by, found.reason)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	fmt.Fprintf(w.out, "The unmutated node passes %s.\n\n", strings.Join(checks, ", "))
	return nil
}

// hunt tries each mutant, and prints its fate as soon as that is known.
func (w *workshop) hunt(ctx context.Context, mutants []mutant) (score, error) {
	var (
		group errgroup.Group
		mu    sync.Mutex
		tally score
	)
	group.SetLimit(w.jobs)
	for _, m := range mutants {
		group.Go(func() error {
			found, err := m.try(ctx)
			mu.Lock()
			defer mu.Unlock()
			switch {
			case ctx.Err() != nil:
				return context.Cause(ctx)
			case err != nil:
				tally.undecided++
				fmt.Fprintf(w.out, "ERROR     %s\n          %v\n", m.name, err)
			case found.by == "":
				tally.survived++
				fmt.Fprintf(w.out, "SURVIVED  %s\n          %s\n", m.name, found.reason)
			case found.onlyShown:
				tally.shown++
				fmt.Fprintf(w.out, "SHOWN     %s\n          by %s: %s\n", m.name, found.by, words.Headline(found.reason))
			default:
				tally.caught++
				fmt.Fprintf(w.out, "caught    %s\n          by %s: %s\n", m.name, found.by, words.Headline(found.reason))
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return tally, err
	}
	fmt.Fprintf(w.out, "\n%s.\n", tally)
	return tally, nil
}
