package lua

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// A pattern is a Lua pattern as a list of items. gopher-lua's own matcher cannot
// be interrupted, and a few wildcards keep it busy for hours.
type pattern struct {
	items    []item
	captures int
}

type item struct {
	kind itemKind
	set  byteSet
	// repeat is one of "*+-?" after a set, or 0.
	repeat byte
	// open and shut are the delimiters of %b.
	open, shut byte
	capture    int
}

type itemKind uint8

const (
	oneOfSet itemKind = iota
	balanced
	frontier
	atEnd
	captureStart
	captureEnd
	capturePosition
	backReference
)

const (
	maxCaptures = 32
	// itemBytes is about the size of an item.
	itemBytes = 64
)

type byteSet [4]uint64

func (s *byteSet) add(b byte) { s[b/64] |= 1 << (b % 64) }

func (s *byteSet) has(b byte) bool { return s[b/64]&(1<<(b%64)) != 0 }

func (s *byteSet) invert() {
	for i := range s {
		s[i] = ^s[i]
	}
}

// classes are those of the C locale, and hold only ASCII.
var classes = map[rune]func(rune) bool{
	'a': unicode.IsLetter, 'c': unicode.IsControl, 'd': unicode.IsDigit,
	'l': unicode.IsLower, 's': unicode.IsSpace, 'u': unicode.IsUpper,
	'g': func(c rune) bool { return c > ' ' && c <= '~' },
	'p': func(c rune) bool { return unicode.IsPunct(c) || unicode.IsSymbol(c) },
	'w': func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) },
	'z': func(c rune) bool { return c == 0 },
	'x': func(c rune) bool { return unicode.Is(unicode.ASCII_Hex_Digit, c) },
}

// addEscaped adds what a percent sign and the letter stand for.
func (s *byteSet) addEscaped(letter byte) {
	inClass, ok := classes[unicode.ToLower(rune(letter))]
	if !ok {
		s.add(letter)
		return
	}
	for c := range rune(256) {
		if (c <= unicode.MaxASCII && inClass(c)) == unicode.IsLower(rune(letter)) {
			s.add(byte(c))
		}
	}
}

type patternParser struct {
	pattern
	rest string
	// unfinished has the captures that are still open, innermost last.
	unfinished []int
	finished   [maxCaptures]bool
}

func parsePattern(text string) (pattern, error) {
	p := patternParser{rest: text}
	for p.rest != "" {
		next, err := p.item()
		if err != nil {
			return pattern{}, err
		}
		p.items = append(p.items, next)
	}
	if len(p.unfinished) > 0 {
		return pattern{}, errors.New("unfinished capture")
	}
	return p.pattern, nil
}

func (p *patternParser) skip(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *patternParser) take() byte {
	b := p.rest[0]
	p.rest = p.rest[1:]
	return b
}

func (p *patternParser) item() (item, error) {
	switch {
	case p.skip("("):
		return p.openCapture()
	case p.skip(")"):
		return p.closeCapture()
	case p.rest == "$":
		p.take()
		return item{kind: atEnd}, nil
	case p.skip("%b"):
		if len(p.rest) < 2 {
			return item{}, errors.New("malformed pattern (missing arguments to '%b')")
		}
		return item{kind: balanced, open: p.take(), shut: p.take()}, nil
	case p.skip("%f"):
		if !p.skip("[") {
			return item{}, errors.New("missing '[' after '%f' in pattern")
		}
		set, err := p.bracket()
		return item{kind: frontier, set: set}, err
	case len(p.rest) > 1 && p.rest[0] == '%' && unicode.IsDigit(rune(p.rest[1])):
		p.take()
		number := int(p.take() - '0')
		if number == 0 || !p.finished[number-1] {
			return item{}, fmt.Errorf("invalid capture index %%%d in pattern", number)
		}
		return item{kind: backReference, capture: number - 1}, nil
	}
	set, err := p.single()
	next := item{kind: oneOfSet, set: set}
	if p.rest != "" && strings.IndexByte("*+-?", p.rest[0]) >= 0 {
		next.repeat = p.take()
	}
	return next, err
}

func (p *patternParser) openCapture() (item, error) {
	index := p.captures
	if index == maxCaptures {
		return item{}, errors.New("too many captures")
	}
	p.captures++
	if p.skip(")") {
		return item{kind: capturePosition, capture: index}, nil
	}
	p.unfinished = append(p.unfinished, index)
	return item{kind: captureStart, capture: index}, nil
}

func (p *patternParser) closeCapture() (item, error) {
	last := len(p.unfinished) - 1
	if last < 0 {
		return item{}, errors.New("invalid pattern capture")
	}
	index := p.unfinished[last]
	p.unfinished, p.finished[index] = p.unfinished[:last], true
	return item{kind: captureEnd, capture: index}, nil
}

func (p *patternParser) single() (set byteSet, err error) {
	switch {
	case p.skip("["):
		return p.bracket()
	case p.skip("."):
		set.invert()
	case p.rest == "%":
		return set, errors.New("malformed pattern (ends with '%')")
	case p.skip("%"):
		set.addEscaped(p.take())
	default:
		set.add(p.take())
	}
	return set, nil
}

// bracket reads a set after its "[". A "]" that comes first is a member.
func (p *patternParser) bracket() (set byteSet, err error) {
	negated := p.skip("^")
	for first := true; first || !p.skip("]"); first = false {
		switch {
		case len(p.rest) < 2:
			return set, errors.New("malformed pattern (missing ']')")
		case p.skip("%"):
			set.addEscaped(p.take())
		case len(p.rest) > 2 && p.rest[1] == '-' && p.rest[2] != ']':
			for c := int(p.rest[0]); c <= int(p.rest[2]); c++ {
				set.add(byte(c))
			}
			p.rest = p.rest[3:]
		default:
			set.add(p.take())
		}
	}
	if negated {
		set.invert()
	}
	return set, nil
}
