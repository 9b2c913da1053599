package record

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// prefilter tells from an event's encoding, in which its strings stand as they are,
// that its line cannot hold a text. The zero value drops nothing.
type prefilter struct {
	// fragments are pieces of the text that can only have come from one of those strings.
	fragments [][]byte
	folded    []byte
}

var (
	// No word of a line spans two of its event's fields.
	word = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[a-z0-9_\p{Lo}]+`) })
	// A word may begin with the end of an escape, such as \n, \x1b or \U000e0001.
	escapeEnd = regexp.MustCompile(`^[nrtvxu]?0{0,3}1?[0-9a-f]{0,5}`)
)

func newPrefilter(text string) *prefilter {
	// The words of a line that come from no string are these, and numbers.
	const added = "harness mqtt llm request response http from probe pin us at hz"
	s := new(prefilter)
	for _, w := range word().FindAllString(strings.ToLower(text), -1) {
		if strings.Trim(w, "0123456789") != "" && !strings.Contains(added, w) {
			s.fragments = append(s.fragments, appendFolded(nil, []byte(w[len(escapeEnd.FindString(w)):])))
		}
	}
	slices.SortFunc(s.fragments, func(a, b []byte) int { return len(b) - len(a) }) // the rarest first, most likely
	return s
}

// drop passes over the next event if it lacks a clue. It leaves to the decoder
// one that is larger than the buffer, or cut short.
func (s *prefilter) drop(in *bufio.Reader) bool {
	if len(s.fragments) == 0 {
		return false
	}
	encoded, err := in.Peek(messageSize(in))
	if err != nil || s.mayHold(encoded) {
		return false
	}
	_, err = in.Discard(len(encoded))
	return err == nil
}

func (s *prefilter) mayHold(encoded []byte) bool {
	s.folded = appendFolded(s.folded[:0], encoded)
	lacks := func(fragment []byte) bool { return !bytes.Contains(s.folded, fragment) }
	// Only these two letters outside ASCII have their lower case in it.
	return !slices.ContainsFunc(s.fragments, lacks) || bytes.Contains(encoded, []byte("\u0130")) || bytes.Contains(encoded, []byte("\u212a"))
}

// appendFolded makes the two cases of ASCII alike. That it makes other bytes alike
// too only lets more through.
func appendFolded(to, text []byte) []byte {
	const caseBit, caseBits = 0x20, 0x2020202020202020
	for ; len(text) >= 8; text = text[8:] {
		to = binary.NativeEndian.AppendUint64(to, binary.NativeEndian.Uint64(text)|caseBits)
	}
	for _, b := range text {
		to = append(to, b|caseBit)
	}
	return to
}

// messageSize is that of the next gob message with its length, or -1 if that is not
// of one or two bytes. Gob writes a length over 127 after its negated number of bytes.
func messageSize(in *bufio.Reader) int {
	switch head, err := in.Peek(3); {
	case err != nil:
	case head[0] < 0x80:
		return 1 + int(head[0])
	case head[0] == 0xff:
		return 2 + int(head[1])
	case head[0] == 0xfe:
		return 3 + int(binary.BigEndian.Uint16(head[1:]))
	}
	return -1
}
