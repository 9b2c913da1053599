package outline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// Run outlines one run.
func Run(r *report.Report, detail Detail) Document {
	doc := Document{Header: RunHeader(r), Detail: detail}
	if detail == Full {
		doc.Sections = Filled(Failures(r), ReleaseDefects(r), Notes(r), suites(r), passRates(r), Budgets(r), Skips(r), KnownFailures(r))
		return doc
	}
	// The failures may take so many lines, and leave room for the latencies if they take few.
	const failureLines, fewLines = 64, 30
	defects := ReleaseDefects(r)
	failures := Failures(r).abridged(max(fewLines, failureLines-len(defects.Problems)))
	// A release's defects fail as their sentences say, so a message for each would add little.
	defects = defects.abridged(min(failureLines-failures.height(), len(defects.Problems)+1+commandLines))
	doc.Facts = append(doc.Facts, knownFacts(Fact{"Judged", judgedBySuite(r)})...)
	doc.Sections = Filled(failures, defects, Notes(r), Skips(r))
	if failures.height()+defects.height() <= fewLines {
		doc.Sections = append(doc.Sections, Filled(passRates(r), Budgets(r))...)
	}
	if !failures.Empty() || !defects.Empty() {
		doc.Footer = "For every failure's commands and evidence, open report.html, or give --evidence to `meshbench report`."
	}
	return doc
}

func judgedBySuite(r *report.Report) string {
	var parts []string
	for _, tally := range r.SuiteTallies() {
		parts = append(parts, fmt.Sprintf("%s %d/%d", tally.Suite, tally.Judged(), tally.Total()))
	}
	return strings.Join(parts, ", ")
}

// RunHeader gives a run's verdict.
func RunHeader(r *report.Report) Header {
	verdict, tally := r.Verdict(), r.Tally()
	outcome := OutcomeCell(verdict.Outcome)
	header := Header{
		Opening: opening(r.Build),
		Title:   words.Capital(outcome.Text),
		Tone:    outcome.Tone,
		Summary: fmt.Sprintf("%d of %s judged: %s.", tally.Judged(), words.Count(tally.Total(), "scenario"), Breakdown(tally)),
		Reasons: slices.Concat(r.Doubts(), releaseAdvice(r)),
		Facts: knownFacts(
			Fact{"Build", describeBuild(r.Build)},
			Fact{"Source", describeSource(r.Build.Source)},
			Fact{"Rig", describeRig(r.Rig)},
			Fact{"Run", describeRun(r)},
			Fact{"Coverage", DescribeCoverage(r.Coverage)},
		),
	}
	if floor := r.Floor().Trip; floor > 0 && !r.Rig.Simulated() {
		header.Facts = append(header.Facts, Fact{"Noise floor", words.Millis(floor)})
	}
	return header
}

func describeRun(r *report.Report) string {
	parts := []string{words.Count(len(r.Rounds), "round"), fmt.Sprintf("seed %d", r.Seed)}
	if r.Selection.Shard != "" {
		parts = append(parts, "shard "+r.Selection.Shard)
	}
	if r.Seconds > 0 {
		parts = append(parts, words.Millis(1000*r.Seconds))
	}
	if r.SimulatedSeconds > 0 {
		parts = append(parts, words.Millis(1000*r.SimulatedSeconds)+" simulated")
	}
	if !r.Started.IsZero() {
		parts = append(parts, words.Time(r.Started))
	}
	return strings.Join(parts, ", ")
}

// OutcomeCell spells a run's outcome.
func OutcomeCell(outcome report.Outcome) Cell {
	switch outcome {
	case report.RunPassed:
		return Cell{"passed", Good}
	case report.RunFailed:
		return Cell{"failed", Bad}
	}
	return Cell{"no verdict", Doubt}
}

// StatusCell spells a scenario's status.
func StatusCell(status report.Status) Cell {
	tones := map[report.Status]Tone{report.Passed: Good, report.Failed: Bad, report.Known: Doubt, report.Error: Doubt}
	return Cell{string(status), tones[status]}
}

// Share is the number of scenarios that have one status.
type Share struct {
	Cell
	Count int
}

// Shares splits a tally by status.
func Shares(t report.Tally) []Share {
	return []Share{
		{StatusCell(report.Passed), t.Passed}, {StatusCell(report.Failed), t.Failed}, {StatusCell(report.Known), t.Known},
		{StatusCell(report.Skipped), t.Skipped}, {StatusCell(report.Error), t.Errors},
	}
}

// Breakdown lists a tally's statuses, as in "12 passed, 1 failed".
func Breakdown(t report.Tally) string {
	var parts []string
	for _, share := range Shares(t) {
		if share.Count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", share.Count, share.Text))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "none was run")
}

// Notes lists a run's caveats. Its faults are among the verdict's reasons.
func Notes(r *report.Report) Section {
	items := modelScores(r)
	var passed []string
	for _, note := range r.Notes {
		if id, is := strings.CutSuffix(note, report.ListedButPassed); is {
			passed = append(passed, id)
		} else {
			items = append(items, note)
		}
	}
	const mostApart = 3
	if len(passed) > mostApart {
		items, passed = append(items, "These are listed as known issues, but passed: "+strings.Join(passed, ", ")+"."), nil
	}
	for _, id := range passed {
		items = append(items, id+report.ListedButPassed)
	}
	for _, d := range r.Degraded {
		items = append(items, fmt.Sprintf("%s was degraded: %s", d.Service, d.Cause))
	}
	return Section{Title: "Notes", Items: items}
}

func suites(r *report.Report) Section {
	table := Table{Columns: slices.Concat(texts("Suite"), numbers("Judged", "Passed", "Failed", "Known", "Skipped", "Error"))}
	for _, tally := range r.SuiteTallies() {
		row := []Cell{plain(tally.Suite), plain(fmt.Sprintf("%d/%d", tally.Judged(), tally.Total()))}
		for _, share := range Shares(tally) {
			cell := plain(words.Absent)
			if share.Count > 0 {
				cell = Cell{strconv.Itoa(share.Count), share.Tone}
			}
			row = append(row, cell)
		}
		table.add(row...)
	}
	return Section{Title: "Suites", Table: table}
}

// EndToEnd returns the timings that have samples and are no stage of another, by scenario.
func EndToEnd(r *report.Report) map[string][]report.Metric {
	timings, index := map[string][]report.Metric{}, r.Index()
	for _, m := range r.Metrics {
		if m.Kind == report.Timing && index[m.Name] != nil && !index.IsStage(m) {
			timings[m.Scenario] = append(timings[m.Scenario], m)
		}
	}
	return timings
}

// ShortName is a metric's name, or for a total that of what it times.
func ShortName(metric string) string { return strings.TrimSuffix(metric, "/"+report.Total) }

// passRates has a row for each timing, and for each scenario that passed only some
// of its trials. The others are counted, which keeps it short in a run of hundreds.
func passRates(r *report.Report) Section {
	table := Table{Columns: slices.Concat(texts("Scenario", "Status"), numbers("Pass rate", "p50", "p95", "p99"))}
	timings, untimed := EndToEnd(r), 0
	for _, s := range r.Scenarios {
		status, rate := StatusCell(s.Status), plain(words.PassRate(s.Passes, s.Trials))
		for _, m := range timings[s.ID] {
			table.add(append([]Cell{plain(ShortName(m.Name)), status, rate}, Percentiles(m)...)...)
		}
		switch absent := plain(words.Absent); {
		case len(timings[s.ID]) > 0, s.Suite == report.BudgetSuite:
		case s.Status == report.Passed:
			untimed++
		case s.Passes > 0:
			table.add(plain(s.ID), status, rate, absent, absent, absent)
		}
		delete(timings, s.ID)
	}
	for _, scenario := range slices.Sorted(maps.Keys(timings)) {
		for _, m := range timings[scenario] {
			table.add(append([]Cell{plain(ShortName(m.Name)), {}, {}}, Percentiles(m)...)...)
		}
	}
	section := Section{Title: "Pass rates and latency", Table: table}
	if untimed > 0 {
		section.Hint = fmt.Sprintf("Not listed: %s that passed every trial.", words.Count(untimed, "untimed scenario"))
	}
	return section
}

// Percentiles spells a metric's p50, p95 and p99.
func Percentiles(m report.Metric) []Cell {
	s := m.Summary()
	return []Cell{plain(words.Quantity(s.P50, m.Unit)), plain(words.Quantity(s.P95, m.Unit)), plain(words.Quantity(s.P99, m.Unit))}
}

// Skips lists the skipped scenarios under each reason.
func Skips(r *report.Report) Section {
	var reasons []string
	ids := map[string][]string{}
	for _, s := range r.Scenarios {
		if s.Status != report.Skipped {
			continue
		}
		if ids[s.Reason] == nil {
			reasons = append(reasons, s.Reason)
		}
		ids[s.Reason] = append(ids[s.Reason], s.ID)
	}
	section := Section{Title: "Skipped"}
	for _, reason := range reasons {
		section.Items = append(section.Items, fmt.Sprintf("%s (%s)", cmp.Or(reason, "no reason given"), report.Listing("skipped", ids[reason])))
	}
	return section
}
