// Package export writes a run for other tools: spreadsheets, data frames and benchstat.
package export

import (
	"encoding/csv"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// CSV writes a row for each metric, beside its scenario's outcome, and one for
// each scenario that has no metric.
func CSV(w io.Writer, r *report.Report) error {
	outcomeTitles := []string{"build", "suite", "scenario", "status", "passes", "trials", "reason"}
	summaryTitles := []string{"metric", "kind", "unit", "rounds", "samples", "min", "p50", "p95", "p99", "max", "mean"}
	rows := [][]string{slices.Concat(outcomeTitles, summaryTitles)}
	build := text(r.Build.Name())
	summaries := map[string][][]string{}
	for _, m := range r.Metrics {
		if s := m.Summary(); s.Samples > 0 {
			summaries[m.Scenario] = append(summaries[m.Scenario], []string{
				text(m.Name), string(m.Kind), text(m.Unit), strconv.Itoa(s.Rounds), strconv.Itoa(s.Samples),
				number(s.Min), number(s.P50), number(s.P95), number(s.P99), number(s.Max), number(s.Mean),
			})
		}
	}
	for _, s := range r.Scenarios {
		outcome := []string{build, text(s.Suite), text(s.ID), string(s.Status), strconv.Itoa(s.Passes), strconv.Itoa(s.Trials), text(s.Reason)}
		own := summaries[s.ID]
		if len(own) == 0 {
			own = [][]string{make([]string, len(summaryTitles))}
		}
		for _, summary := range own {
			rows = append(rows, slices.Concat(outcome, summary))
		}
		delete(summaries, s.ID)
	}
	for _, unlisted := range slices.Sorted(maps.Keys(summaries)) {
		for _, summary := range summaries[unlisted] {
			rows = append(rows, slices.Concat([]string{build}, make([]string, len(outcomeTitles)-1), summary))
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// Samples writes a row for each raw sample, in the order taken. Rounds count from 1.
func Samples(w io.Writer, r *report.Report) error {
	out := csv.NewWriter(w)
	// The writer keeps its first error for the end.
	_ = out.Write([]string{"build", "scenario", "metric", "unit", "round", "value"})
	for _, m := range r.Metrics {
		names := []string{text(r.Build.Name()), text(m.Scenario), text(m.Name), text(m.Unit)}
		for i, round := range m.Rounds {
			for _, value := range round {
				_ = out.Write(append(names, strconv.Itoa(i+1), number(value)))
			}
		}
	}
	out.Flush()
	return out.Error()
}

func number(value float64) string { return strconv.FormatFloat(value, 'g', 12, 64) }

// formula matches what a spreadsheet would evaluate, also in a locale that splits at semicolons.
var formula = regexp.MustCompile(`(^|;)([\pZ"]*[-=+@＝＋－＠])`)

// text keeps a cell from being taken for a formula.
func text(cell string) string { return formula.ReplaceAllString(words.Line(cell), "$1'$2") }
