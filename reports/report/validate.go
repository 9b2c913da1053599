package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

const (
	// maxNumber keeps sums of squares far from overflow.
	maxNumber = 1e100
	// maxTrials bounds a scenario's trials.
	maxTrials = math.MaxInt32
	// maxCells bounds metrics times rounds, since every metric is given every round.
	maxCells = 16_000_000
)

func (r *Report) validate() error {
	if cells := len(r.Metrics) * r.mostRounds(); cells > maxCells {
		return fmt.Errorf("%d metrics in %d rounds are past the limit of %d for their product", len(r.Metrics), r.mostRounds(), maxCells)
	}
	if err := possible("length", r.Seconds); err != nil {
		return fmt.Errorf("the run %w", err)
	}
	for i, round := range r.Rounds {
		if err := cmp.Or(possible("length", round.Seconds), possible("floor", round.FloorMS...)); err != nil {
			return fmt.Errorf("round %d %w", i+1, err)
		}
	}
	ids := make(map[string]bool, len(r.Scenarios))
	for _, s := range r.Scenarios {
		if s.ID == "" || ids[s.ID] {
			return fmt.Errorf("scenario id %q is empty or used twice", s.ID)
		}
		if err := s.validate(); err != nil {
			return fmt.Errorf("scenario %q %w", s.ID, err)
		}
		ids[s.ID] = true
	}
	names := make(map[string]bool, len(r.Metrics))
	for _, m := range r.Metrics {
		if m.Name == "" || names[m.Name] {
			return fmt.Errorf("metric name %q is empty or used twice", m.Name)
		}
		if err := m.validate(); err != nil {
			return fmt.Errorf("metric %q %w", m.Name, err)
		}
		names[m.Name] = true
	}
	return nil
}

func (s Scenario) validate() error {
	if !slices.Contains([]Status{Passed, Failed, Known, Skipped, Error}, s.Status) {
		return fmt.Errorf("has the unknown status %q", s.Status)
	}
	if s.Passes < 0 || s.Passes > s.Trials || s.Trials > maxTrials {
		return fmt.Errorf("has %d passes in %d trials", s.Passes, s.Trials)
	}
	err := cmp.Or(possible("length", s.Seconds), s.Slowest.validate())
	for _, failure := range s.Failures {
		err = cmp.Or(err, failure.validate())
	}
	return err
}

func (e *Evidence) validate() (err error) {
	if e == nil {
		return nil
	}
	for _, span := range e.Spans {
		err = cmp.Or(err, possible("time", span.StartMS, span.EndMS))
	}
	for _, line := range e.Lines {
		err = cmp.Or(err, possible("time", line.AtMS))
	}
	return err
}

func (m Metric) validate() error {
	if !slices.Contains([]Kind{Timing, Count, Gauge}, m.Kind) {
		return fmt.Errorf("has the unknown kind %q", m.Kind)
	}
	if m.Better != Lower && m.Better != Higher {
		return fmt.Errorf(`has "better": %q, which must be %q or %q`, m.Better, Lower, Higher)
	}
	for _, round := range m.Rounds {
		if err := possible("sample", round...); err != nil {
			return err
		}
	}
	return nil
}

func possible(what string, numbers ...float64) error {
	for _, number := range numbers {
		if math.Abs(number) > maxNumber {
			return fmt.Errorf("has the impossible %s %g", what, number)
		}
	}
	return nil
}

func (r *Report) mostRounds() int {
	rounds := len(r.Rounds)
	for _, m := range r.Metrics {
		rounds = max(rounds, len(m.Rounds))
	}
	return rounds
}

// alignRounds adds the empty rounds that a report written by a script leaves out.
func (r *Report) alignRounds() {
	rounds := r.mostRounds()
	r.Rounds = padded(r.Rounds, rounds)
	for i := range r.Metrics {
		r.Metrics[i].Rounds = padded(r.Metrics[i].Rounds, rounds)
	}
}

func padded[T any](list []T, length int) []T {
	return append(list, make([]T, length-len(list))...)
}
