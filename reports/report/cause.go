package report

import (
	"cmp"
	"slices"
	"strings"
)

// Cause is the scenarios that failed for one reason. The first stands for them
// all: the defect that the others met, or else the worst.
type Cause []Scenario

// Severity is the worst of the scenarios'.
func (c Cause) Severity() Severity {
	return slices.MinFunc(c, func(a, b Scenario) int { return a.Severity.Compare(b.Severity) }).Severity
}

// Causes groups the scenarios that are wanted by why they did not pass, the worst first.
func (r *Report) Causes(wanted func(Scenario) bool) []Cause {
	var causes []Cause
	places, keys := map[causeKey]int{}, newCauseKeys(r)
	for _, s := range r.Scenarios {
		if !wanted(s) {
			continue
		}
		key := keys.of(s)
		if _, seen := places[key]; !seen {
			places[key], causes = len(causes), append(causes, nil)
		}
		causes[places[key]] = append(causes[places[key]], s)
	}
	for _, cause := range causes {
		slices.SortStableFunc(cause, func(a, b Scenario) int {
			return cmp.Or(cmp.Compare(a.precedence(), b.precedence()), a.Severity.Compare(b.Severity))
		})
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return a.Severity().Compare(b.Severity()) })
	return causes
}

// precedence puts a defect before the scenarios that met it, and the referee's rules last.
func (s Scenario) precedence() int {
	switch s.Suite {
	case DefectSuite:
		return 0
	case RefereeSuite:
		return 2
	}
	return 1
}

// causeKey has either a scenario that stands alone, or what several share.
type causeKey struct{ id, shared string }

type causeKeys struct {
	// defects has the cause of each defect, by the headlines of its evidence.
	defects map[string]causeKey
	// crashes has the cause of each trial that ended in a crash.
	crashes map[string]causeKey
}

func newCauseKeys(r *Report) causeKeys {
	keys := causeKeys{defects: map[string]causeKey{}, crashes: map[string]causeKey{}}
	for _, s := range r.Scenarios {
		for _, evidence := range s.Failures {
			if s.Suite == DefectSuite {
				keys.defects[evidence.Headline()] = ownKey(s)
			}
		}
	}
	for _, s := range r.Scenarios {
		for _, evidence := range s.Failures {
			if s.Severity == Crash && s.Suite != RefereeSuite && evidence.Trial != "" {
				keys.crashes[evidence.Trial] = keys.of(s)
			}
		}
	}
	return keys
}

func (k causeKeys) of(s Scenario) causeKey {
	if grounds := s.Grounds(); grounds.OnlyDefect() {
		headline := firstLine(grounds.Defect)
		return cmp.Or(k.defects[headline], causeKey{shared: headline})
	}
	// The referee sees every crash again, and adds nothing if each is a trial's.
	unexplained := func(e Evidence) bool { _, explained := k.crashes[e.Trial]; return !explained }
	if s.Suite == RefereeSuite && s.Severity == Crash && len(s.Failures) > 0 && !slices.ContainsFunc(s.Failures, unexplained) {
		return k.crashes[s.Failures[0].Trial]
	}
	return ownKey(s)
}

func ownKey(s Scenario) causeKey {
	if s.Status == Known || s.Status == Error {
		return causeKey{shared: s.Reason}
	}
	// Each defect has a place of its own to mend.
	if s.Cause != "" && s.Suite != DefectSuite {
		return causeKey{shared: s.Cause}
	}
	return causeKey{id: s.ID}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
