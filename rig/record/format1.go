package record

import (
	"encoding/gob"
	"errors"
	"io"

	"meshbench/rig/event"
)

// format1 reads a file of the first release. It is one session, of gob values: a header, then events.
func (r *reader) format1(yield func(*event.Event, error) bool) {
	decoder := gob.NewDecoder(r.in)
	var found string
	switch err := decoder.Decode(&found); {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		yield(nil, r.named(ErrCutShort))
		return
	case err != nil || found != "meshbench recording 1":
		yield(nil, r.named(errors.New("not a recording that this version of meshbench reads")))
		return
	}
	for {
		e := new(event.Event)
		switch err := decoder.Decode(e); {
		case errors.Is(err, io.EOF):
			return
		case err != nil:
			yield(nil, r.named(err))
			return
		case !yield(e, nil):
			return
		}
	}
}
