package chip

import (
	"encoding/binary"
	"errors"
	"slices"
)

// siteBytes is the size of the port's struct site.
const siteBytes = 12

// Cost is what one of the firmware's functions has used since the chip's last reset.
type Cost struct {
	// Blocks are its own, and LibraryBlocks those of cJSON or Lua when it called them.
	// They wrap around, so only a difference means anything after hours.
	Blocks, LibraryBlocks uint32
	// HeapKept is what was allocated in it or in those calls, and is still in use.
	HeapKept int32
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
			b.fail(errors.Join(errors.New("reading the firmware's symbols"), err))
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
	costs, address, le := map[string]Cost{}, uint64(sites.arg[0]), binary.LittleEndian
	for site := range slices.Chunk(sites.data[siteBytes:], siteBytes) { // the first is no function's
		if [siteBytes]byte(site) != [siteBytes]byte{} {
			function := p.decoder.Function(address)
			cost := costs[function]
			cost.Blocks, cost.LibraryBlocks = cost.Blocks+le.Uint32(site), cost.LibraryBlocks+le.Uint32(site[4:])
			cost.HeapKept += int32(le.Uint32(site[8:]))
			costs[function] = cost
		}
		address += uint64(sites.arg[1])
	}
	return costs, nil
}
