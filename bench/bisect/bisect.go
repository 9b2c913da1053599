// Package bisect finds the first commit at which a scenario or metric got worse.
package bisect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"meshbench/bench/runner"
	"meshbench/firmware/build"
	"meshbench/reports/compare"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// Search is one bisection. Each commit is compared with the good end, so that
// small steps are found where they add up past a threshold.
type Search struct {
	Repository build.Repository
	// Compare runs the good end and a commit: only the given scenarios, if there are any.
	Compare  func(ctx context.Context, good, commit build.Commit, only []string) (*compare.Result, error)
	Progress io.Writer
}

// Found is the end of a search.
type Found struct {
	// Bad is the first commit that is known to be bad, and Comparison shows it.
	Good, Bad  build.Commit
	Comparison *compare.Result
	// Only is the scenarios that were followed, or nil if all that were asked for.
	Only []string
	// Untested are commits before Bad that could not be judged, and may be bad too.
	Untested []build.Commit
}

// Run searches between two revisions.
func (s Search) Run(ctx context.Context, goodRevision, badRevision string) (found Found, err error) {
	if found.Good, found.Bad, err = s.ends(ctx, goodRevision, badRevision); err != nil {
		return found, runner.RequestError{Err: err}
	}
	if found.Comparison, err = s.Compare(ctx, found.Good, found.Bad, nil); err != nil {
		return found, err
	}
	worse := symptomsIn(found.Comparison)
	if len(worse) == 0 {
		return found, fmt.Errorf("nothing is shown to be worse at %s than at %s%s", badRevision, goodRevision, afterColon(found.Comparison.Reasons))
	}
	worse, found.Only = worse.narrowed()
	s.say(found.Bad, "bad", worse.names())

	good := []build.Commit{found.Good}
	var skipped []build.Commit
	for {
		suspects, err := s.Repository.Suspects(ctx, found.Bad, good)
		if err != nil {
			return found, err
		}
		suspects = slices.DeleteFunc(suspects, func(c build.Commit) bool { return c == found.Bad })
		commit, ok := next(suspects, skipped)
		if !ok {
			found.Untested = suspects
			return found, nil
		}
		comparison, err := s.Compare(ctx, found.Good, commit, found.Only)
		_, unbuilt := errors.AsType[runner.RequestError](err)
		switch {
		case ctx.Err() != nil:
			return found, context.Cause(ctx)
		case unbuilt: // the request itself was sound for both ends
			skipped = append(skipped, commit)
			s.say(commit, "skipped", []string{"it does not build"})
		case err != nil:
			return found, err
		case len(worse.shownBy(comparison)) > 0:
			found.Bad, found.Comparison = commit, comparison
			worse, found.Only = worse.shownBy(comparison).narrowed()
			s.say(commit, "bad", worse.names())
		case worse.ruledOutBy(comparison):
			good = append(good, commit)
			s.say(commit, "good", nil)
		default:
			skipped = append(skipped, commit)
			s.say(commit, "skipped", comparison.Reasons)
		}
	}
}

func (s Search) ends(ctx context.Context, goodRevision, badRevision string) (good, bad build.Commit, err error) {
	if good, err = s.Repository.Resolve(ctx, goodRevision); err != nil {
		return good, bad, err
	}
	if bad, err = s.Repository.Resolve(ctx, badRevision); err != nil {
		return good, bad, err
	}
	return good, bad, s.Repository.CheckAncestor(ctx, good, bad)
}

// next picks a suspect that has not been skipped. Commits that do not build come
// in stretches, so each skip moves the choice twice as far from the middle.
func next(suspects, skipped []build.Commit) (build.Commit, bool) {
	untried := slices.DeleteFunc(slices.Clone(suspects), func(c build.Commit) bool { return slices.Contains(skipped, c) })
	if len(untried) == 0 {
		return build.Commit{}, false
	}
	const mostDoublings = 16
	away := 1<<min(len(suspects)-len(untried), mostDoublings) - 1
	return untried[min(away, len(untried)/2)], true
}

func (s Search) say(c build.Commit, verdict string, why []string) {
	fmt.Fprintln(s.Progress, words.Line(fmt.Sprintf("%-7s %s%s", verdict, c, afterColon(why))))
}

func afterColon(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return ": " + report.FirstFew(items, 3)
}
