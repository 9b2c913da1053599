// Package pprof writes a source build's profile for `go tool pprof`.
package pprof

import (
	"io"
	"math"
	"slices"

	"github.com/google/pprof/profile"

	"meshbench/reports/report"
)

// FileName is the profile's name inside a run's folder.
const FileName = "firmware.pprof"

// libraries stands for cJSON and Lua, under the function that called them.
const libraries = "(libraries)"

// Has reports whether a run has a profile.
func Has(r *report.Report) bool {
	return slices.ContainsFunc(r.Scenarios, func(s report.Scenario) bool { return len(s.Profile) > 0 })
}

// Run writes one trial of each timed scenario. A stack is the role, the scenario and the function.
func Run(w io.Writer, r *report.Report) error {
	p := &profile.Profile{
		SampleType:        []*profile.ValueType{{Type: "work", Unit: "blocks"}, {Type: "heap_kept", Unit: "bytes"}},
		DefaultSampleType: "work",
	}
	locations := map[string]*profile.Location{}
	add := func(work, kept float64, stack ...string) {
		sample := &profile.Sample{Value: []int64{int64(math.Round(work)), int64(math.Round(kept))}}
		for _, name := range stack {
			if locations[name] == nil {
				id := uint64(len(locations) + 1)
				function := &profile.Function{ID: id, Name: name}
				locations[name] = &profile.Location{ID: id, Line: []profile.Line{{Function: function}}}
				p.Function, p.Location = append(p.Function, function), append(p.Location, locations[name])
			}
			sample.Location = append(sample.Location, locations[name])
		}
		p.Sample = append(p.Sample, sample)
	}
	for _, s := range r.Scenarios {
		for _, c := range s.Profile {
			add(c.Blocks, c.HeapKept, c.Function, s.ID, c.Role)
			if c.LibraryBlocks > 0 {
				add(c.LibraryBlocks, 0, libraries, c.Function, s.ID, c.Role)
			}
		}
	}
	return p.Write(w)
}
