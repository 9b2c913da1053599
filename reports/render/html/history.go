package html

import (
	"fmt"
	"io"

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
			case len(series.Marks) > 0:
				c = &moved
			case series.Kind == report.Timing:
				c = &timings
			}
			c.Plots = append(c.Plots, seriesPlot(track, series))
		}
		for _, c := range []chapter{moved, {Section: outline.Builds(track)}, timings, others} {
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
	for _, p := range series.Points {
		c.points = append(c.points, point{position{float64(p.Build), track.Builds[p.Build].Name()}, p.Value})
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
