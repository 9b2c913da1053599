package idf

import (
	"runtime"
	"runtime/metrics"
)

const (
	// heapBudget is larger than a board's memory, since a Go program needs more.
	heapBudget = 32 << 20
	// internalShare is the part of the heap that counts as internal: one in so many bytes.
	internalShare = 16
)

// Heap is the free memory of each kind, in bytes.
type Heap struct{ Internal, PSRAM int }

// inherited is the heap of the program that the node is linked into, such as the harness's specs.
var inherited int

// StartHeap leaves what the process holds so far out of FreeHeap. It is called once, before the first boot.
func StartHeap() {
	Collect()
	inherited = liveHeap()
}

// Collect brings FreeHeap up to date. The second collection empties the pools that the first one only aged.
func Collect() {
	runtime.GC()
	runtime.GC()
}

func liveHeap() int {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return int(live[0].Value.Uint64())
}

// FreeHeap is what the node's live heap left of a fixed budget at the last
// garbage collection. A leak shows in both kinds.
func FreeHeap() Heap {
	free := max(heapBudget-liveHeap()+inherited, 0)
	return Heap{Internal: free / internalShare, PSRAM: free - free/internalShare}
}
