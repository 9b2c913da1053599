// Package backtrace turns the addresses of a panic into functions and source
// lines, from the build's ELF file and with no toolchain.
package backtrace

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"debug/dwarf"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"meshbench/firmware/image"
)

// Frame is one call. What the ELF file does not know, as in ROM, is left zero.
// For inlined code, File and Line are its own and Function is its host.
type Frame struct {
	PC       uint64
	Function string
	File     string
	Line     int
}

func (f Frame) String() string {
	text := fmt.Sprintf("0x%08x %s", f.PC, cmp.Or(f.Function, "??"))
	if f.File == "" {
		return text
	}
	return fmt.Sprintf("%s at %s:%d", text, path.Base(f.File), f.Line)
}

// Decoder holds one build's symbols. It is not safe for concurrent use.
type Decoder struct {
	// functions are sorted by address.
	functions []elf.Symbol
	debug     *dwarf.Data // nil without debug information
	pair      *regexp.Regexp
}

// Open loads the build's ELF file. It refuses one that the app image was not
// made from, since its answers would look right and be wrong.
func Open(build image.Build) (*Decoder, error) {
	if build.ELF == "" {
		return nil, errors.New("the build has no ELF file beside its app image")
	}
	data, err := os.ReadFile(build.ELF)
	if err != nil {
		return nil, err
	}
	if fmt.Sprintf("%x", sha256.Sum256(data)) != build.ELFSHA256 {
		return nil, fmt.Errorf("%s is not the ELF file that the app image was made from", build.ELF)
	}
	decoder, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", build.ELF, err)
	}
	return decoder, nil
}

// Parse loads the content of an ELF file.
func Parse(data []byte) (*Decoder, error) {
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	symbols, err := file.Symbols()
	if err != nil {
		return nil, err
	}
	functions := slices.DeleteFunc(symbols, func(s elf.Symbol) bool { return elf.ST_TYPE(s.Info) != elf.STT_FUNC || s.Size == 0 })
	slices.SortStableFunc(functions, func(a, b elf.Symbol) int { return cmp.Compare(a.Value, b.Value) })
	debug, _ := file.DWARF() // Function names are worth having without lines.
	return &Decoder{functions: functions, debug: debug, pair: regexp.MustCompile(`0x([[:xdigit:]]{8}):0x[[:xdigit:]]{8}`)}, nil
}

// Decode resolves each "0xPC:0xSP" of a "Backtrace:" line, innermost call first.
func (d *Decoder) Decode(line string) []Frame {
	var frames []Frame
	for _, match := range d.pair.FindAllStringSubmatch(line, -1) {
		pc, _ := strconv.ParseUint(match[1], 16, 32) // The pattern admits only what parses.
		frames = append(frames, d.Frame(pc))
	}
	return frames
}

// Frame resolves one address.
func (d *Decoder) Frame(pc uint64) Frame {
	frame := Frame{PC: pc, Function: d.Function(pc)}
	if frame.Function != "" && d.debug != nil {
		frame.File, frame.Line = d.source(pc)
	}
	return frame
}

// Function names the function at an address, or returns "".
func (d *Decoder) Function(pc uint64) string {
	after := sort.Search(len(d.functions), func(i int) bool { return d.functions[i].Value > pc })
	if after == 0 || pc >= d.functions[after-1].Value+d.functions[after-1].Size {
		return ""
	}
	return d.functions[after-1].Name
}

// IsLibrary reports whether a project's file is not the firmware's own, and so no place to look for a fault.
func IsLibrary(file string) bool {
	return strings.Contains(file, "cJSON") || strings.HasPrefix(file, "managed_components/")
}

// source scans the whole line table of pc's file. LineReader.SeekPC expects
// rising addresses, but ESP-IDF scatters a file's functions over flash and IRAM.
func (d *Decoder) source(pc uint64) (file string, line int) {
	unit, err := d.debug.Reader().SeekPC(pc)
	if err != nil {
		return "", 0
	}
	rows, err := d.debug.LineReader(unit)
	if err != nil || rows == nil {
		return "", 0
	}
	for row, next := (dwarf.LineEntry{}), (dwarf.LineEntry{}); rows.Next(&next) == nil; row = next {
		if row.File != nil && !row.EndSequence && row.Address <= pc && pc < next.Address {
			return row.File.Name, row.Line
		}
	}
	return "", 0
}
