package step

import (
	"math"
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
	const slack = 256 // for a lock or a buffer that is made on first use
	before := t.freeHeap(role)
	return func() { t.expectHeap(role, before, slack) }
}

// ExpectHeapBack is ExpectNoLeak with a slack of so many bytes, for a scenario that needs a simulation.
// It first watches the heap for a few seconds, to see it at rest.
func (t *Trial) ExpectHeapBack(role wire.Role, slack int) (check func()) {
	before := t.mostFreeHeap(role, math.MaxInt)
	return func() { t.expectHeap(role, before, slack) }
}

func (t *Trial) expectHeap(role wire.Role, before, slack int) {
	if lost := before - t.mostFreeHeap(role, before-slack); lost > slack {
		t.Failf("Expected the %s to free the memory that it took, but its heap is %d bytes smaller", role.Short(), lost)
	}
}

// mostFreeHeap looks again until enough is free, as a message or a task may still be under way.
func (t *Trial) mostFreeHeap(role wire.Role, enough int) int {
	const looks = 5
	free := t.freeHeap(role)
	for i := 1; i < looks && free < enough; i++ {
		t.Pause(t.Rig.Dialect.CommandGap)
		free = max(free, t.freeHeap(role))
	}
	return free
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
