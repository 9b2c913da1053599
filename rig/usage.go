package rig

import (
	"context"
	"time"

	"meshbench/firmware/chip"
	"meshbench/firmware/wire"
)

// heapWatch is long enough for a board to free its short-lived allocations.
const heapWatch = time.Second

// Usage waits for the boards to be idle, and reads what their firmware has used.
// It returns nil at once if they cannot tell.
func (r *Rig) Usage(ctx context.Context) (map[wire.Role]chip.Usage, error) {
	if !everyBoard(func(b *Board) bool { return b.Usage != nil })(r) {
		return nil, nil
	}
	if err := r.AwaitIdle(ctx); err != nil {
		return nil, err
	}
	for _, b := range r.boards {
		b.Usage() // a reading begins the watch
	}
	if err := Sleep(ctx, heapWatch); err != nil {
		return nil, err
	}
	usage := map[wire.Role]chip.Usage{}
	for _, b := range r.boards {
		used := b.Usage()
		used.Functions = b.Profile()
		usage[b.Label] = used
	}
	return usage, nil
}
