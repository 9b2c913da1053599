package scenariofile

import (
	"maps"
	"slices"
	"time"

	"meshbench/firmware/chip"
	"meshbench/firmware/wire"
)

const (
	// A leak check plays three stretches of so many laps. The first is for caches and rings to fill.
	leakLaps = 24
	// workLingers is longer than the firmware waits for a command's result.
	workLingers = 45 * time.Second
)

// checkForLeaks fails if a function keeps as much more heap in the third stretch of laps as in the second.
func (p *player) checkForLeaks(steps []placed) {
	var readings [3]map[wire.Role]chip.Usage
	for i := range readings {
		for range leakLaps {
			p.run(steps)
		}
		p.Pause(workLingers)
		usage, err := p.Rig.Usage(p.Context())
		p.Must(err)
		readings[i] = usage
	}
	for _, role := range slices.Sorted(maps.Keys(readings[0])) {
		a, b, c := readings[0][role], readings[1][role], readings[2][role]
		for _, function := range sortedKeys(c.Functions) {
			first, second, third := a.Functions[function].HeapKept, b.Functions[function].HeapKept, c.Functions[function].HeapKept
			// A function's figure is of one moment, while the board's leaves out what was only borrowed.
			if growsSteadily(first, second, third) && c.HeapHeld-a.HeapHeld >= (third-first)/2 {
				p.Failf("Expected no leak in %s, but the %s loses %d bytes each time", function, role.Short(), (third-second)/leakLaps)
			}
		}
	}
}

// growsSteadily reports whether each lap added something, and no less towards the end.
func growsSteadily(first, second, third int64) bool {
	const smallestBlock = 4
	earlier, later := second-first, third-second
	return earlier >= leakLaps*smallestBlock && 10*later >= 9*earlier
}
