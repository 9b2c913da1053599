package history

import (
	"cmp"
	"math"
	"slices"

	"meshbench/reports/report"
	"meshbench/reports/stats"
)

const (
	// strayPoints is the chance that noise alone sets a given point apart.
	strayPoints = 1e-4
	// longSeries is how many builds it takes to tell their noise from the series itself.
	longSeries = 6
	// negligible is the size under which a value counts as zero.
	negligible = 1e-9
)

func newSeries(id identity, points []point, threshold float64) Series {
	s := Series{Name: id.Name, Unit: id.Unit, Kind: id.Kind, Better: id.Better, Stage: id.Stage, Points: make([]Point, len(points))}
	start := 0
	for i, p := range points {
		s.Points[i] = Point{Build: p.build.index, Value: p.Value}
		if i+1 == len(points) || points[i+1].Basis != p.Basis {
			s.Marks = append(s.Marks, findMarks(id, points[start:i+1], threshold)...)
			start = i + 1
		}
	}
	return s
}

// trend is a series with its noise smoothed away.
type trend struct {
	identity
	points    []point
	fitted    []float64
	threshold float64
}

func findMarks(id identity, points []point, threshold float64) []Mark {
	values := make([]float64, len(points))
	for i, p := range points {
		values[i] = p.Value
	}
	if slices.Min(values) == slices.Max(values) {
		return nil
	}
	if id.Kind.CountsEvents(id.Unit) && !slices.ContainsFunc(points, func(p point) bool { return p.StdErr > 0 || p.Weight < 2 }) {
		threshold = 0
	}
	scale := stats.ScaleFor(values)
	scaled := scale.All(values)
	bar, known := noiseBar(id.Kind, points, scale, scaled)
	if !known {
		return nil
	}
	t := trend{identity: id, points: points, fitted: stats.Curve(scaled, bar), threshold: threshold}
	for i, v := range t.fitted {
		if t.fitted[i] = scale.From(v); v == scaled[i] {
			t.fitted[i] = values[i] // free of rounding
		}
	}

	var marks []Mark
	start := 0
	for i := 1; i < len(points); i++ {
		if t.matters(i-1, i) {
			marks = append(append(marks, t.drifts(start, i)...), t.mark(Step, i-1, i))
			start = i
		}
	}
	return append(marks, t.drifts(start, len(points))...)
}

// noiseBar returns the least departure of a point that is not noise, on scale.
// It heeds the larger of the noise between rounds and that between builds.
func noiseBar(kind report.Kind, points []point, scale stats.Scale, scaled []float64) (bar float64, known bool) {
	var stdErrs []float64
	var freedom float64
	for i, p := range points {
		if p.Weight > 1 {
			stdErrs = append(stdErrs, scale.To(p.Value+p.StdErr)-scaled[i])
			freedom += float64(p.Weight - 1)
		}
	}
	const fewestFreedom = 4
	byRounds := freedom >= fewestFreedom
	if byRounds {
		bar = stats.Critical(strayPoints, freedom) * stats.Median(stdErrs)
	}
	if len(points) < longSeries {
		return bar, byRounds || kind == "" || kind == report.Count
	}
	if !byRounds {
		// A median absolute deviation is worth about a third of its values.
		freedom = float64(len(points)) / 3
	}
	return max(bar, stats.Critical(strayPoints, freedom)*stats.Jitter(scaled)), true
}

// matters reports whether the move between two points is past the threshold,
// their own uncertainty, and what the state of the host could account for.
func (t trend) matters(from, to int) bool {
	before, after := t.fitted[from], t.fitted[to]
	size := math.Abs(after - before)
	if size <= t.threshold*math.Abs(before)+negligible {
		return false
	}
	a, b := t.points[from], t.points[to]
	slack := 2 * math.Hypot(a.StdErr, b.StdErr)
	if t.Kind == report.Timing && t.Unit == report.Milliseconds {
		hosts := stats.Hosts{From: a.build.floor, To: b.build.floor, Hosted: b.build.emulated}
		if len(t.points) >= longSeries {
			// How runs differ at a steady floor is already in the noise.
			hosts.From.Spread, hosts.To.Spread = 1, 1
		}
		slack += hosts.Allowance(min(before, after)) + t.stallAllowance(from, to)
	}
	return size > slack
}

// stallAllowance is how far waiting for a busy CPU could move a timing between two
// points. That hardly shows in the floor's short round trips, but most trials meet it.
func (t trend) stallAllowance(from, to int) float64 {
	// A trial passes through several processes if the host also runs the nodes.
	const hostedStalls = 3
	var allowance float64
	for _, p := range t.points[from : to+1] {
		if p.build.emulated {
			allowance = max(allowance, hostedStalls*p.build.stall)
		} else {
			allowance = max(allowance, p.build.stall)
		}
	}
	return allowance
}

// drifts finds the rises and falls, from turn to turn, among the points from start up to end.
func (t trend) drifts(start, end int) []Mark {
	var marks []Mark
	for {
		from, to, found := t.firstDrift(start, end)
		if !found {
			return marks
		}
		rising := t.fitted[to] > t.fitted[from]
		for i := to + 1; i < end; i++ {
			if order := cmp.Compare(t.fitted[i], t.fitted[to]); order != 0 && order > 0 == rising {
				to = i
			} else if t.matters(to, i) {
				break
			}
		}
		marks, start = append(marks, t.mark(Drift, from, to)), to
	}
}

// firstDrift returns the first point that has moved from the lowest or highest before it.
func (t trend) firstDrift(start, end int) (from, to int, found bool) {
	low, high := start, start
	for i := start + 1; i < end; i++ {
		switch {
		case t.fitted[i] <= t.fitted[low] && t.fitted[i] >= t.fitted[high]:
			low, high = i, i
		case t.fitted[i] > t.fitted[low] && t.matters(low, i):
			return low, i, true
		case t.fitted[i] < t.fitted[high] && t.matters(high, i):
			return high, i, true
		case t.fitted[i] <= t.fitted[low]:
			low = i
		case t.fitted[i] >= t.fitted[high]:
			high = i
		}
	}
	return 0, 0, false
}

func (t trend) mark(kind MarkKind, from, to int) Mark {
	m := Mark{Kind: kind, From: t.points[from].build.index, To: t.points[to].build.index, Before: t.fitted[from], After: t.fitted[to]}
	m.Worse = t.Better.Worsens(m.Before, m.After)
	if math.Abs(m.Before) > negligible {
		m.Change = (m.After - m.Before) / math.Abs(m.Before)
	}
	return m
}
