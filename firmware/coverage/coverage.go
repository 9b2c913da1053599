// Package coverage turns the basic blocks that a program has run into lines of its source.
package coverage

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"sort"
)

const (
	// section has the firmware's own code, and the compiler calls counter at the start of each block in it.
	section = "own_text"
	counter = "__sanitizer_cov_trace_pc"
	// siteBytes is the port's SITE_BYTES.
	siteBytes = 4
)

// Block is a basic block of one program, as its port numbers them.
type Block = uint32

// Line is a line of a file, whose path is relative to the source.
type Line struct {
	File   string
	Number int
}

// Map has the lines of each block in a program.
type Map map[Block][]Line

// Read maps a program that was compiled without optimisation, and linked with its relocations.
func Read(executable string) (Map, error) {
	file, err := elf.Open(executable)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	p, err := readProgram(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", executable, err)
	}
	debug, err := file.DWARF()
	if err != nil {
		return nil, err
	}
	m := Map{}
	for units := debug.Reader(); ; units.SkipChildren() {
		unit, err := units.Next()
		if unit == nil || err != nil {
			return m, err
		}
		if err := p.addUnit(m, debug, unit); err != nil {
			return nil, err
		}
	}
}

// program is the firmware's own code.
type program struct {
	machine elf.Machine
	start   uint64
	code    []byte
	// calls has the address of the operand in each call of the counter, and functions that of each function. Both are sorted.
	calls, functions []uint64
}

func readProgram(file *elf.File) (p program, err error) {
	text, relocations := file.Section(section), file.Section(".rela"+section) //nolint:misspell // ELF spells it so
	if text == nil || relocations == nil {
		return p, errors.New("it has no code whose blocks are counted")
	}
	p.machine, p.start = file.Machine, text.Addr
	symbols, symbolsErr := file.Symbols()
	p.code, err = text.Data()
	entries := make([]elf.Rela64, relocations.Size/uint64(binary.Size(elf.Rela64{})))
	if err := errors.Join(symbolsErr, err, binary.Read(relocations.Open(), file.ByteOrder, entries)); err != nil {
		return p, err
	}
	for _, entry := range entries {
		// Symbols leaves out the table's first entry.
		if i := elf.R_SYM64(entry.Info); i > 0 && symbols[i-1].Name == counter {
			p.calls = append(p.calls, entry.Off)
		}
	}
	for _, symbol := range symbols {
		if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC {
			p.functions = append(p.functions, symbol.Value)
		}
	}
	slices.Sort(p.calls)
	slices.Sort(p.functions)
	return p, nil
}

func (p program) addUnit(m Map, debug *dwarf.Data, unit *dwarf.Entry) error {
	rows, err := debug.LineReader(unit)
	if rows == nil {
		return err
	}
	for row, next := (dwarf.LineEntry{}), (dwarf.LineEntry{}); ; row = next {
		if err := rows.Next(&next); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		own := p.start <= row.Address && row.Address < next.Address && next.Address <= p.start+uint64(len(p.code))
		if !own || row.EndSequence || row.Line == 0 || p.onlyJumps(row.Address, next.Address) {
			continue
		}
		if block, counted := p.blockAt(row.Address); counted {
			if line := (Line{path.Clean(row.File.Name), row.Line}); !slices.Contains(m[block], line) {
				m[block] = append(m[block], line)
			}
		}
	}
}

// blockAt finds the block that an instruction is in. A function's prologue goes with its first.
func (p program) blockAt(address uint64) (Block, bool) {
	// On amd64 a call begins a byte before its operand.
	call := sort.Search(len(p.calls), func(i int) bool { return p.calls[i] > address+1 }) - 1
	function := sort.Search(len(p.functions), func(i int) bool { return p.functions[i] > address }) - 1
	if call < 0 || p.calls[call] < p.functions[function] {
		call++
	}
	if call == len(p.calls) || function+1 < len(p.functions) && p.calls[call] >= p.functions[function+1] {
		return 0, false
	}
	const operandBytes = 4
	return Block((p.calls[call] + operandBytes - 1 - p.start) / siteBytes), true
}

// onlyJumps reports whether code is no more than a break, a goto or a bare return.
// gcc gives those no counter, and lays them out after blocks that do not lead to them.
func (p program) onlyJumps(from, to uint64) bool {
	for code := p.code[from-p.start : to-p.start]; len(code) > 0; {
		size := p.jumpBytes(code)
		if size == 0 {
			return false
		}
		code = code[min(size, len(code)):]
	}
	return true
}

// jumpBytes is the size of the jump or no-op that code begins with, or zero.
func (p program) jumpBytes(code []byte) int {
	if p.machine == elf.EM_AARCH64 {
		const nop, branch = 0xd503201f, 0b000101
		if word := binary.LittleEndian.Uint32(code); word == nop || word>>26 == branch {
			return 4
		}
		return 0
	}
	switch code[0] {
	case 0x90: // nop
		return 1
	case 0xeb: // jmp rel8
		return 2
	case 0xe9: // jmp rel32
		return 5
	}
	return 0
}

// Compare orders lines by file, and then by number.
func (l Line) Compare(other Line) int {
	return cmp.Or(cmp.Compare(l.File, other.File), cmp.Compare(l.Number, other.Number))
}
