package cases

import (
	"slices"
	"time"

	"meshbench/suites/cases/pyre"
)

// score is which of a case's signals were found, by the Python runner's names.
type score struct {
	MatchedAny []string `json:"matched_expect"`
	MatchedAll []string `json:"matched_expect_all"`
	MissingAll []string `json:"missing_expect_all"`
	Forbidden  []string `json:"matched_forbidden"`

	missingAny bool
	// metAt is when the last signal that a pass needs was read.
	metAt time.Duration
}

func newScore() score {
	return score{MatchedAny: []string{}, MatchedAll: []string{}, MissingAll: []string{}, Forbidden: []string{}}
}

func (s score) met() bool { return len(s.MissingAll) == 0 && !s.missingAny }

// objection is why the case fails, or "".
func (s score) objection() string {
	switch {
	case len(s.Forbidden) > 0:
		return "forbidden signal matched: " + s.Forbidden[0]
	case len(s.MissingAll) > 0:
		return "required signal missing: " + s.MissingAll[0]
	case s.missingAny:
		return "no expected signal matched"
	}
	return ""
}

// page is lines as one text, which a pattern may match across.
type page struct {
	lines []line
	text  []rune
	// ends holds where each line ends, after its line feed.
	ends []int
	err  error
}

func newPage(lines []line) *page {
	p := &page{lines: lines, ends: make([]int, len(lines))}
	for i, l := range lines {
		for _, r := range l.text {
			p.text = append(p.text, r)
		}
		p.text = append(p.text, '\n')
		p.ends[i] = len(p.text)
	}
	return p
}

// search sorts patterns by whether they occur, and tells when each was read.
func (p *page) search(patterns []pyre.Pattern) (found, missing []string, times []time.Duration) {
	found, missing = []string{}, []string{}
	for _, pattern := range patterns {
		end, err := pattern.Find(p.text)
		if err != nil {
			p.err = err
		}
		if end < 0 || len(p.lines) == 0 {
			missing = append(missing, pattern.Source)
			continue
		}
		i, _ := slices.BinarySearch(p.ends, end)
		found, times = append(found, pattern.Source), append(times, p.lines[i].at)
	}
	return found, missing, times
}

func (c *Case) score(lines []line) (score, error) {
	var s score
	var anyAt, allAt []time.Duration
	p := newPage(lines)
	s.MatchedAny, _, anyAt = p.search(c.expectAny)
	s.MatchedAll, s.MissingAll, allAt = p.search(c.expectAll)
	s.Forbidden, _, _ = p.search(c.mustNot)
	s.missingAny = len(c.expectAny) > 0 && len(anyAt) == 0
	if len(anyAt) > 0 {
		allAt = append(allAt, slices.Min(anyAt))
	}
	s.metAt = slices.Max(append(allAt, 0))
	return s, p.err
}
