package record

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"

	"meshbench/rig/event"
)

// AppendLine appends an event as a line of a whole recording: with its time and its source.
func AppendLine(line []byte, e *event.Event) []byte {
	return e.AppendText(fmt.Appendf(event.AppendStamp(line, e.At), "%-11s ", e.Source()))
}

// Lines yields a line for each event of a recording, for a search for text in any
// case. A line that cannot hold the text may be left empty, which spares decoding it.
// A line lasts until the next is asked for.
func Lines(run fs.FS, text string) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var line []byte
		for e, err := range filteredEvents(newPrefilter(text), run) {
			if line = line[:0]; e != nil {
				line = AppendLine(line, e)
			}
			if !errors.Is(err, ErrCutShort) && !yield(line, err) {
				return
			}
		}
	}
}
