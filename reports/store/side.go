package store

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"meshbench/reports/report"
)

// mostPooled is how many of a build's runs a side takes, newest first. More
// would cost memory and add nothing, since runs differ by more than rounds do.
const mostPooled = 20

// Side is one side of a comparison: a run, or the runs of one build on one rig.
type Side struct {
	Report *report.Report
	// Parts are the runs that went into Report, oldest first, and Paths say where they are.
	Parts []*report.Report
	Paths []string
	// Notes say what was pooled and what was left out.
	Notes []string
}

// Side resolves ref as Find does, and pools the runs on the rig that was used last.
func (s Store) Side(ref string) (*Side, error) { return s.SideOn(ref, report.Setup{}) }

// SideOn is Side, but prefers the runs on the given rig.
func (s Store) SideOn(ref string, setup report.Setup) (*Side, error) {
	found, err := s.find(ref)
	if err != nil {
		return nil, err
	}
	if len(found.on(setup)) == 0 {
		setup = found.runs[0].Setup
	}
	return found.side(ref, setup)
}

// Sides resolves both sides of a comparison. Where a build has run on several
// rigs, it takes one that the sides share. No run is pooled into a side while it
// stands alone on the other.
func (s Store) Sides(baseRef, newRef string) (base, next *Side, err error) {
	from, err := s.find(baseRef)
	if err != nil {
		return nil, nil, err
	}
	to, err := s.find(newRef)
	if err != nil {
		return nil, nil, err
	}
	from.exclude(to)
	to.exclude(from)

	baseSetup, newSetup := from.runs[0].Setup, to.runs[0].Setup
	if i := slices.IndexFunc(to.runs, func(r Run) bool { return len(from.on(r.Setup)) > 0 }); i >= 0 {
		baseSetup, newSetup = to.runs[i].Setup, to.runs[i].Setup
	}
	if base, err = from.side(baseRef, baseSetup); err != nil {
		return nil, nil, err
	}
	next, err = to.side(newRef, newSetup)
	return base, next, err
}

func (m *match) exclude(other match) {
	if len(m.runs) > 1 && len(other.runs) == 1 {
		m.runs = keep(m.runs, func(r Run) bool { return !samePath(r.Path, other.runs[0].Path) })
	}
}

func samePath(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (m *match) on(setup report.Setup) []Run {
	return keep(m.runs, func(r Run) bool { return r.Setup == setup })
}

func (m *match) side(ref string, setup report.Setup) (*Side, error) {
	if m.report != nil {
		return &Side{Report: m.report, Parts: []*report.Report{m.report}, Paths: []string{m.runs[0].Path}}, nil
	}
	side := &Side{}
	leftOut := func(count int, why string) {
		if count > 0 {
			side.Notes = append(side.Notes, fmt.Sprintf("%s: left out %d run(s) %s", ref, count, why))
		}
	}
	leftOut(len(m.unreadable), "that could not be read; `meshbench runs list` names them")
	runs := m.on(setup)
	leftOut(len(m.runs)-len(runs), "on rigs other than "+setup.String())
	runs = withoutCopies(runs)
	sharded := slices.ContainsFunc(runs, func(r Run) bool { return r.Shard != "" })
	if !sharded && len(runs) > mostPooled {
		leftOut(len(runs)-mostPooled, fmt.Sprintf("older than the last %d", mostPooled))
		runs = runs[:mostPooled]
	}

	reports := make([]*report.Report, len(runs))
	for i, run := range runs {
		var err error
		if reports[i], err = read(run.Path); err != nil {
			return nil, err
		}
	}
	judged := judgedWithVerdict(reports)
	for i, r := range slices.Backward(reports) {
		if !superseded(r, judged) {
			side.Parts, side.Paths = append(side.Parts, r), append(side.Paths, runs[i].Path)
		}
	}
	leftOut(len(runs)-len(side.Parts), "with no verdict, whose scenarios the others judged")
	if len(side.Parts) > 1 {
		side.Notes = slices.Insert(side.Notes, 0, fmt.Sprintf("%s: pooled the rounds of %d runs", ref, len(side.Parts)))
	}
	var err error
	side.Report, err = m.join(side.Parts)
	return side, err
}

// join makes one report. Shards alone stand for a build only if all are there.
func (m *match) join(parts []*report.Report) (*report.Report, error) {
	switch {
	case m.wholeBuild && !slices.ContainsFunc(parts, func(r *report.Report) bool { return r.Selection.Shard == "" }):
		return report.Merge(parts)
	case len(parts) == 1:
		return parts[0], nil
	}
	return report.Pool(parts), nil
}

// withoutCopies drops the runs that are copies of another, or were merged into another.
func withoutCopies(runs []Run) []Run {
	merged := map[string]bool{}
	for _, run := range runs {
		if ids := strings.Split(run.RunID, report.RunIDSeparator); len(ids) > 1 {
			for _, id := range ids {
				merged[id] = true
			}
		}
	}
	seen := map[[2]string]bool{}
	return keep(runs, func(r Run) bool {
		key := [2]string{r.RunID, r.Shard}
		copied := seen[key] || merged[r.RunID]
		seen[key] = true
		return r.RunID == "" || !copied
	})
}

// judgedWithVerdict returns the scenarios that were judged in a run that has a verdict.
func judgedWithVerdict(reports []*report.Report) map[string]bool {
	judged := map[string]bool{}
	for _, r := range reports {
		if r.Verdict().Outcome == report.NoVerdict {
			continue
		}
		for _, s := range r.Scenarios {
			if s.Status.Judged() {
				judged[s.ID] = true
			}
		}
	}
	return judged
}

// superseded reports whether r has no verdict and was made good by other runs.
// Without this, one Ctrl-C would void every later comparison of that build.
func superseded(r *report.Report, judged map[string]bool) bool {
	return len(judged) > 0 && r.Verdict().Outcome == report.NoVerdict &&
		!slices.ContainsFunc(r.Scenarios, func(s report.Scenario) bool { return s.Status != report.Skipped && !judged[s.ID] })
}
