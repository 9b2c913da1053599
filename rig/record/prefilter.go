package record

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// prefilter tells from a batch, in which each word that is no number stands as it is,
// that none of its lines can hold a text. The zero value drops nothing.
type prefilter struct {
	// fragments are pieces of the text that can only have come from one of those words.
	fragments [][]byte
	folded    []byte
}

var (
	// No such word spans two of an event's fields, or a form and its value.
	word = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[a-z0-9]+|\p{Lo}+`) })
	// A word may begin with the end of an escape, such as \n, \x1b or \U000e0001.
	escapeEnd = regexp.MustCompile(`^[nrtvxu]?0{0,3}1?[0-9a-f]{0,5}`)
)

func newPrefilter(text string) *prefilter {
	// The words of a line that come from no string are these, and numbers.
	const added = "harness mqtt llm request response http from probe pin us at hz"
	s := new(prefilter)
	for _, w := range word().FindAllString(strings.ToLower(text), -1) {
		if sure := w[len(escapeEnd.FindString(w)):]; strings.Trim(sure, "0123456789") != "" && !strings.Contains(added, w) {
			s.fragments = append(s.fragments, appendFolded(nil, []byte(sure)))
		}
	}
	slices.SortFunc(s.fragments, func(a, b []byte) int { return len(b) - len(a) }) // the rarest first, most likely
	return s
}

func (s *prefilter) mayHold(encoded []byte) bool {
	if len(s.fragments) == 0 {
		return true
	}
	s.folded = appendFolded(s.folded[:0], encoded)
	lacks := func(fragment []byte) bool { return !bytes.Contains(s.folded, fragment) }
	// Only these two letters outside ASCII have their lower case in it.
	return !slices.ContainsFunc(s.fragments, lacks) || bytes.Contains(encoded, []byte("\u0130")) || bytes.Contains(encoded, []byte("\u212a"))
}

// caseBit is all that tells the two cases of an ASCII letter apart.
const caseBit = 0x20

// appendFolded makes the two cases of ASCII alike. That it makes other bytes alike
// too only lets more through.
func appendFolded(to, text []byte) []byte {
	const caseBits = caseBit * 0x0101010101010101
	for ; len(text) >= 8; text = text[8:] {
		to = binary.NativeEndian.AppendUint64(to, binary.NativeEndian.Uint64(text)|caseBits)
	}
	for _, b := range text {
		to = append(to, b|caseBit)
	}
	return to
}
