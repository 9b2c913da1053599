package outline

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"meshbench/reports/history"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// History outlines a history.
func History(h *history.History) Document {
	sections := []Section{PassedOver(h)}
	for _, track := range h.Tracks {
		for _, section := range []Section{marks(track), Flaky(track), Builds(track), trends(track)} {
			if len(h.Tracks) > 1 {
				section.Title += " on " + track.Setup.String()
			}
			sections = append(sections, section)
		}
	}
	return Document{Header: HistoryHeader(h), Sections: Filled(sections...)}
}

// HistoryHeader says whether anything moved for the worse.
func HistoryHeader(h *history.History) Header {
	var builds []report.Build
	var rigs []Fact
	runs, busy, moves := 0, 0, map[bool]int{}
	for _, track := range h.Tracks {
		for _, build := range track.Builds {
			builds, runs = append(builds, build.Build), runs+build.Runs
			if build.BusyHost {
				busy++
			}
		}
		for _, series := range Followed(track) {
			for _, mark := range series.Marks {
				moves[mark.Worse]++
			}
		}
		rigs = append(rigs, Fact{"Rig", track.Setup.String()})
	}
	worse, better := moves[true], moves[false]
	header := Header{
		Opening: opening(builds...), Facts: rigs, Title: "No change for the worse", Tone: Good,
		Summary: fmt.Sprintf("%s of %s; %s for the better.", words.Count(runs, "run"), words.Count(len(builds), "build"), words.Count(better, "change")),
	}
	if busy > 0 {
		header.Reasons = []string{fmt.Sprintf("The host was busy during %s. A move in a timing that this could explain is not marked.", words.Count(busy, "build"))}
	}
	switch {
	case worse > 0:
		header.Title, header.Tone = words.Count(worse, "change")+" for the worse", Bad
	case len(builds) <= len(h.Tracks):
		header.Title, header.Tone = "Too few builds for a history", Doubt
	}
	return header
}

// PassedOver lists the runs that could not be read.
func PassedOver(h *history.History) Section { return Section{Title: "Passed over", Items: h.Skipped} }

// recentBuilds is how many builds a table or a sparkline shows.
const recentBuilds = 20

// Builds lists a track's latest builds.
func Builds(track history.Track) Section {
	section := Section{Title: "Builds"}
	section.Table.Columns = slices.Concat(texts("Build", "Verdict", "First run"), numbers("Runs"), texts("Scenarios"))
	if len(track.Builds) > recentBuilds {
		section.Hint = fmt.Sprintf("The latest %d of %d.", recentBuilds, len(track.Builds))
	}
	for _, build := range recent(track.Builds) {
		section.Table.add(plain(NameBuild(build.Build)), OutcomeCell(build.Outcome),
			plain(words.Time(build.Started)), plain(strconv.Itoa(build.Runs)), plain(Breakdown(build.Tally)))
	}
	return section
}

// Flaky lists the scenarios that both passed and failed on one build.
func Flaky(track history.Track) Section {
	table := Table{Columns: slices.Concat(texts("Scenario"), numbers("Failed", "Builds"), texts("Latest build"))}
	for _, flaky := range track.Flaky {
		table.add(plain(flaky.ID), Cell{fmt.Sprintf("%d/%d", flaky.Failures, flaky.Trials), Doubt},
			plain(strconv.Itoa(len(flaky.Builds))), plain(NameBuild(track.Builds[slices.Max(flaky.Builds)].Build)))
	}
	return Section{Title: "Flaky scenarios", Hint: "Each both passed and failed on one build. Trials are counted on such builds only.", Table: table}
}

func recent[T any](list []T) []T { return list[max(0, len(list)-recentBuilds):] }

// marks lists a track's steps and drifts. Those of stages only explain their totals, and are left out.
func marks(track history.Track) Section {
	table := Table{Columns: slices.Concat(texts("Series", "Move", "Builds"), numbers("Before", "After"))}
	for _, series := range Followed(track) {
		for _, mark := range series.Marks {
			move := NewMove(track, series, mark)
			table.add(plain(SeriesName(series)), move.Kind, plain(move.Builds), plain(move.Before), plain(move.After))
		}
	}
	return Section{Title: "Steps and drift", Table: table}
}

// Move is a step or a drift, spelt out.
type Move struct {
	// Kind is such as "step +12.0%, worse".
	Kind                  Cell
	Builds, Before, After string
}

// NewMove spells a mark of a series.
func NewMove(track history.Track, series history.Series, mark history.Mark) Move {
	what := string(mark.Kind)
	if mark.Before != 0 {
		what += " " + words.Change(mark.Change)
	}
	kind := Cell{what + ", better", Good}
	if mark.Worse {
		kind = Cell{what + ", worse", Bad}
	}
	return Move{
		Kind:   kind,
		Builds: ShortBuild(track.Builds[mark.From].Build) + " → " + NameBuild(track.Builds[mark.To].Build),
		Before: SeriesValue(series, mark.Before), After: SeriesValue(series, mark.After),
	}
}

// Followed returns a track's pass rates and its metrics other than stages.
func Followed(track history.Track) []history.Series {
	return slices.DeleteFunc(slices.Concat(track.PassRates, track.Metrics), func(s history.Series) bool {
		return s.Stage || len(s.Points) == 0
	})
}

// SeriesName names a metric or a pass rate.
func SeriesName(series history.Series) string {
	if series.Kind == "" {
		return series.Name + " pass rate"
	}
	return series.Name
}

// SeriesValue spells a value of a metric or of a pass rate.
func SeriesValue(series history.Series, value float64) string {
	if series.Kind == "" {
		return words.Percent(value)
	}
	return words.Quantity(value, series.Kind.ShownUnit(series.Unit))
}

// extremes returns the least and the greatest value of some points, of which there must be one.
func extremes(points []history.Point) (low, high float64) {
	low, high = points[0].Value, points[0].Value
	for _, point := range points {
		low, high = min(low, point.Value), max(high, point.Value)
	}
	return low, high
}

// NeverMoved reports whether a pass rate, count or gauge has had one value only.
func NeverMoved(series history.Series) bool {
	low, high := extremes(series.Points)
	return low == high && series.Kind != report.Timing
}

// Constants lists the series that never moved.
func Constants(track history.Track) Section {
	table := Table{Columns: slices.Concat(texts("Series"), numbers("Value", "Builds"))}
	for _, series := range Followed(track) {
		if NeverMoved(series) {
			table.add(plain(SeriesName(series)), plain(SeriesValue(series, series.Points[0].Value)), plain(strconv.Itoa(len(series.Points))))
		}
	}
	return Section{Title: "Never moved", Minor: true, Table: table}
}

// trends has a row for each timing, and for each other series that ever moved.
func trends(track history.Track) Section {
	section := Section{Title: "Trends", Minor: true}
	section.Table.Columns = slices.Concat(texts("Series"), numbers("First", "Latest"), texts("Latest builds"))
	steady := 0
	for _, series := range Followed(track) {
		if NeverMoved(series) {
			steady++
			continue
		}
		section.Table.add(plain(SeriesName(series)), plain(SeriesValue(series, series.Points[0].Value)),
			plain(SeriesValue(series, series.Points[len(series.Points)-1].Value)), plain(sparkline(recent(series.Points))))
	}
	if steady > 0 {
		section.Hint = fmt.Sprintf("Not listed: %d that never moved.", steady)
	}
	return section
}

// sparkline is at least a fifth of its level high, so that noise looks flat.
func sparkline(points []history.Point) string {
	levels := []rune("▁▂▃▄▅▆▇█")
	low, high := extremes(points)
	height := max(high-low, math.Abs(high)/5, math.SmallestNonzeroFloat64)
	line := make([]rune, len(points))
	for i, point := range points {
		line[i] = levels[int((point.Value-low)/height*float64(len(levels)-1))]
	}
	return string(line)
}
