package report

import (
	"fmt"
	"math"
	"slices"
)

// maxSample keeps sums of squares far from overflow.
const maxSample = 1e100

func (r *Report) validate() error {
	ids := make(map[string]bool, len(r.Scenarios))
	for _, s := range r.Scenarios {
		switch {
		case s.ID == "" || ids[s.ID]:
			return fmt.Errorf("scenario id %q is empty or used twice", s.ID)
		case !slices.Contains([]Status{Passed, Failed, Known, Skipped, Error}, s.Status):
			return fmt.Errorf("scenario %q has the unknown status %q", s.ID, s.Status)
		case s.Passes < 0 || s.Passes > s.Trials:
			return fmt.Errorf("scenario %q has %d passes in %d trials", s.ID, s.Passes, s.Trials)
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

func (m Metric) validate() error {
	if !slices.Contains([]Kind{Timing, Count, Gauge}, m.Kind) {
		return fmt.Errorf("has the unknown kind %q", m.Kind)
	}
	if m.Better != Lower && m.Better != Higher {
		return fmt.Errorf(`has "better": %q, which must be %q or %q`, m.Better, Lower, Higher)
	}
	for _, round := range m.Rounds {
		if i := slices.IndexFunc(round, func(v float64) bool { return math.Abs(v) > maxSample }); i >= 0 {
			return fmt.Errorf("has the impossible sample %g", round[i])
		}
	}
	return nil
}

// alignRounds adds the empty rounds that a report written by a script leaves out.
func (r *Report) alignRounds() {
	rounds := len(r.Rounds)
	for _, m := range r.Metrics {
		rounds = max(rounds, len(m.Rounds))
	}
	r.Rounds = padded(r.Rounds, rounds)
	for i := range r.Metrics {
		r.Metrics[i].Rounds = padded(r.Metrics[i].Rounds, rounds)
	}
}

func padded[T any](list []T, length int) []T {
	return append(list, make([]T, length-len(list))...)
}
