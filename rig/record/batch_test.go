package record

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

// batchOf encodes events without the size that precedes a batch in a file.
func batchOf(events ...*event.Event) []byte {
	return (&stream{bytes: appendBatch(nil, events)}).field()
}

func columnsOf(events ...*event.Event) (c [][]byte) {
	in := stream{bytes: batchOf(events...)}
	for in.uint(); len(in.bytes) > 0; {
		c = append(c, bytes.Clone(in.field()))
	}
	return c
}

func assembled(count int, c [][]byte) []byte {
	var batch stream
	batch.putUint(count)
	for _, column := range c {
		batch.putField(column)
	}
	return batch.bytes
}

func published(payload string) *event.Event {
	return &event.Event{Origin: event.Node, Message: &event.Message{Topic: wire.Timeline, Payload: event.Payload(payload)}}
}

// FuzzBatch takes the columns between separators, so that a mutation can change one's size.
func FuzzBatch(f *testing.F) {
	const payload = `{"command_id":"7ff84f1af6","ts_ms":12345,"free":8000123}`
	logged := func(role wire.Role, uptimeMS int64, text string) *event.Event {
		return &event.Event{At: 9e6, Board: role, Line: &event.Line{Kind: event.Log, Level: "I", UptimeMS: uptimeMS, Tag: "mqtt", Text: text}}
	}
	events := []*event.Event{
		published(payload), logged(wire.Sensor, 7, "received: "+payload), logged(wire.Control, 8, "kept 7ff84f1af6"),
		logged(wire.Control, 0, "kept 12346"), published(strings.Replace(payload, "123", "124", 2)), published(payload),
		{At: 1e9, Board: wire.Control, Effect: &wire.Effect{Pin: 5, Signal: wire.SignalPulse, PulseUS: 1500}},
	}
	separator := []byte("\xfe|")
	for count := range events {
		f.Add(count+1, bytes.Join(columnsOf(events[:count+1]...), separator))
	}
	f.Fuzz(func(t *testing.T, count int, joined []byte) {
		events, err := readBatch(assembled(count, bytes.Split(joined, separator)))
		if err != nil {
			return
		}
		for _, e := range events {
			AppendLine(nil, e)
		}
		if again, err := readBatch(batchOf(events...)); err != nil || !reflect.DeepEqual(again, events) {
			t.Errorf("%q comes back as %q, with error %v", events, again, err)
		}
	})
}

// Each of these is a few kilobytes once it is compressed.
func TestABatchThatAsksForTooMuchIsDamaged(t *testing.T) {
	const many = 16 << 20
	zeros := make([]byte, many)
	for name, damage := range map[string]func(c [][]byte){
		"lanes":  func(c [][]byte) { c[laneSizes] = append(c[laneSizes], zeros...) },
		"pieces": func(c [][]byte) { c[formPieces] = append(binary.AppendUvarint(nil, many), zeros...) },
		"repeats of empty values": func(c [][]byte) {
			const values, events = 1 << 17, 1 << 10
			head := (&stream{bytes: c[formPieces]}).field()
			forms := stream{}
			forms.putField(head)
			forms.putField(zeros[:values+1])
			c[formPieces], c[valueWays], c[repeats], c[timeWays] = forms.bytes, zeros[:values], zeros[:events], zeros[:events]
			c[formWays] = append([]byte{newForm, newForm}, bytes.Repeat([]byte{earlierForm}, events)...)
			c[payloadWays] = append([]byte{newPayload}, bytes.Repeat([]byte{earlierPayload}, events)...)
			c[laneSizes], c[arrivals] = binary.AppendUvarint(nil, events), zeros[:events]
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, c := NewWithT(t), columnsOf(published("{}"))
			damage(c)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := readBatch(assembled(len(c[arrivals]), c))
			runtime.ReadMemStats(&after)
			g.Expect(err).To(MatchError(errDamaged))
			g.Expect(after.TotalAlloc - before.TotalAlloc).To(BeNumerically("<", 512<<20))
		})
	}
}

func TestTheFullestBatchesAreRead(t *testing.T) {
	var fullest batcher
	for full := false; !full; {
		full = fullest.add(published(""))
	}
	g := NewWithT(t)
	g.Expect(readBatch(batchOf(fullest.events...))).To(HaveLen(len(fullest.events)))
	// A request to the model is the largest event, and numbers cost the most.
	g.Expect(readBatch(batchOf(published("{" + strings.Repeat("1234,", 4<<20/5))))).To(HaveLen(1))
}
