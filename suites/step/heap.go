package step

import (
	"slices"

	"meshbench/firmware/wire"
	"meshbench/rig"
)

// ExpectNoLeak notes a board's free heap, and returns what fails the trial unless that comes
// back. Call it once the board has done the work for the first time, which may set things up
// for good. It checks nothing outside a simulation, where a heap moves by itself.
func (t *Trial) ExpectNoLeak(role wire.Role) (check func()) {
	if !t.Rig.Simulated {
		return func() {}
	}
	// The slack is for a lock or a buffer that is made on first use.
	const slack, looks = 256, 5
	before := t.freeHeap(role)
	return func() {
		lost := before - t.freeHeap(role)
		for i := 1; i < looks && lost > slack; i++ {
			t.Pause(t.Rig.Dialect.CommandGap) // a message or a task may still be under way
			lost = before - t.freeHeap(role)
		}
		if lost > slack {
			t.Failf("Expected the %s to free the memory that it took, but its heap is %d bytes smaller", role.Short(), lost)
		}
	}
}

func (t *Trial) freeHeap(role wire.Role) int {
	board := t.Board(role)
	figures, err := t.Rig.Heap(t.ctx, board)
	t.checkWait(err, "the "+role.Short()+" to report its heap", board)
	i := slices.IndexFunc(figures, func(f rig.HeapFigure) bool { return f.Name == rig.TotalFree })
	if i < 0 {
		t.Skip("firmware that reports its free heap")
	}
	return int(figures[i].Bytes)
}
