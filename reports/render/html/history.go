package html

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"meshbench/reports/history"
	"meshbench/reports/render/outline"
	"meshbench/reports/report"
)

// History writes a history: each series across builds, with its steps and drifts.
func History(w io.Writer, h *history.History) error {
	chapters := []chapter{{Section: outline.PassedOver(h)}}
	for _, track := range h.Tracks {
		moved := chapter{Section: titled("Steps and drift", "The shaded builds are those across which the series moved.")}
		timings := chapter{Section: titled("Steady timings", "")}
		others := chapter{Section: outline.Section{Title: "Steady pass rates, counts and gauges", Minor: true}}
		for _, series := range outline.Followed(track) {
			c := &others
			switch {
			case outline.NeverMoved(series):
				continue
			case len(series.Marks) > 0:
				c = &moved
			case series.Kind == report.Timing:
				c = &timings
			}
			c.Plots = append(c.Plots, seriesPlot(track, series))
		}
		for _, c := range []chapter{moved, {Section: outline.Flaky(track)}, {Section: outline.Builds(track)}, timings, others, {Section: outline.Constants(track)}} {
			if len(h.Tracks) > 1 {
				c.Title += " on " + track.Setup.String()
			}
			chapters = append(chapters, c)
		}
	}
	return write(w, outline.HistoryHeader(h), chapters...)
}

func seriesPlot(track history.Track, series history.Series) plot {
	var c curve
	for _, p := range thinned(series.Points) {
		c.points = append(c.points, point{position{float64(p.Build), outline.ShortBuild(track.Builds[p.Build].Build)}, p.Value})
	}
	drawn := newPlot([]curve{c}, func(value float64) string { return outline.SeriesValue(series, value) })
	drawn.Title = outline.SeriesName(series)
	for _, mark := range series.Marks {
		move := outline.NewMove(track, series, mark)
		drawn.Bands = append(drawn.Bands, band{drawn.x.between(float64(mark.From), float64(mark.To)), move.Kind.Tone})
		drawn.Remarks = append(drawn.Remarks, outline.Cell{
			Text: fmt.Sprintf("%s: %s to %s, at %s", move.Kind.Text, move.Before, move.After, move.Builds), Tone: move.Kind.Tone,
		})
	}
	return drawn
}

// thinned keeps the ends, and the lowest and highest of each few points in
// between, which is all that a plot is wide enough to show.
func thinned(points []history.Point) []history.Point {
	const columns = 200
	if len(points) <= 2*columns {
		return points
	}
	byValue := func(a, b history.Point) int { return cmp.Compare(a.Value, b.Value) }
	kept := []history.Point{points[0], points[len(points)-1]}
	for column := range slices.Chunk(points, len(points)/columns) {
		kept = append(kept, slices.MinFunc(column, byValue), slices.MaxFunc(column, byValue))
	}
	slices.SortFunc(kept, func(a, b history.Point) int { return a.Build - b.Build })
	return slices.Compact(kept)
}
