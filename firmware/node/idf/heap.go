package idf

import "runtime/metrics"

const (
	// heapBudget is larger than a board's memory, since a Go program needs more.
	heapBudget = 32 << 20
	// internalShare is the part of the heap that counts as internal: one in so many bytes.
	internalShare = 16
)

// Heap is the free memory of each kind, in bytes.
type Heap struct{ Internal, PSRAM int }

// FreeHeap is what the process's live heap left of a fixed budget at the last
// garbage collection. A leak shows in both kinds.
func FreeHeap() Heap {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	free := max(heapBudget-int(live[0].Value.Uint64()), 0)
	return Heap{Internal: free / internalShare, PSRAM: free - free/internalShare}
}
