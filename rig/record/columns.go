package record

import (
	"encoding/binary"
	"errors"
	"slices"
)

// column names one of a batch's streams of bytes. Values of one kind are kept
// together, because they compress far better so.
type column int

const (
	formPieces column = iota
	words
	formWays
	payloadWays
	repeats
	valueWays
	numbers
	timeWays
	uptimeWays
	uptimes
	laneSizes
	arrivals
	gaps
	columnCount
)

var errDamaged = errors.New("it is damaged")

// stream is bytes that are added at one end, or taken from the other.
type stream struct {
	bytes []byte
	// short is set once more was asked of it than it had. It then gives zeros.
	short bool
}

func (s *stream) putUint(n int)       { s.bytes = binary.AppendUvarint(s.bytes, uint64(n)) }
func (s *stream) putInt(n int64)      { s.bytes = binary.AppendVarint(s.bytes, n) }
func (s *stream) putText(text string) { s.putUint(len(text)); s.bytes = append(s.bytes, text...) }

func (s *stream) putField(field []byte) { s.putUint(len(field)); s.bytes = append(s.bytes, field...) }

func (s *stream) putFlag(set bool) {
	if set {
		s.putUint(1)
	} else {
		s.putUint(0)
	}
}

func (s *stream) flag() bool { return s.uint() != 0 }

func (s *stream) uint() int {
	n, size := binary.Uvarint(s.bytes)
	if !s.skip(size, int(n) >= 0 && size > 0) {
		return 0
	}
	return int(n)
}

func (s *stream) int() int64 {
	n, size := binary.Varint(s.bytes)
	s.skip(size, size > 0)
	return n
}

// field takes what putField or putText has put, without copying it.
func (s *stream) field() []byte {
	size := s.uint()
	if all := s.bytes; s.skip(size, size <= len(all)) {
		return all[:size]
	}
	return nil
}

func (s *stream) text() string { return string(s.field()) }

func (s *stream) skip(size int, sound bool) bool {
	if !sound {
		s.bytes, s.short = nil, true
		return false
	}
	s.bytes = s.bytes[size:]
	return true
}

type columns [columnCount]stream

func (c *columns) short() bool {
	return slices.ContainsFunc(c[:], func(s stream) bool { return s.short })
}
