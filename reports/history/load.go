package history

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"meshbench/reports/compare"
	"meshbench/reports/report"
	"meshbench/reports/stats"
	"meshbench/reports/store"
)

// Options narrow a history. The zero value takes everything.
type Options struct {
	Thresholds compare.Thresholds
	// Only keeps the metrics and pass rates that match one of its patterns.
	Only []compare.Pattern
	// Last, unless it is zero, keeps that many of each track's latest builds.
	Last int
}

// Load makes the history of the runs in some folders. A run that cannot be read,
// or did not reach its end, is named in Skipped.
func Load(dirs []string, options Options) *History {
	h := &History{Tracks: []Track{}}
	gathered := map[report.Setup]*gathering{}
	failures := store.Each(dirs, loadDigest, func(d digest) {
		if gathered[d.Run.Setup] == nil {
			gathered[d.Run.Setup] = &gathering{options: options, builds: map[string]*build{}, series: map[identity][]point{}}
		}
		gathered[d.Run.Setup].add(d)
	})
	for _, err := range failures {
		h.Skipped = append(h.Skipped, err.Error())
	}
	for _, g := range slices.SortedFunc(maps.Values(gathered), func(a, b *gathering) int { return b.latest.Compare(a.latest) }) {
		h.Tracks = append(h.Tracks, g.track())
	}
	return h
}

// Prepare does ahead of time what listing a run, or loading it, would have to do first.
func Prepare(dir string) error {
	_, summaryErr := store.Describe(dir)
	_, digestErr := digests.Of(dir)
	return cmp.Or(summaryErr, digestErr)
}

func loadDigest(dir string) (digest, error) {
	d, err := digests.Of(dir)
	d.Run.Path = dir
	if d.Interrupted {
		return d, fmt.Errorf("%s: the run is live, or was cut short", dir)
	}
	return d, err
}

// gathering collects the runs of one setup, which come in any order.
type gathering struct {
	options Options
	latest  store.Run
	builds  map[string]*build
	series  map[identity][]point
}

type build struct {
	// widest is the latest of the runs that had the most scenarios.
	first, latest, widest store.Run
	mostSelected          int32
	runs                  int
	// floor and emulated are those of the latest run.
	floor    stats.Floor
	emulated bool
	// stall is what it cost to lose the CPU in the worst of its runs, or zero if none had to share it.
	stall float64
	// outcomes are pooled over its runs.
	outcomes map[scenarioVersion]outcome
	// index is the build's place in the track, or negative if Last cuts it off.
	index int
}

type point struct {
	level
	build *build
}

func (g *gathering) add(d digest) {
	if len(g.builds) == 0 || d.Run.Compare(g.latest) > 0 {
		g.latest = d.Run
	}
	b := g.builds[d.Run.Build.ID]
	if b == nil {
		b = &build{first: d.Run, latest: d.Run, widest: d.Run, outcomes: map[scenarioVersion]outcome{}}
		g.builds[d.Run.Build.ID] = b
	}
	b.runs++
	if d.Floor.Contended() && d.Run.Setup.Timing != report.SimulatedTiming {
		b.stall = max(b.stall, d.Floor.Stall)
	}
	if d.Run.Compare(b.first) < 0 {
		b.first = d.Run
	}
	if d.Run.Compare(b.latest) >= 0 {
		b.latest, b.floor, b.emulated = d.Run, d.Floor, d.Emulated
	}
	if cmp.Or(cmp.Compare(d.Selected, b.mostSelected), d.Run.Compare(b.widest)) > 0 {
		b.widest, b.mostSelected = d.Run, d.Selected
	}
	for _, o := range d.Outcomes {
		if g.wants(o.Scenario.ID) {
			b.outcomes[o.Scenario] = o.plus(b.outcomes[o.Scenario])
		}
	}
	for _, r := range d.Readings {
		if g.wants(r.Identity.Name) {
			g.series[r.Identity] = append(g.series[r.Identity], point{r.Level, b})
		}
	}
}

func (g *gathering) wants(name string) bool {
	return len(g.options.Only) == 0 || slices.ContainsFunc(g.options.Only, func(p compare.Pattern) bool { return p.Matches(name) })
}

func (g *gathering) track() Track {
	track := Track{Setup: g.latest.Setup, Metrics: []Series{}, PassRates: []Series{}}
	builds := slices.SortedFunc(maps.Values(g.builds), func(a, b *build) int { return a.first.Compare(b.first) })
	cutOff := max(0, len(builds)-cmp.Or(g.options.Last, len(builds)))
	for i, b := range builds {
		if b.index = i - cutOff; b.index >= 0 {
			track.Builds = append(track.Builds, Build{
				Build: b.latest.Build, Started: b.first.Started, Runs: b.runs, Outcome: b.widest.Outcome, Tally: b.widest.Tally, BusyHost: b.stall > 0,
			})
		}
	}
	track.Flaky = flakyOn(builds[cutOff:])
	for _, id := range slices.SortedFunc(maps.Keys(g.series), identity.compare) {
		points := poolByBuild(g.series[id], id.Kind == "")
		delete(g.series, id)
		if len(points) == 0 {
			continue
		}
		series := newSeries(id, points, g.options.Thresholds.For(id.Name))
		if id.Kind == "" {
			track.PassRates = append(track.PassRates, series)
		} else {
			track.Metrics = append(track.Metrics, series)
		}
	}
	return track
}

func (id identity) compare(other identity) int {
	if id.Name != other.Name {
		return cmp.Compare(id.Name, other.Name)
	}
	return cmp.Compare(fmt.Sprint(id), fmt.Sprint(other))
}

// poolByBuild leaves one point a build, in order, of its highest basis.
func poolByBuild(points []point, passRate bool) []point {
	points = slices.DeleteFunc(points, func(p point) bool { return p.build.index < 0 })
	slices.SortStableFunc(points, func(a, b point) int {
		return cmp.Or(cmp.Compare(a.build.index, b.build.index), cmp.Compare(b.Basis, a.Basis))
	})
	pooled := points[:0]
	for _, p := range points {
		if last := len(pooled) - 1; last < 0 || pooled[last].build != p.build {
			pooled = append(pooled, p)
		} else if pooled[last].Basis == p.Basis {
			pooled[last].absorb(p.level)
		}
	}
	if passRate {
		for i, p := range pooled {
			pooled[i].StdErr = math.Sqrt(p.Value * (1 - p.Value) / float64(p.Weight))
		}
	}
	return pooled
}

// absorb makes l the weighted mean of itself and other.
func (l *level) absorb(other level) {
	share := float64(other.Weight) / (float64(l.Weight) + float64(other.Weight))
	l.Value += share * (other.Value - l.Value)
	l.StdErr = math.Hypot((1-share)*l.StdErr, share*other.StdErr)
	l.Weight += other.Weight
}
