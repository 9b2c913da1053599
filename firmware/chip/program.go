package chip

import (
	"encoding/binary"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"meshbench/firmware/backtrace"
)

// Program is one role's firmware. Chips may share it.
type Program struct {
	Executable string
	// Version and Hash are what its boot lines say of it.
	Version, Hash string

	mu      sync.Mutex
	spawner *spawner
	cleanup runtime.Cleanup
	decoder *backtrace.Decoder
	frames  map[uint64]backtrace.Frame
}

// stack resolves the addresses that the port sends. It keeps the firmware's own
// frames, as nothing else is compiled with line numbers.
func (p *Program) stack(addresses []byte) (stack []backtrace.Frame, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.loadSymbols(); err != nil {
		return nil, err
	}
	for address := range slices.Chunk(addresses[:len(addresses)&^7], 8) {
		pc := binary.LittleEndian.Uint64(address)
		frame, known := p.frames[pc]
		if !known {
			frame = p.decoder.Frame(pc)
			frame.File = path.Clean(frame.File)
			p.frames[pc] = frame
		}
		if frame.Line > 0 && !strings.HasPrefix(frame.File, "../") && !path.IsAbs(frame.File) {
			stack = append(stack, frame)
		}
	}
	return stack, nil
}

func (p *Program) loadSymbols() error {
	if p.decoder != nil {
		return nil
	}
	elf, err := os.ReadFile(p.Executable)
	if err == nil {
		p.decoder, err = backtrace.Parse(elf)
	}
	p.frames = map[uint64]backtrace.Frame{}
	return err
}
