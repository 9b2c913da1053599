package record_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

// everyField is what the files in testdata hold. They never change, as users' runs look like them.
func everyField() []*event.Event {
	return []*event.Event{
		{At: 1, Origin: event.Node, Board: wire.Sensor, Line: &event.Line{Kind: event.Log, Level: "I", UptimeMS: 5, Tag: "tag", Text: "text"}},
		{At: 2, Origin: event.Harness, Message: &event.Message{Topic: wire.PolicyCheck, Payload: "{}", Retained: true}},
		{At: 3, LLM: &event.LLM{Call: 1, Script: "script", Path: "/v1/messages", Status: 200, Body: "{}"}},
		{At: 4, Effect: &wire.Effect{Pin: 1, Signal: "pwm", Level: 1, R: 2, G: 3, B: 4, PulseUS: 5, DutyPercent: 6, FrequencyHz: 7}},
		{At: 5, Chat: &event.Chat{Channel: "feishu", ChatID: "chat", Text: "text"}},
		{At: 6, Incident: &event.Incident{Kind: event.LinkLost, Link: event.ConsoleLink, Detail: "EOF"}},
		{At: 7, Mark: &event.Mark{Kind: event.Stimulus, ID: "a.1", Parent: "a", Text: "text"}},
	}
}

func TestAStoredRecordingOpensWhole(t *testing.T) {
	for name, events := range map[string][]*event.Event{"format-1.zst": everyField(), "format-2.zst": append(everyField(), alike(1, 3)...)} {
		stored, err := os.ReadFile(filepath.Join("testdata", name))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		NewWithT(t).Expect(read(stored)).To(Equal(events), name)
	}
}

// alike is a mesh's events for some commands, which differ from another seed's in their times, numbers and ids.
func alike(seed uint64, commands int) (events []*event.Event) {
	random, at := rand.New(rand.NewPCG(seed, 0)), time.Duration(0)
	for range commands {
		at += time.Duration(random.Int64N(int64(time.Second)))
		id := fmt.Sprintf("%010x", random.Int64N(1<<40))
		payload := fmt.Sprintf(`{"command_id":%q,"ttl_ms":30000,"ts_ms":%d,"free":%d}`, id, at.Milliseconds(), 8_000_000+random.IntN(100))
		events = append(events, &event.Event{At: at, Origin: event.Node, Message: &event.Message{Topic: wire.Timeline, Payload: event.Payload(payload)}})
		for _, role := range wire.MeshRoles() {
			for i, text := range []string{"received: " + payload, "kept " + id} {
				line := &event.Line{Kind: event.Log, Level: "I", UptimeMS: at.Milliseconds(), Tag: "mqtt", Text: text}
				const secondLine = 33 * 86805
				events = append(events, &event.Event{At: at + time.Duration(i)*secondLine, Origin: event.Node, Board: role, Line: line})
			}
		}
	}
	return events
}

// fill draws each exported field, so that one which is added to an event and not to the format fails the test.
func fill(t *rapid.T, v reflect.Value) {
	piece := rapid.OneOf(rapid.SampledFrom([]string{"{", " ", "1234", "1240", "0042", "7ff84f1af6", "9223372036854775808", "\xff\x00"}), rapid.StringN(0, 3, -1))
	switch v.Kind() {
	case reflect.String:
		v.SetString(strings.Join(rapid.SliceOfN(piece, 0, 4).Draw(t, "text"), ""))
	case reflect.Bool:
		v.SetBool(rapid.Bool().Draw(t, "flag"))
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && value.Kind() != reflect.Pointer {
				fill(t, value)
			}
		}
	default:
		v.SetInt(rapid.Int64().Draw(t, "number"))
	}
}

func TestEventsComeBackAsTheyWere(t *testing.T) {
	anyEvent := rapid.Custom(func(t *rapid.T) *event.Event {
		e := new(event.Event)
		fill(t, reflect.ValueOf(e).Elem())
		var kinds []reflect.Value
		for _, value := range reflect.ValueOf(e).Elem().Fields() {
			if value.Kind() == reflect.Pointer {
				kinds = append(kinds, value)
			}
		}
		kind := kinds[rapid.IntRange(0, len(kinds)-1).Draw(t, "kind")]
		kind.Set(reflect.New(kind.Type().Elem()))
		fill(t, kind.Elem())
		return e
	})
	var batches [][]*event.Event
	for seed := range 100 {
		batches = append(batches, rapid.SliceOfN(rapid.OneOf(anyEvent, rapid.SampledFrom(alike(1, 3))), 1, 40).Example(seed))
	}
	events, err := read(recordedInBatches(t, batches))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(events).To(HaveLen(len(slices.Concat(batches...))))
	for i, e := range slices.Concat(batches...) {
		NewWithT(t).Expect(events[i]).To(Equal(e))
	}
}
