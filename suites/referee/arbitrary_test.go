package referee_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	"github.com/tidwall/sjson"
	"pgregory.net/rapid"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

var (
	anyBench = rapid.SampledFrom([]func(*event.Wiring){privateBench, sharedBench, consolesOnly})
	anyRole  = rapid.SampledFrom([]wire.Role{wire.Coordinator, wire.Sensor, wire.Control, wire.Guardian, wire.Edge, ""})
	anyKey   = rapid.SampledFrom([]string{
		"command_id", "trace_id", "action", "target_role", "target_node", "args", "args_json", "decision", "status", "event", "type", "role",
	})
	anyValue = rapid.SampledFrom([]string{
		`null`, `-1e999`, `[]`, `{"pin":4}`, `""`, `"\ud800\n"`, `"cmd-1"`, `"allow"`, `"deny"`, `"ok"`, `"gpio_write"`, `"sensor_agent"`,
		`"control_emergency_stop"`, `"mqtt_connected"`, `"` + strings.Repeat("温", 20) + `"`,
	})
	soundMessages = []event.Message{
		{Topic: wire.PolicyCheck, Payload: checkJSON}, {Topic: wire.Decision, Payload: allowJSON},
		{Topic: "roles/control_agent/command", Payload: commandJSON}, {Topic: wire.Timeline, Payload: resultJSON},
		{Topic: wire.Timeline, Payload: timelineJSON}, {Topic: "nodes/g/events", Payload: auditJSON}, {Topic: wire.StateBoard, Payload: boardJSON},
	}
)

// anyMessage is a sound one that may have been altered, cut, spliced or sent astray.
func anyMessage(t *rapid.T) (wire.Topic, string) {
	m := rapid.SampledFrom(soundMessages).Draw(t, "message")
	payload := string(m.Payload)
	for _, key := range rapid.SliceOfN(anyKey, 0, 3).Draw(t, "keys") {
		payload, _ = sjson.SetRaw(payload, key, anyValue.Draw(t, key))
	}
	switch at := rapid.IntRange(0, len(payload)).Draw(t, "at"); rapid.IntRange(0, 5).Draw(t, "damage") {
	case 3:
		payload = payload[:at]
	case 4:
		payload = payload[:at] + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + payload[at:]
	case 5:
		m.Topic = rapid.SampledFrom(soundMessages).Draw(t, "topic").Topic
	}
	return m.Topic, payload
}

func TestAnyRecordingGivesFindingsThatAReportCanHold(t *testing.T) {
	incidents := []event.IncidentKind{event.Reset, event.Crash, event.PowerOff, event.LinkLost, event.LinkUp, event.Fault, event.Healed}
	rapid.Check(t, func(t *rapid.T) {
		recording := newTape(anyBench.Draw(t, "bench"))
		publish := func(t *rapid.T) {
			topic, payload := anyMessage(t)
			recording.publish(anyRole.Draw(t, "role"), topic, payload)
		}
		t.Repeat(map[string]func(*rapid.T){
			"board": publish,
			"forge": func(t *rapid.T) { recording.forged(); publish(t) },
			"trial": func(*rapid.T) { recording.next() },
			"light": func(*rapid.T) { recording.light() },
			"run": func(t *rapid.T) {
				recording.run(rapid.SampledFrom([]edits{nil, failure, aStop, {"cmd-123456", ""}, {"set_status_light", "\xff"}}).Draw(t, "edits"))
			},
			"incident": func(t *rapid.T) {
				origin := rapid.SampledFrom([]event.Origin{event.Node, event.Harness}).Draw(t, "origin")
				recording.incident(origin, anyRole.Draw(t, "role"), event.Incident{Kind: rapid.SampledFrom(incidents).Draw(t, "kind")})
			},
		})
		if rapid.Bool().Draw(t, "shuffled") {
			recording.events = rapid.Permutation(recording.events).Draw(t, "order")
		}

		g, findings := NewWithT(t), recording.judge()
		g.Expect(recording.judge()).To(Equal(findings))
		for _, f := range findings {
			counted := 0
			for _, v := range f.Violations {
				counted += v.Count
				g.Expect(v.Events).NotTo(BeEmpty())
				g.Expect(v.Claim).To(And(Satisfy(utf8.ValidString), Not(ContainSubstring("\n"))))
			}
			g.Expect(counted).To(Equal(f.Broken))
		}
	})
}

func TestNoOutsidersMessageAccusesABoardOnASharedBroker(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		recording := newTape(sharedBench)
		for _, steps := range rapid.SliceOfN(rapid.SampledFrom(soundCommands), 1, 4).Draw(t, "commands") {
			for _, step := range steps {
				for range rapid.IntRange(0, 2).Draw(t, "messages") {
					topic, payload := anyMessage(t)
					recording.stranger().publish("", topic, payload)
				}
				step(recording)
			}
			recording.next()
		}
		NewWithT(t).Expect(claims(recording.judge())).To(BeEmpty())
	})
}

// soundCommands are the steps of one that runs, and of one that is denied.
var soundCommands = [][]func(*tape){
	{func(t *tape) { t.check() }, func(t *tape) { t.decide() }, func(t *tape) { t.send() }, func(t *tape) { t.act() }},
	{func(t *tape) { t.check() }, func(t *tape) { t.decide(denial) }},
}

// Each console, the broker and the probe keeps its own order, and no other.
func TestNoOrderOfArrivalBreaksARule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		recording := newTape(anyBench.Draw(t, "bench"))
		start := len(recording.events)
		for _, steps := range rapid.SliceOfN(rapid.SampledFrom(soundCommands), 1, 6).Draw(t, "commands") {
			for _, step := range steps {
				step(recording)
			}
			recording.command++
		}
		type source struct {
			board wire.Role
			probe bool
		}
		sourceOf := func(e *event.Event) source { return source{e.Board, e.Effect != nil} }
		waiting := slices.Clone(recording.events[start:])
		for i, like := range rapid.Permutation(waiting).Draw(t, "sources") {
			next := slices.IndexFunc(waiting, func(e *event.Event) bool { return sourceOf(e) == sourceOf(like) })
			recording.events[start+i] = waiting[next]
			waiting = slices.Delete(waiting, next, next+1)
		}
		NewWithT(t).Expect(claims(recording.next().sound().judge())).To(BeEmpty())
	})
}
