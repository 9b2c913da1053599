package runner

import (
	"maps"
	"math"
	"slices"

	"meshbench/firmware/chip"
	"meshbench/firmware/wire"
	"meshbench/reports/report"
)

// leastShare of a role's work keeps a function in the profile, and so does a byte of heap a trial.
const leastShare = 0.001

// profileOf is what each function used between two readings, for one of so many trials.
func profileOf(before, after map[wire.Role]chip.Usage, trials int) (profile []report.Cost) {
	perTrial := func(used float64) float64 { return math.Round(10*used/float64(trials)) / 10 }
	for _, role := range slices.Sorted(maps.Keys(after)) {
		least := perTrial(leastShare * float64(after[role].Blocks-before[role].Blocks))
		for _, function := range slices.Sorted(maps.Keys(after[role].Functions)) {
			was, is := before[role].Functions[function], after[role].Functions[function]
			if is.Blocks < was.Blocks {
				was = chip.Cost{} // the chip was reset meanwhile
			}
			cost := report.Cost{
				Role: role.Short(), Function: function, HeapKept: perTrial(float64(is.HeapKept - was.HeapKept)),
				Blocks: perTrial(float64(is.Blocks - was.Blocks)), LibraryBlocks: perTrial(float64(is.LibraryBlocks - was.LibraryBlocks)),
			}
			if cost.Work() > least || cost.HeapKept >= 1 {
				profile = append(profile, cost)
			}
		}
	}
	return profile
}
