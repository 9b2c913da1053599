package report

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// BudgetSuite holds one result for each of a run's budgets.
const BudgetSuite = "budget"

// NotSelected is the reason of a budget that was skipped because the run has none of its scenarios.
const NotSelected = "its scenarios are not in this run"

// Budget is a limit on a statistic of each metric that a glob matches.
type Budget struct {
	// ID is that of its result.
	ID     string `json:"id"`
	Metric string `json:"metric"`
	// Statistic is min, p50, mean, p95, p99 or max.
	Statistic string `json:"statistic"`
	// AtLeast is set if Limit is a lower bound.
	AtLeast bool    `json:"at_least,omitempty"`
	Limit   float64 `json:"limit"`
	// Unit is the limit's. If it is empty, the limit is in the metric's own.
	Unit string `json:"unit,omitempty"`

	// The budget applies to a run that has one of Scenarios, or to any if Always is set.
	Scenarios []string `json:"scenarios,omitempty"`
	Always    bool     `json:"always,omitempty"`
	// Needs is what the rig lacks to measure it.
	Needs string `json:"needs,omitempty"`
	// Unconfirmed is set if only the run can tell whether there is such a metric.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
}

// LimitIn gives the limit in a metric's unit. A time other than zero must say its own.
func (b Budget) LimitIn(unit string) (float64, error) {
	isTime := unit == Milliseconds || unit == Microseconds
	switch {
	case b.Unit == Milliseconds && unit == Microseconds:
		return 1000 * b.Limit, nil
	case b.Unit == unit, b.Unit == "" && (!isTime || b.Limit == 0):
		return b.Limit, nil
	case isTime:
		return 0, errors.New("is a time, so its limit needs a unit such as ms or s")
	}
	return 0, fmt.Errorf("is in %s, so its limit cannot be in %s", unit, b.Unit)
}

// JudgeBudgets replaces the budgets' results with those that the report's samples give.
func (r *Report) JudgeBudgets() {
	r.Scenarios = slices.DeleteFunc(r.Scenarios, func(s Scenario) bool { return s.Suite == BudgetSuite })
	for _, b := range r.Budgets {
		r.Scenarios = append(r.Scenarios, r.judge(b))
	}
}

// figure is a statistic of one metric, beside its limit.
type figure struct {
	metric       Metric
	value, limit float64
}

func (r *Report) judge(b Budget) Scenario {
	result := Scenario{ID: b.ID, Suite: BudgetSuite, Title: b.title(), Severity: Function, Status: Skipped}
	metrics, covered := r.under(b)
	if len(covered) == 0 && !b.Always {
		result.Reason = NotSelected
		return result
	}
	if len(metrics) == 0 {
		result.Reason = b.whyUnmeasured(covered)
		return result
	}
	var figures []figure
	for _, m := range metrics {
		limit, err := b.LimitIn(m.Unit)
		if err != nil {
			result.Reason = fmt.Sprintf("%s %v", m.Name, err)
			return result
		}
		figures = append(figures, figure{m, m.Summary().statistic(b.Statistic), limit})
	}
	slices.SortStableFunc(figures, func(x, y figure) int { return cmp.Compare(b.margin(x), b.margin(y)) })

	var broken []string
	for _, f := range figures {
		if b.margin(f) < 0 {
			broken = append(broken, fmt.Sprintf("%s (%s)", f.metric.Name, f))
		}
	}
	worst := figures[0]
	result.Status, result.Trials, result.Passes = Passed, len(figures), len(figures)-len(broken)
	result.Reason = fmt.Sprintf("the %s of %s is %s, and the budget is %s %s",
		b.Statistic, worst.metric.Name, worst, b.bound(), amount(worst.limit, -1, worst.metric.Unit))
	if len(broken) > 0 {
		result.Status = Failed
	}
	if len(broken) > 1 {
		result.Reason += "; " + Listing("more past it", broken[1:])
	}
	if absent := unmeasured(covered, metrics); len(absent) > 0 {
		result.Reason += "; " + Listing("not measured", absent)
	}
	return result
}

// under returns the metrics with samples, and the scenarios, that a budget applies to.
func (r *Report) under(b Budget) (metrics []Metric, covered []Scenario) {
	for _, m := range r.Metrics {
		if Matches(b.Metric, m.Name) && len(m.Measured()) > 0 {
			metrics = append(metrics, m)
		}
	}
	for _, s := range r.Scenarios {
		if slices.Contains(b.Scenarios, s.ID) {
			covered = append(covered, s)
		}
	}
	return metrics, covered
}

// unmeasured names the scenarios that have none of the metrics. One of the whole run stands for all.
func unmeasured(scenarios []Scenario, metrics []Metric) (ids []string) {
	ofScenarios := slices.ContainsFunc(metrics, func(m Metric) bool { return m.Scenario != "" })
	for _, s := range scenarios {
		if ofScenarios && !slices.ContainsFunc(metrics, func(m Metric) bool { return m.Scenario == s.ID }) {
			ids = append(ids, s.ID)
		}
	}
	return ids
}

func notPassed(s Scenario) bool { return s.Status != Passed }

func (b Budget) whyUnmeasured(covered []Scenario) string {
	if b.Needs != "" {
		return "needs " + b.Needs
	}
	if i := slices.IndexFunc(covered, notPassed); i >= 0 {
		return fmt.Sprintf("the outcome of %s is %s", covered[i].ID, covered[i].Status)
	}
	return "the run has no metric " + b.Metric
}

// BudgetsWithoutMetric returns the budgets that a whole run has shown to name no metric.
func (r *Report) BudgetsWithoutMetric() []Budget {
	return slices.DeleteFunc(slices.Clone(r.Budgets), func(b Budget) bool {
		metrics, covered := r.under(b)
		hadItsChance := r.Complete && b.Needs == "" && !slices.ContainsFunc(covered, notPassed) && (len(covered) > 0 || b.Always && len(r.Metrics) > 0)
		return !b.Unconfirmed || len(metrics) > 0 || !hadItsChance
	})
}

// unmeasuredBudgets are doubts, as a budget that was not held to anything has not been kept.
func (r *Report) unmeasuredBudgets() (doubts []string) {
	for _, s := range r.Scenarios {
		if s.Suite == BudgetSuite && s.Status == Skipped && s.Reason != NotSelected {
			doubts = append(doubts, fmt.Sprintf("%s was not measured: %s", s.ID, s.Reason))
		}
	}
	return doubts
}

func (s Summary) statistic(name string) float64 {
	return map[string]float64{"min": s.Min, "p50": s.P50, "mean": s.Mean, "p95": s.P95, "p99": s.P99, "max": s.Max}[name]
}

// margin is how far a figure is inside its limit.
func (b Budget) margin(f figure) float64 {
	const rounding = 1e-12 // what a mean or a quantile of equal samples can be off by
	margin := f.limit - f.value
	if b.AtLeast {
		margin = -margin
	}
	return margin + rounding*math.Abs(f.limit)
}

func (b Budget) bound() string {
	if b.AtLeast {
		return "at least"
	}
	return "at most"
}

func (b Budget) title() string {
	return fmt.Sprintf("keeps the %s of %s %s %s", b.Statistic, b.Metric, b.bound(), amount(b.Limit, -1, b.Unit))
}

// String gives a figure three digits, and more if it takes more to tell it from its limit.
func (f figure) String() string {
	decimals := 0
	for ; decimals < 9; decimals++ {
		scale := math.Pow10(decimals)
		rounded := math.Round(f.value*scale) / scale
		if rounded == f.value || math.Abs(rounded*scale) >= 100 && cmp.Compare(rounded, f.limit) == cmp.Compare(f.value, f.limit) {
			break
		}
	}
	return amount(f.value, decimals, f.metric.Unit)
}

func amount(value float64, decimals int, unit string) string {
	return strings.TrimSpace(strconv.FormatFloat(value, 'f', decimals, 64) + " " + unit)
}

// joinBudgets adds a later run's budgets. One of the same id takes the later limit, and applies wherever either did.
func joinBudgets(earlier, later []Budget) []Budget {
	joined := slices.Clone(earlier)
	for _, b := range later {
		i := slices.IndexFunc(joined, func(other Budget) bool { return other.ID == b.ID })
		if i < 0 {
			joined = append(joined, b)
			continue
		}
		b.Scenarios, b.Always = union(joined[i].Scenarios, b.Scenarios), b.Always || joined[i].Always
		joined[i] = b
	}
	return joined
}

// checkSameLimits keeps a merge from holding one part to another's limit.
func checkSameLimits(parts []*Report) error {
	titles := map[string]string{}
	for _, part := range parts {
		for _, b := range part.Budgets {
			if earlier, seen := titles[b.ID]; seen && earlier != b.title() {
				return fmt.Errorf("cannot merge different budgets: %s %s in one run, and %s in another", b.ID, earlier, b.title())
			}
			titles[b.ID] = b.title()
		}
	}
	return nil
}
