package plan

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"meshbench/firmware/userfile"
	"meshbench/firmware/wire"
	"meshbench/reports/report"
	"meshbench/suites/engine"
)

// metric is one that a run may record.
type metric struct {
	name, unit string
	// scenario is empty for a metric of the whole run.
	scenario string
	// simulated is set if only a simulation measures it.
	simulated bool
}

// forecast is what can be told of a run's metrics before it starts.
type forecast struct {
	catalogue []engine.Suite
	metrics   []metric
	// open holds names under which the firmware or a Go spec may report anything.
	open []metric
	// untimed lists the scenarios that have no timing.
	untimed []string
}

// The quantities of a timed scenario besides its timings, and those of each role in it, with their units.
var (
	counts = map[string]string{"messages": "messages", "message-bytes": report.Bytes, "llm-calls": "calls", "prompt-bytes": report.Bytes}
	costs  = map[string]string{report.CPUWork: report.Blocks, report.BusyWait: report.Microseconds, report.ConsoleBytes: report.Bytes, report.HeapKept: report.Bytes}
)

// heapFigures are the rows of heap_info in the known releases.
var heapFigures = []string{"internal-free", "internal-largest", "internal-minimum", "psram-free", "psram-largest", "psram-minimum", "total-free"}

func newForecast(catalogue []engine.Suite) forecast {
	f := forecast{catalogue: catalogue}
	for _, suite := range catalogue {
		for _, s := range suite.Scenarios {
			f.addScenario(s, suite.Reports)
		}
	}
	for _, role := range wire.RoleNames() {
		for _, figure := range heapFigures {
			f.metrics = append(f.metrics, metric{name: path.Join(report.Heap, role, figure), unit: report.Bytes})
		}
		f.metrics = append(f.metrics,
			metric{name: path.Join("boot", role, report.Total), unit: report.Milliseconds},
			metric{name: path.Join("image", role, "size"), unit: report.Bytes},
			metric{name: path.Join("image", role, "partition-free"), unit: report.Bytes},
			metric{name: path.Join(report.PeakHeap, role), unit: report.Bytes, simulated: true},
		)
		f.open = append(f.open,
			metric{name: path.Join(report.Heap, role), unit: report.Bytes},
			metric{name: path.Join(report.HostStack, role), unit: report.Bytes, simulated: true},
		)
	}
	return f
}

func (f *forecast) addScenario(s engine.Scenario, reports map[string]map[string]string) {
	add := func(quantity, unit string, simulated bool) {
		f.metrics = append(f.metrics, metric{path.Join(s.ID, quantity), unit, s.ID, simulated})
	}
	if reports == nil {
		f.open = append(f.open, metric{name: s.ID, scenario: s.ID})
	}
	own := reports[s.ID]
	for _, quantity := range slices.Sorted(maps.Keys(own)) {
		add(quantity, own[quantity], false)
	}
	if !s.Is(engine.LabelTimed) {
		f.untimed = append(f.untimed, s.ID)
		return
	}
	if _, hasTotal := own[report.Total]; hasTotal || own == nil {
		for _, timing := range append(report.Stages(), report.Total) {
			add(timing, report.Milliseconds, false)
		}
		for _, count := range slices.Sorted(maps.Keys(counts)) {
			add(count, counts[count], false)
		}
	}
	for _, role := range wire.RoleNames() {
		for _, cost := range slices.Sorted(maps.Keys(costs)) {
			add(path.Join(role, cost), costs[cost], true)
		}
	}
}

func (f forecast) matching(glob string) (matches []metric) {
	for _, m := range f.metrics {
		if report.Matches(glob, m.name) {
			matches = append(matches, m)
		}
	}
	return matches
}

// openTo returns the open names that a glob reaches under. It must spell their first element.
func (f forecast) openTo(glob string) (matches []metric) {
	for _, m := range f.open {
		if group(m.name) == group(glob) && reachesUnder(glob, m.name) {
			matches = append(matches, m)
		}
	}
	return matches
}

func group(name string) string {
	first, _, _ := strings.Cut(name, "/")
	return first
}

// reachesUnder reports whether a glob may match a name that has the given one as its leading part.
func reachesUnder(glob, name string) bool {
	for i, c := range glob {
		if c == '/' && report.Matches(glob[:i], name) || c == '*' && report.Matches(glob[:i+1], name) {
			return true
		}
	}
	return false
}

// correction returns a glob that has matches and is close to one that has none, or "".
func (f forecast) correction(glob string) string {
	if total := path.Join(glob, report.Total); len(f.matching(total)) > 0 {
		return fmt.Sprintf("did you mean %q?", total)
	}
	var siblings, names []string
	for _, m := range f.matching(path.Join(path.Dir(glob), "*")) {
		siblings = append(siblings, path.Base(m.name))
	}
	if userfile.IsNear(path.Base(glob), siblings) {
		return userfile.Suggest(path.Base(glob), siblings)
	}
	for _, m := range f.metrics {
		if path.Base(m.name) == path.Base(glob) {
			names = append(names, m.name)
		}
	}
	if len(siblings) == 0 && userfile.IsNear(glob, names) {
		return userfile.Suggest(glob, names)
	}
	return ""
}
