// Package intent guesses from keywords what a prompt asks for. The agent uses
// it to skip the LLM, and to refuse tools and claims that the prompt gives no
// ground for.
package intent

import (
	"iter"
	"slices"
	"strings"
)

// Reader says how keywords are read.
type Reader struct {
	// InsideWords finds a keyword anywhere, so that "failed" mentions the LED.
	InsideWords bool
	// MillisAsMinutes reads only a unit's first letter, so that "ms" is minutes.
	MillisAsMinutes bool
}

// Text is a prompt or an answer, ready to be asked about.
type Text struct {
	reader Reader
	lower  string
}

// Read prepares a text.
func (r Reader) Read(text string) Text { return Text{reader: r, lower: strings.ToLower(text)} }

// IsLocal reports whether the text is about this board rather than the mesh.
func (t Text) IsLocal() bool { return t.has(local) }

// AsksClimate reports whether the text asks for the room's temperature or humidity.
func (t Text) AsksClimate() bool { return t.has(climate) && !t.has(weather) }

// AsksHardware reports whether the text is about a sensor or an output on the mesh.
func (t Text) AsksHardware() bool {
	return t.has(climate) || t.aboutLight() || t.has(pinOutput) || t.has(servo)
}

// ClaimsDispatch reports whether the text says that a mesh command was sent.
func (t Text) ClaimsDispatch() bool { return t.has(meshNames) && t.has(dispatched) }

func (t Text) aboutLight() bool { return t.has(light) && !t.aboutLux() }

func (t Text) aboutLux() bool { return t.has(luxSensor) || t.has(luxTopic) && t.has(luxAsks) }

func (t Text) has(set words) bool {
	for range t.mentions(set) {
		return true
	}
	return false
}

// mentions yields the offset of each mention of a keyword in the set.
func (t Text) mentions(set words) iter.Seq[int] {
	return func(yield func(int) bool) {
		for word := range strings.SplitSeq(string(set), ",") {
			for from := 0; ; {
				i := strings.Index(t.lower[from:], word)
				if i < 0 {
					break
				}
				start := from + i
				from = start + len(word)
				if (t.reader.InsideWords || t.isWord(start, from)) && !yield(start) {
					return
				}
			}
		}
	}
}

// isWord reports whether a span is a whole word, perhaps inflected. Chinese
// has no spaces, so any span of it is.
func (t Text) isWord(start, end int) bool {
	if !isLetter(rune(t.lower[start])) {
		return true
	}
	if start > 0 && isLetter(rune(t.lower[start-1])) {
		return false
	}
	rest := t.lower[end:]
	ending := rest[:len(rest)-len(strings.TrimLeftFunc(rest, isLetter))]
	return slices.Contains([]string{"", "s", "es", "d", "ed", "ing"}, ending)
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' }
