package html

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"meshbench/reports/render/outline"
	"meshbench/reports/render/words"
	"meshbench/reports/stats"
)

// position is a place along a plot, with its name.
type position struct {
	x     float64
	label string
}

type point struct {
	position
	y float64
}

// curve is a named line through points that are sorted by x.
type curve struct {
	name   string
	points []point
}

// percentileCurves draws some percentiles of the samples taken at each position.
func percentileCurves(prefix string, positions []position, samples [][]float64, percentiles ...float64) []curve {
	var curves []curve
	for _, p := range percentiles {
		c := curve{name: fmt.Sprintf("%sp%.0f", prefix, p)}
		for i, at := range positions {
			c.points = append(c.points, point{at, stats.Sort(samples[i]).Quantile(p / 100)})
		}
		curves = append(curves, c)
	}
	return curves
}

// plot is a line chart.
type plot struct {
	Title          string
	Remarks        []outline.Cell
	XTicks, YTicks []tick
	Lines          []plotLine
	Bands          []band
	x              axis
}

type plotLine struct {
	// Path lists the line's corners in a box of 100 by 100.
	Name, Path string
	Dots       []dot
}

type dot struct {
	X, Y percent
	Hint string
}

// band shades the stretch of a plot in which something happened.
type band struct {
	bar
	Tone outline.Tone
}

// mostDots is the number of points past which a line goes without dots.
const mostDots = 60

// newPlot draws curves, which must hold a point.
func newPlot(curves []curve, spell func(float64) string) plot {
	var all []point
	for _, c := range curves {
		all = append(all, c.points...)
	}
	slices.SortStableFunc(all, func(a, b point) int { return cmp.Compare(a.x, b.x) })
	y := valueAxis(all)
	drawn := plot{x: positionAxis(all), YTicks: y.ticks(spell)}
	drawn.XTicks = positionTicks(all, drawn.x)
	for i := range drawn.YTicks {
		drawn.YTicks[i].At = 100 - drawn.YTicks[i].At
	}
	for _, c := range curves {
		line := plotLine{Name: c.name}
		var corners []string
		for _, p := range c.points {
			d := dot{X: drawn.x.at(p.x), Y: 100 - y.at(p.y), Hint: p.label + ": " + spell(p.y)}
			corners = append(corners, d.X.number()+","+d.Y.number())
			if len(c.points) <= mostDots {
				line.Dots = append(line.Dots, d)
			}
		}
		line.Path = strings.Join(corners, " ")
		drawn.Lines = append(drawn.Lines, line)
	}
	return drawn
}

// wideRange is the ratio of greatest to least from which an axis is logarithmic.
const wideRange = 50

// valueAxis takes in zero, so that a small change looks small.
func valueAxis(points []point) axis {
	low, high := points[0].y, points[0].y
	for _, p := range points {
		low, high = min(low, p.y), max(high, p.y)
	}
	if low > 0 && high > wideRange*low {
		return axis{low: low / 1.5, high: high * 1.5, log: true}
	}
	return axis{low: min(low, 0), high: max(1.1*high, 0)}
}

// positionAxis is logarithmic if that spreads the points more evenly, as it does rates that double.
func positionAxis(sorted []point) axis {
	linear := axis{low: sorted[0].x, high: sorted[len(sorted)-1].x}
	if linear.low > 0 && linear.at(sorted[len(sorted)/2].x) < 30 {
		linear.log = true
	}
	return linear
}

// positionTicks names as many positions as there is room for, ending with the last.
func positionTicks(sorted []point, x axis) []tick {
	const characterWidth, longest = 2.9, 12 // in percent of a narrow plot; in characters
	var ticks []tick
	free := percent(200)
	for _, p := range slices.Backward(sorted) {
		label := words.Clip(words.Line(p.label), longest)
		if at, half := x.at(p.x), percent(characterWidth*float64(len([]rune(label))+1)/2); at+half <= free {
			ticks, free = append(ticks, tick{At: at, Label: label}), at-half
		}
	}
	slices.Reverse(ticks)
	return ticks
}
