package journal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"meshbench/reports/report"
)

// maxFailures is how many failed trials of a scenario keep their evidence.
const maxFailures = 3

// ledger is the state of a run after some entries.
type ledger struct {
	header   Header
	opened   bool
	identity *Identity
	rounds   []*round
	findings []report.Scenario
	faults   []string
	notes    []string
	degraded []report.Degraded
	seconds  float64
	closed   Closed

	observations report.Observations
	coverage     report.Coverage
}

type round struct {
	began   Began
	results map[string]*Result
	ended   *Ended
}

// accepts reports whether an entry that was read can follow those before it.
func (l *ledger) accepts(e Entry) bool {
	switch {
	case e.Header != nil || !l.opened:
		return e.Header != nil && !l.opened
	case e.Began != nil:
		return e.Began.Round >= max(0, len(l.rounds)-1) && e.Began.Round <= len(l.rounds)
	case e.Result != nil || e.Ended != nil:
		return len(l.rounds) > 0
	}
	return true
}

func (l *ledger) apply(e Entry) {
	switch {
	case e.Header != nil:
		l.header, l.opened = *e.Header, true
	case e.Identity != nil:
		l.identity = e.Identity
	case e.Began != nil:
		l.begin(*e.Began)
	case e.Result != nil:
		l.rounds[len(l.rounds)-1].results[e.Result.Scenario] = e.Result
		l.observations = l.observations.With(e.Result.Observations)
	case e.Ended != nil:
		l.rounds[len(l.rounds)-1].ended = e.Ended
		if e.Ended.Coverage != nil {
			l.coverage = e.Ended.Coverage
		}
	case e.Finding != nil:
		l.addFinding(*e.Finding)
	case e.Fault != "":
		l.faults = appendNew(l.faults, e.Fault)
	case e.Note != "":
		l.notes = appendNew(l.notes, e.Note)
	case e.Degraded != nil:
		l.degraded = appendNew(l.degraded, *e.Degraded)
	case e.Closed != nil:
		l.closed, l.seconds = *e.Closed, l.seconds+e.Closed.Seconds
	case e.Resumed && !l.closed.Complete:
		for _, fault := range l.faults {
			l.notes = appendNew(l.notes, "The run was resumed after a rig fault: "+fault)
		}
		l.faults, l.closed = nil, Closed{}
	}
}

func (l *ledger) begin(began Began) {
	if began.Round == len(l.rounds) {
		l.rounds = append(l.rounds, &round{results: map[string]*Result{}})
	}
	open := l.rounds[began.Round]
	open.began = began
	maps.DeleteFunc(open.results, func(_ string, r *Result) bool { return !r.outlivesRound() })
}

// addFinding lets no failure be replaced by a better outcome: a resumed run's referee
// sees only as much of the earlier recording as is left.
func (l *ledger) addFinding(finding report.Scenario) {
	switch i := slices.IndexFunc(l.findings, func(s report.Scenario) bool { return s.ID == finding.ID }); {
	case i < 0:
		l.findings = append(l.findings, finding)
	case finding.Status == report.Failed || l.findings[i].Status != report.Failed:
		l.findings[i] = finding
	}
}

func (l *ledger) report() *report.Report {
	r := l.header.Planned
	if l.identity != nil {
		r.Build, r.Rig = l.identity.Build, l.identity.Rig
	}
	r.Complete, r.Interrupted, r.Seconds = l.closed.Complete, l.closed.Interrupted, l.seconds
	r.Faults, r.Notes, r.Degraded = slices.Clone(l.faults), slices.Clone(l.notes), slices.Clone(l.degraded)
	r.Scenarios, r.Rounds = slices.Clone(r.Scenarios), make([]report.Round, len(l.rounds))

	r.Observations, r.Coverage = maps.Clone(l.observations), l.coverage

	metrics := metricTable{rounds: len(l.rounds), index: map[string]int{}}
	for i := range r.Scenarios {
		s := &r.Scenarios[i]
		for n, round := range l.rounds {
			if result := round.results[s.ID]; result != nil {
				tally(s, result, n)
				metrics.add(s.ID, n, result.Series)
				r.Rounds[n].FloorMS = append(r.Rounds[n].FloorMS, result.FloorMS...)
			}
		}
		if s.Status == "" {
			s.Status, s.Reason = l.unreached()
		}
		if crash := l.decisiveCrash(*s); crash != nil {
			s.Severity, s.Meaning, s.Cause = report.Crash, crash.Meaning, crash.Place
		}
	}
	for n, round := range l.rounds {
		r.Rounds[n].Started, r.Rounds[n].Pair = round.began.At, round.began.Pair
		if round.ended != nil {
			r.Rounds[n].Seconds = round.ended.Seconds
			r.SimulatedSeconds += round.ended.SimulatedSeconds
			metrics.add("", n, round.ended.Series)
		}
	}
	r.Scenarios, r.Metrics = append(r.Scenarios, l.findings...), metrics.list
	r.JudgeBudgets()
	return &r
}

// decisiveCrash returns the crash that gave a scenario its outcome, if one did.
func (l *ledger) decisiveCrash(s report.Scenario) *Crash {
	for _, round := range l.rounds {
		if result := round.results[s.ID]; result != nil && result.Status == s.Status {
			return result.Crash
		}
	}
	return nil
}

// unreached is the outcome of a scenario that has none of its own.
func (l *ledger) unreached() (report.Status, string) {
	if len(l.faults) > 0 {
		return report.Error, report.LostToFault
	}
	return report.Skipped, report.NotRun + cmp.Or(l.closed.GaveUp, "the run ended before it had an outcome")
}

func tally(s *report.Scenario, result *Result, round int) {
	s.Passes += result.Passes
	s.Trials += result.Passes
	s.Seconds += result.Seconds
	s.Behaviour = cmp.Or(s.Behaviour, result.Behaviour)
	if s.Profile == nil {
		s.Profile = result.Profile
	}
	if result.Status == "" {
		return
	}
	if result.Own.Judged() {
		s.Plays = append(s.Plays, report.Play{Round: round, Status: result.Own, Met: result.Met})
	}
	if result.Status == report.Failed || result.Status == report.Known {
		s.Trials++
	}

	status, reason := result.Status, result.Reason
	if s.Status != "" && (s.Status == report.Skipped) != (status == report.Skipped) && status != report.Failed {
		// The rig had something in one round and lost it in another.
		if s.Status == report.Skipped {
			reason = s.Reason
		}
		status, reason = report.Error, fmt.Sprintf("it ran in some rounds only: %s", reason)
	}
	if status.Outranks(s.Status) {
		s.Status, s.Reason = status, reason
		// The evidence for the outcome comes first.
		s.Failures = append(inRound(result.Failure, round), s.Failures...)
	} else {
		s.Failures = append(s.Failures, inRound(result.Failure, round)...)
	}
	s.Failures = s.Failures[:min(len(s.Failures), maxFailures)]
	for _, slowest := range inRound(result.Slowest, round) {
		if s.Slowest == nil || slowest.Took() > s.Slowest.Took() {
			s.Slowest = &slowest
		}
	}
}

// hasSlower reports whether the result's slowest trial can never be the report's. Only a round that has ended is sure to count.
func (l *ledger) hasSlower(result *Result) bool {
	for _, round := range l.rounds {
		earlier := round.results[result.Scenario]
		if round.ended != nil && earlier != nil && earlier.Slowest != nil && result.Slowest != nil && earlier.Slowest.Took() >= result.Slowest.Took() {
			return true
		}
	}
	return false
}

func inRound(evidence *report.Evidence, round int) []report.Evidence {
	if evidence == nil {
		return nil
	}
	placed := *evidence
	placed.Round = round
	return []report.Evidence{placed}
}

// metricTable gathers series into metrics, in the order first seen.
type metricTable struct {
	rounds int
	index  map[string]int
	list   []report.Metric
}

func (t *metricTable) add(scenario string, round int, series []Series) {
	for _, s := range series {
		i, ok := t.index[s.Name]
		if !ok {
			i, t.index[s.Name] = len(t.list), len(t.list)
			t.list = append(t.list, report.Metric{
				Name: s.Name, Scenario: scenario, Role: s.Role, Unit: s.Unit, Kind: s.Kind, Better: s.Better, Rounds: make([][]float64, t.rounds),
			})
		}
		t.list[i].Rounds[round] = append(t.list[i].Rounds[round], s.Samples...)
	}
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
