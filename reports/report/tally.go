package report

import "slices"

// Tally counts scenarios by outcome.
type Tally struct {
	// Suite is empty in the tally of a whole run.
	Suite   string `json:"suite,omitempty"`
	Passed  int    `json:"passed"`
	Failed  int    `json:"failed"`
	Known   int    `json:"known"`
	Skipped int    `json:"skipped"`
	Errors  int    `json:"errors"`
}

// Judged counts the scenarios that say something about the firmware.
func (t Tally) Judged() int { return t.Passed + t.Failed + t.Known }

// Total counts all scenarios.
func (t Tally) Total() int { return t.Judged() + t.Skipped + t.Errors }

func (t *Tally) add(status Status) {
	switch status {
	case Passed:
		t.Passed++
	case Failed:
		t.Failed++
	case Known:
		t.Known++
	case Skipped:
		t.Skipped++
	case Error:
		t.Errors++
	}
}

// Tally counts the scenarios of the whole run.
func (r *Report) Tally() Tally {
	var tally Tally
	for _, s := range r.Scenarios {
		tally.add(s.Status)
	}
	return tally
}

// SuiteTallies counts the scenarios of each suite, in the report's order.
func (r *Report) SuiteTallies() []Tally {
	var tallies []Tally
	for _, s := range r.Scenarios {
		i := slices.IndexFunc(tallies, func(t Tally) bool { return t.Suite == s.Suite })
		if i < 0 {
			i = len(tallies)
			tallies = append(tallies, Tally{Suite: s.Suite})
		}
		tallies[i].add(s.Status)
	}
	return tallies
}
