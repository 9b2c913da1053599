package record

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"meshbench/rig/event"
)

// A batch is a few thousand events, stored so that they compress well, and can be read with
// no other batch. Boards print the same texts again and again, with other numbers and ids, so
// each source's events are stored together, each text as a form and its values, and each
// payload once. What batches have in common, such as a boot's lines, is left to zstd.
const (
	batchBytes = 2 << 20
	// A damaged file can ask for any amount of work. These bound a batch, both as it is stored and once it is read.
	mostBatchBytes = 64 << 20
	mostLanes      = 64
)

// The ways to store a payload. An earlier one's distance from the last that was repeated is in a column of its own.
const (
	noPayload = iota
	newPayload
	earlierPayload
)

type payload struct {
	index  int
	text   string
	values []string
}

// lanes has the events of each source, in order.
type lanes [][]*event.Event

// lanesOf puts the broker first, as it has the payloads in the order in which boards hear them.
func lanesOf(events []*event.Event) (all lanes) {
	bySource := map[string][]*event.Event{}
	for _, e := range events {
		source := e.Source()
		if e.Message != nil {
			source = ""
		}
		bySource[source] = append(bySource[source], e)
	}
	for _, source := range slices.Sorted(maps.Keys(bySource)) {
		all = append(all, bySource[source])
	}
	return all
}

// due lists the lanes that have events left, by the time of the first. Nearly always, that is the order of arrival.
func (l lanes) due(list []int) []int {
	list = list[:0]
	for i, lane := range l {
		if len(lane) > 0 {
			list = append(list, i)
		}
	}
	slices.SortStableFunc(list, func(a, b int) int { return cmp.Compare(l[a][0].At, l[b][0].At) })
	return list
}

type batchWriter struct {
	textWriter
	fields   fields
	payloads map[string]payload
	repeated int
}

// appendBatch appends the size of a batch, and then the batch: its number of events, and its columns.
func appendBatch(to []byte, events []*event.Event) []byte {
	w := batchWriter{textWriter: textWriter{byPieces: map[string]*form{}}, payloads: map[string]payload{}}
	lanes := lanesOf(events)
	for _, lane := range lanes {
		w.columns[laneSizes].putUint(len(lane))
		var times times
		for _, e := range lane {
			head, payload := w.fields.split(e)
			w.putText(string(head))
			w.putPayload(payload)
			times.put(&w.columns, e)
		}
	}
	var due []int
	for _, e := range events {
		due = lanes.due(due)
		place := slices.IndexFunc(due, func(i int) bool { return lanes[i][0] == e })
		w.columns[arrivals].putUint(place)
		lanes[due[place]] = lanes[due[place]][1:]
	}

	var batch stream
	batch.putUint(len(events))
	for _, column := range &w.columns {
		batch.putField(column.bytes)
	}
	return append(binary.AppendUvarint(to, uint64(len(batch.bytes))), batch.bytes...)
}

func (w *batchWriter) putPayload(text string) {
	switch earlier, found := w.payloads[text]; {
	case text == "":
		w.columns[payloadWays].putUint(noPayload)
	case found:
		w.columns[payloadWays].putUint(earlierPayload)
		w.columns[repeats].putInt(int64(earlier.index - w.repeated))
		w.repeated = earlier.index
		w.remember(earlier.values...)
	default:
		w.columns[payloadWays].putUint(newPayload)
		w.payloads[text] = payload{index: len(w.payloads), values: w.putText(text)}
	}
}

type batchReader struct {
	textReader
	payloads []payload
	repeated int
	buffer   []byte
}

// eventsIn counts the events of a batch.
func eventsIn(batch []byte) int {
	return min((&stream{bytes: batch}).uint(), mostBatchBytes/eventBytes)
}

func readBatch(batch []byte) ([]*event.Event, error) {
	var r batchReader
	in := stream{bytes: batch}
	count := in.uint()
	for i := range r.columns {
		r.columns[i].bytes = in.field()
	}
	lanes, ok := r.lanes()
	if !ok || in.short {
		return nil, errDamaged
	}
	var events []*event.Event
	for due := lanes.due(nil); len(due) > 0; due = lanes.due(due) {
		place := r.columns[arrivals].uint()
		if place >= len(due) {
			return nil, errDamaged
		}
		events, lanes[due[place]] = append(events, lanes[due[place]][0]), lanes[due[place]][1:]
	}
	if len(events) != count || r.columns.short() {
		return nil, errDamaged
	}
	return events, nil
}

func (r *batchReader) lanes() (all lanes, ok bool) {
	for len(r.columns[laneSizes].bytes) > 0 {
		if len(all) == mostLanes {
			return nil, false
		}
		var lane []*event.Event
		var times times
		for range r.columns[laneSizes].uint() {
			payload := r.event()
			e, sound := join(r.buffer, payload)
			if !sound || r.columns.short() || !r.afford(eventBytes) {
				return nil, false
			}
			times.take(&r.columns, e)
			lane = append(lane, e)
		}
		all = append(all, lane)
	}
	return all, true
}

// event reads an event's head into the buffer, and returns its payload.
func (r *batchReader) event() (text string) {
	r.buffer, _ = r.appendText(r.buffer[:0])
	switch r.columns[payloadWays].uint() {
	case newPayload:
		whole, values := r.appendText(r.buffer[len(r.buffer):])
		r.payloads = append(r.payloads, payload{text: string(whole), values: values})
		return r.payloads[len(r.payloads)-1].text
	case earlierPayload:
		if r.repeated += int(r.columns[repeats].int()); r.repeated < 0 || r.repeated >= len(r.payloads) {
			r.damaged = true
			return ""
		}
		if earlier := r.payloads[r.repeated]; r.afford(len(earlier.text) + len(earlier.values)*stringBytes) {
			r.remember(earlier.values...)
			return earlier.text
		}
	}
	return ""
}
