package report

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// Three bytes of JSON can stand for hundreds in memory, so MaxBytes alone does
// not bound what a report costs to read.
const (
	// maxEntries bounds a list of anything but numbers, and the keys of an object.
	maxEntries = 250_000
	// maxObjects counts nulls too, which are read as empty objects.
	maxObjects = 4_000_000
	maxValues  = 50_000_000
)

// checkEntries refuses JSON that is past the limits. It leaves malformed JSON
// to the decoder, which stops at the same place.
func checkEntries(data []byte) error {
	if len(data) < 2*maxEntries {
		return nil
	}
	in := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	var objects, values int
	for {
		next := in.PeekKind()
		if next != ']' && next != '}' {
			values++
			within, entries := in.StackIndex(in.StackDepth())
			if within == '{' {
				entries /= 2
			}
			if entries >= maxEntries && (next != '0' || within == '{') {
				return fmt.Errorf("%.80s has more than the limit of %d entries", in.StackPointer().Parent(), maxEntries)
			}
		}
		if next == '{' || next == 'n' {
			objects++
		}
		if objects > maxObjects || values > maxValues {
			return fmt.Errorf("past the limits of %d objects and %d values for a report", maxObjects, maxValues)
		}
		if _, err := in.ReadToken(); err != nil {
			return nil //nolint:nilerr // the end of the input, or the decoder's to describe
		}
	}
}
