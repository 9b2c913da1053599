package chip

import (
	"maps"
	"time"
)

// Usage is what the firmware has used since the chip was made.
type Usage struct {
	// Blocks counts the basic blocks that it ran, which is its CPU work.
	Blocks       int64
	ConsoleBytes int64
	// BusyWait is the time in delays that keep a core busy, which run no blocks.
	BusyWait time.Duration
	// HeapHeld is the least heap in use since the last reading, which leaves out
	// what was only borrowed. HeapPeak is the most that was ever in use.
	HeapHeld, HeapPeak int64
	// Stacks has each task's deepest stack in bytes, in the host's frames.
	Stacks map[string]int
	// Functions is for a reader who also takes the Profile.
	Functions map[string]Cost
}

// Usage takes a reading.
func (c *Chip) Usage() (usage Usage) {
	c.do(func() {
		usage = c.usage
		usage.Stacks = maps.Clone(usage.Stacks)
		if c.boot != nil {
			c.usage.HeapHeld = c.boot.heap
		}
	})
	return usage
}

// account takes the figures with which the firmware ends a step.
func (b *boot) account(blocks, heap, heapPeak int64, busyWait time.Duration) {
	u := &b.usage
	u.Blocks += blocks - b.blocks
	u.BusyWait += busyWait - b.busyWait
	u.HeapHeld, u.HeapPeak = min(u.HeapHeld, heap), max(u.HeapPeak, heapPeak)
	b.blocks, b.heap, b.busyWait = blocks, heap, busyWait
}

func (b *boot) noteStack(c call) answer {
	task := c.text[0]
	b.usage.Stacks[task] = max(b.usage.Stacks[task], c.int(0))
	return answer{}
}
