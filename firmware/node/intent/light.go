package intent

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	maxColours = 8
	maxSeconds = 600
	maxMinutes = 30
)

// LightColour returns the one colour that the text asks of the status light.
func (t Text) LightColour() (string, bool) {
	if !t.aboutLight() {
		return "", false
	}
	for _, c := range colours() {
		if t.has(c.words) {
			return c.name, true
		}
	}
	return "", false
}

// LightSequence returns the colours that the text asks for one after another,
// or nil if it asks for no sequence.
func (t Text) LightSequence() []string {
	if !t.aboutLight() || !t.has(steps) {
		return nil
	}
	byOffset := map[int]string{}
	for _, c := range append(colours(), colour{"purple", "violet"}) {
		for offset := range t.mentions(c.words) {
			byOffset[offset] = c.name
		}
	}
	var sequence []string
	for _, offset := range slices.Sorted(maps.Keys(byOffset)) {
		sequence = append(sequence, byOffset[offset])
	}
	if sequence = slices.Compact(sequence); len(sequence) < 2 {
		return nil
	}
	return sequence[:min(len(sequence), maxColours)]
}

// StepDelay is the pause that the text asks for between colours.
func (t Text) StepDelay() time.Duration {
	for rest := t.lower; ; {
		start := strings.IndexFunc(rest, unicode.IsDigit)
		if start < 0 {
			return t.spelledDelay()
		}
		digits := rest[start:]
		rest = strings.TrimLeftFunc(digits, unicode.IsDigit)
		// Atoi saturates on overflow, and the unit's cap then applies.
		count, _ := strconv.Atoi(digits[:len(digits)-len(rest)])
		if delay, ok := t.delayIn(strings.TrimLeft(rest, " "), count); ok {
			return delay
		}
	}
}

func (t Text) delayIn(unit string, count int) (time.Duration, bool) {
	is := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(unit, name) })
	}
	switch {
	case is("ms", "milli", "毫秒") && !t.reader.MillisAsMinutes:
		return time.Duration(min(count, maxSeconds*1000)) * time.Millisecond, true
	case is("s", "秒"):
		return time.Duration(min(count, maxSeconds)) * time.Second, true
	case is("m", "分"):
		return time.Duration(min(count, maxMinutes)) * time.Minute, true
	}
	return 0, false
}

func (t Text) spelledDelay() time.Duration {
	switch {
	case t.has("一秒"):
	case t.has("两秒,二秒"):
		return 2 * time.Second
	case t.has("三秒"):
		return 3 * time.Second
	case t.has("十秒"):
		return 10 * time.Second
	}
	return time.Second
}
