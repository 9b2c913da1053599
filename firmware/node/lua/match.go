package lua

import (
	"strings"

	glua "github.com/yuin/gopher-lua"
)

// search is a pattern at work on a text, one step of the script at a time.
type search struct {
	*run
	pattern
	text     string
	anchored bool

	whole span
	spans [maxCaptures]span
}

type span struct {
	start, end int
	// isPosition marks the capture "()".
	isPosition bool
}

// newSearch takes the text and the pattern from a function's first two arguments.
func (r *run) newSearch(state *glua.LState) *search {
	source, anchored := strings.CutPrefix(state.CheckString(2), "^")
	return r.searchFor(state, source, anchored)
}

func (r *run) searchFor(state *glua.LState, source string, anchored bool) *search {
	r.reserve(len(source) * itemBytes)
	parsed, err := parsePattern(source)
	if err != nil {
		state.RaiseError("%v", err)
	}
	return &search{run: r, pattern: parsed, text: state.CheckString(1), anchored: anchored}
}

// next finds the first match that starts at or after from, and does not end at notEnding.
func (s *search) next(from, notEnding int) bool {
	defer func(was bool) { s.unwatched = was }(s.unwatched)
	s.unwatched = s.unwatched || s.Release.PatternsOutliveDeadline
	for start := from; start <= len(s.text); start++ {
		if s.matches(s.items, start) && s.whole.end != notEnding {
			s.whole.start = start
			return true
		}
		if s.anchored {
			break
		}
	}
	return false
}

func (s *search) matches(items []item, at int) bool {
	s.step()
	if len(items) == 0 {
		s.whole.end = at
		return true
	}
	it, rest := &items[0], items[1:]
	switch it.kind {
	case oneOfSet:
		return s.matchesRepeated(it, rest, at)
	case balanced:
		end, ok := s.balancedEnd(it, at)
		return ok && s.matches(rest, end)
	case frontier:
		return !it.set.has(s.byteAt(at-1)) && it.set.has(s.byteAt(at)) && s.matches(rest, at)
	case atEnd:
		return at == len(s.text) && s.matches(rest, at)
	case backReference:
		earlier := s.textOf(s.spans[it.capture])
		return strings.HasPrefix(s.text[at:], earlier) && s.matches(rest, at+len(earlier))
	case captureEnd:
		s.spans[it.capture].end = at
	default:
		s.spans[it.capture] = span{start: at, end: at, isPosition: it.kind == capturePosition}
	}
	return s.matches(rest, at)
}

func (s *search) matchesRepeated(it *item, rest []item, at int) bool {
	fits := func(i int) bool { return i < len(s.text) && it.set.has(s.text[i]) }
	shortest, longest := at, len(s.text)
	switch it.repeat {
	case '-':
		for ; !s.matches(rest, at); at++ {
			if !fits(at) {
				return false
			}
		}
		return true
	case '+':
		shortest = at + 1
	case '?':
		longest = at + 1
	case 0:
		shortest, longest = at+1, at+1
	}
	end := at
	for end < longest && fits(end) {
		end++
	}
	for ; end >= shortest; end-- {
		if s.matches(rest, end) {
			return true
		}
	}
	return false
}

func (s *search) balancedEnd(it *item, at int) (end int, ok bool) {
	if at == len(s.text) || s.text[at] != it.open {
		return 0, false
	}
	depth := 1
	for end = at + 1; end < len(s.text) && depth > 0; end++ {
		switch s.text[end] {
		case it.shut:
			depth--
		case it.open:
			depth++
		}
	}
	return end, depth == 0
}

// byteAt is zero beyond either end, as the frontier pattern has it.
func (s *search) byteAt(i int) byte {
	if i < 0 || i >= len(s.text) {
		return 0
	}
	return s.text[i]
}

func (s *search) textOf(part span) string { return s.text[part.start:part.end] }

// values are the captures, or the whole match if the pattern has none.
func (s *search) values() []glua.LValue {
	spans := s.spans[:s.captures]
	if len(spans) == 0 {
		spans = []span{s.whole}
	}
	values := make([]glua.LValue, len(spans))
	for i, part := range spans {
		if values[i] = glua.LNumber(part.start + 1); !part.isPosition {
			values[i] = glua.LString(s.build(func(add func(string)) { add(s.textOf(part)) }))
		}
	}
	return values
}

// startOf is the offset that a function's third argument asks it to search from.
func startOf(state *glua.LState) int {
	return max(position(state.OptInt(3, 1), state.CheckString(1)), 1) - 1
}

func (r *run) find(state *glua.LState) int {
	if state.ToBool(4) {
		return findPlain(state)
	}
	s := r.newSearch(state)
	if !s.next(startOf(state), -1) {
		return push(state, glua.LNil)
	}
	return push(state, glua.LNumber(s.whole.start+1), glua.LNumber(s.whole.end)) + push(state, s.values()[:s.captures]...)
}

func findPlain(state *glua.LState) int {
	text, wanted, from := state.CheckString(1), state.CheckString(2), startOf(state)
	at := strings.Index(text[min(from, len(text)):], wanted)
	if from > len(text) || at < 0 {
		return push(state, glua.LNil)
	}
	return push(state, glua.LNumber(from+at+1), glua.LNumber(from+at+len(wanted)))
}

func (r *run) match(state *glua.LState) int {
	s := r.newSearch(state)
	if !s.next(startOf(state), -1) {
		return push(state, glua.LNil)
	}
	return push(state, s.values()...)
}

func (r *run) gmatch(state *glua.LState) int {
	// Here "^" is no anchor, which would end the iteration.
	s, from, lastEnd := r.searchFor(state, state.CheckString(2), false), startOf(state), -1
	// The upvalues are there to be weighed.
	return push(state, state.NewClosure(func(state *glua.LState) int {
		if !s.next(from, lastEnd) {
			return push(state, glua.LNil)
		}
		from, lastEnd = s.whole.end, s.whole.end
		return push(state, s.values()...)
	}, glua.LString(s.text), &glua.LUserData{Value: s.items}))
}

func (r *run) gsub(state *glua.LState) int {
	s, count := r.newSearch(state), 0
	state.CheckTypes(3, glua.LTString, glua.LTNumber, glua.LTTable, glua.LTFunction)
	replacement, most := state.Get(3), state.OptInt(4, len(s.text)+1)
	if s.anchored {
		most = min(most, 1)
	}
	replaced := r.build(func(add func(string)) {
		copied := 0
		for lastEnd := -1; count < most && s.next(copied, lastEnd); count++ {
			add(s.text[copied:s.whole.start])
			s.replace(replacement, add)
			copied, lastEnd = s.whole.end, s.whole.end
		}
		add(s.text[copied:])
	})
	return push(state, glua.LString(replaced), glua.LNumber(count))
}

func (s *search) replace(replacement glua.LValue, add func(string)) {
	var value glua.LValue
	switch replacement.Type() {
	case glua.LTTable:
		value = s.state.GetTable(replacement, s.values()[0])
	case glua.LTFunction:
		value = call(s.state, replacement, s.values()...)
	default:
		s.expand(replacement.String(), add)
		return
	}
	switch {
	case glua.LVIsFalse(value):
		add(s.textOf(s.whole))
	case glua.LVCanConvToString(value):
		add(value.String())
	default:
		s.state.RaiseError("invalid replacement value (a %s)", value.Type())
	}
}

// expand fills in a replacement string's %0 to %9.
func (s *search) expand(template string, add func(string)) {
	for {
		literal, rest, escaped := strings.Cut(template, "%")
		add(literal)
		switch {
		case !escaped:
			return
		case strings.HasPrefix(rest, "%"):
			add("%")
		case strings.HasPrefix(rest, "0"):
			add(s.textOf(s.whole))
		case rest != "" && rest[0] >= '1' && int(rest[0]-'0') <= min(max(s.captures, 1), 9):
			add(s.values()[rest[0]-'1'].String())
		default:
			s.state.RaiseError("invalid use of '%s' in replacement string", "%")
		}
		template = rest[1:]
	}
}
