package chip

import (
	"encoding/binary"
	"fmt"
	"slices"

	"meshbench/firmware/coverage"
)

// entryBytes is the size of the port's struct entry.
const entryBytes = 16

// Cost is what one of the firmware's functions has used since the chip's last reset.
type Cost struct {
	// Blocks are its own, and LibraryBlocks those of cJSON or Lua when it called them.
	Blocks, LibraryBlocks int64
	// HeapKept is what was allocated in it or in those calls, and is still in use.
	HeapKept int64
}

// Profile returns each function's cost, or nil if the firmware is not running.
// Reading it changes nothing that the firmware does.
func (c *Chip) Profile() (costs map[string]Cost) {
	c.do(func() {
		b := c.boot
		if b == nil || b.link == nil || b.blocks == 0 {
			return
		}
		b.link.askForProfile()
		sites, err := b.link.next()
		if err != nil {
			b.noteDeath(err)
			return
		}
		if costs, err = c.config.Program.costs(sites); err != nil {
			b.fail(fmt.Errorf("reading the firmware's symbols: %w", err))
		}
	})
	return costs
}

func (p *Program) costs(sites call) (map[string]Cost, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.loadSymbols(); err != nil {
		return nil, err
	}
	costs, le := map[string]Cost{}, binary.LittleEndian
	for entry := range slices.Chunk(sites.data, entryBytes) {
		function := p.decoder.Function(uint64(sites.arg[0]) + uint64(le.Uint32(entry)))
		cost := costs[function]
		cost.Blocks += int64(le.Uint32(entry[4:]))
		cost.LibraryBlocks += int64(le.Uint32(entry[8:]))
		cost.HeapKept += int64(int32(le.Uint32(entry[12:])))
		costs[function] = cost
	}
	return costs, nil
}

// Reached returns the blocks of the firmware's own code that have run since the chip was made, sorted.
func (c *Chip) Reached() (blocks []coverage.Block) {
	c.do(func() { blocks = slices.Clone(c.reached) })
	slices.Sort(blocks)
	return slices.Compact(blocks)
}

func (b *boot) noteReached(c call) answer {
	for block := range slices.Chunk(c.data[:len(c.data)&^3], 4) {
		b.reached = append(b.reached, binary.LittleEndian.Uint32(block))
	}
	return answer{}
}
