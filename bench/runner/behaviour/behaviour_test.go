package behaviour_test

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"meshbench/bench/runner/behaviour"
	"meshbench/firmware/wire"
	"meshbench/reports/compare"
	"meshbench/reports/report"
	"meshbench/rig/event"
)

// firmware is what a made-up trial does. The zero value is the base.
type firmware struct {
	reply, field, tool string
	levels             []int
	noResult           bool
	// uptime and id are harmless.
	uptime int
	id     uint32
}

func mark(kind event.MarkKind, text string) *event.Event {
	return &event.Event{Origin: event.Harness, Mark: &event.Mark{Kind: kind, Text: text}}
}

func line(kind event.LineKind, text string) *event.Event {
	return &event.Event{Origin: event.Node, Board: wire.Coordinator, Line: &event.Line{Kind: kind, Text: text}}
}

func message(topic wire.Topic, format string, args ...any) *event.Event {
	return &event.Event{Origin: event.Node, Message: &event.Message{Topic: topic, Payload: event.Payload(fmt.Sprintf(format, args...))}}
}

func (f firmware) messages() []*event.Event {
	id, uptime := fmt.Sprintf("%010x", f.id), 9000+f.uptime
	messages := []*event.Event{
		message(wire.PolicyCheck, `{"command_id":%q,%s"action":"gpio_write","ttl_ms":3000,"ts_ms":%d}`, id, f.field, uptime),
		message(wire.Decision, `{"command_id":%q,"decision_id":"decision-%s-%d","reason":"age_ms=-%d"}`, id, id, uptime, f.uptime),
		// A full buffer cuts this one, at a place that depends on the digits of its time.
		message(wire.StateBoard, "%.120s", fmt.Sprintf(`{"command_id":%q,"ts_ms":%d,"summary":%q}`, id, uptime, strings.Repeat("so long ", 20))),
	}
	if !f.noResult {
		messages = append(messages, message(wire.Timeline, `{"command_id":%q,"summary":%q}`, id, cmp.Or(f.reply, "OK: done")))
	}
	return messages
}

func (f firmware) trial(scenario string, messages []*event.Event) []*event.Event {
	events := []*event.Event{
		mark(event.TrialBegan, scenario),
		{Origin: event.Node, LLM: &event.LLM{Body: event.Payload(fmt.Sprintf(
			`{"system":"It is 12:00:%02d.","tools":[%s{"name":"read_file"}],"messages":[{"role":"user","content":"hi"}]}`, f.uptime%60, f.tool))}},
		line(event.Sent, fmt.Sprintf("run %010x", f.id)), line(event.Log, fmt.Sprint("took ", f.uptime)),
		line(event.Output, cmp.Or(f.reply, "OK: done")), line(event.Prompt, ""),
	}
	if f.levels == nil {
		f.levels = []int{1, 0}
	}
	for _, level := range f.levels {
		events = append(events, &event.Event{Origin: event.Node, Board: wire.Control, Effect: &wire.Effect{Pin: 4, Signal: wire.SignalLevel, Level: level}})
	}
	return slices.Concat(events, messages, []*event.Event{mark(event.TrialEnded, "")})
}

// run observes two scenarios, and passes the report through its file.
func run(g Gomega, seed uint64, events func(scenario string) []*event.Event) *report.Report {
	r := new(report.Report)
	for _, id := range []string{"a/passes", "a/fails"} {
		observer := behaviour.NewObserver(seed)
		for _, e := range events(id) {
			g.Expect(observer.Write(e)).To(Succeed())
		}
		seen, observations := observer.Of(id)
		r.Scenarios = append(r.Scenarios, report.Scenario{ID: id, Status: report.Passed, Behaviour: seen})
		r.Observations = r.Observations.With(observations)
	}
	r.Scenarios[1].Status = report.Failed
	var file bytes.Buffer
	g.Expect(report.Encode(&file, r)).To(Succeed())
	r, err := report.Decode("report.json", &file)
	g.Expect(err).NotTo(HaveOccurred())
	return r
}

func (f firmware) run(g Gomega, seed uint64) *report.Report {
	return run(g, seed, func(scenario string) []*event.Event { return f.trial(scenario, f.messages()) })
}

func TestOneChangeIsOneDifference(t *testing.T) {
	for name, c := range map[string]struct {
		firmware
		medium    report.Medium
		base, new string
	}{
		"a reply that a payload repeats": {firmware{reply: "OK: finished"}, report.Reply, "OK: done", "OK: finished"},
		"a new field":                    {firmware{field: `"fw":2,`}, report.Payload, `"action`, `"fw":2,"action`},
		"a new tool":                     {firmware{tool: `{"name":"moon"},`}, report.ModelRequest, "read_file", "moon, read_file"},
		"the order of a pin's levels":    {firmware{levels: []int{0, 1}}, report.Pin, "level 1", "level 0"},
		"a pin that is driven twice":     {firmware{levels: []int{1, 1, 0}}, report.Pin, "", "level 1, after pin 4 level 1"},
		"a message that is gone":         {firmware{noResult: true}, report.Payload, "OK: done", ""},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			c.uptime, c.id = 2000, 77
			g.Expect(compare.Reports(firmware{}.run(g, 1), c.run(g, 1), nil).Behaviour.Differences).To(HaveExactElements(And(
				HaveField("Medium", c.medium), HaveField("Base", ContainSubstring(c.base)), HaveField("New", ContainSubstring(c.new)),
				HaveField("Scenarios", ConsistOf("a/passes", "a/fails")),
			)))
		})
	}
}

func TestTimingMakesNoDifference(t *testing.T) {
	base := firmware{}.run(NewWithT(t), 1)
	rapid.Check(t, func(t *rapid.T) {
		g, f := NewGomega(func(message string, _ ...int) { t.Fatal(message) }), firmware{uptime: rapid.IntRange(0, 5000).Draw(t, "uptime"), id: rapid.Uint32().Draw(t, "id")}
		heartbeat := message(wire.NodeState("n"), `{"state":"online","ts_ms":%d}`, f.uptime)
		extra := rapid.SliceOf(rapid.SampledFrom(append(f.messages(), heartbeat))).Draw(t, "repeats and heartbeats")
		messages := rapid.Permutation(append(f.messages(), extra...)).Draw(t, "messages")
		inTime := rapid.IntRange(len(extra)+1, len(messages)).Draw(t, "messages before the next trial")
		next := run(g, 1, func(scenario string) []*event.Event {
			second := firmware{id: f.id + 1, reply: "another"}
			return slices.Concat(f.trial(scenario, messages[:inTime]), second.trial(scenario, second.messages()), messages[inTime:])
		})
		g.Expect(compare.Reports(base, next, nil).Behaviour).To(Equal(&compare.Behaviour{Compared: 2, Differences: []compare.Difference{}}))
	})
}

func TestOnlyTrialsOfOneSeedAreCompared(t *testing.T) {
	g := NewWithT(t)
	g.Expect(compare.Reports(firmware{}.run(g, 1), firmware{reply: "other"}.run(g, 2), nil).Behaviour).To(BeNil())
}

func TestOnlyAnEditToAllEventsOfAKindIsADifference(t *testing.T) {
	g := NewWithT(t)
	announcing := func(actions ...string) *report.Report {
		return run(g, 1, func(scenario string) []*event.Event {
			messages := firmware{}.messages()
			for _, action := range actions {
				messages = append(messages, message(wire.Timeline, `{"event_id":"e","event":"tool_use","command_id":"0000000000","action":%q}`, action))
			}
			return firmware{}.trial(scenario, messages)
		})
	}
	differences := func(base, next *report.Report) []compare.Difference {
		return compare.Reports(base, next, nil).Behaviour.Differences
	}
	g.Expect(differences(announcing("read", "write"), announcing("read", "list"))).To(BeEmpty(), "each side's queue dropped another")
	g.Expect(differences(announcing("read"), announcing())).To(BeEmpty())
	g.Expect(differences(announcing("read", "write"), announcing("Read", "Write"))).To(HaveLen(1))
}

func TestClocksAndCutIDsInAReplyMakeNoDifference(t *testing.T) {
	for base, next := range map[string]string{
		"warming up, 10.8 s remaining": "warming up, 9.5 s remaining",
		"rule-0065da1 not found":       "rule-0065130 not found",
		"job '7aa4bf5' not found":      "job '7314205' not found",
		`{"trace_id":"trace-cmd-68`:    `{"trace_id":"trace-cmd-7`,
	} {
		g := NewWithT(t)
		g.Expect(compare.Reports(firmware{reply: base}.run(g, 1), firmware{reply: next}.run(g, 1), nil).Behaviour.Differences).To(BeEmpty())
	}
}

func TestAStateThatOnlyOneSidePolledIsNoDifference(t *testing.T) {
	g := NewWithT(t)
	polling := func(states ...string) *report.Report {
		return run(g, 1, func(scenario string) []*event.Event {
			var polls []*event.Event
			for _, state := range states {
				polls = append(polls, line(event.Sent, "job"), line(event.Output, state), line(event.Prompt, ""))
			}
			return firmware{}.trial(scenario, polls)
		})
	}
	g.Expect(compare.Reports(polling("done"), polling("running", "done"), nil).Behaviour.Differences).To(BeEmpty())
	g.Expect(compare.Reports(polling("busy", "done"), polling("running", "done"), nil).Behaviour.Differences).To(HaveLen(1))
}

func TestALostChatMessageAndALargeNumberAreDifferences(t *testing.T) {
	g := NewWithT(t)
	saying := func(texts ...string) *report.Report {
		return run(g, 1, func(scenario string) []*event.Event {
			var said []*event.Event
			for _, text := range texts {
				said = append(said, &event.Event{Origin: event.Node, Chat: &event.Chat{Channel: "feishu", Text: text}})
			}
			return firmware{}.trial(scenario, said)
		})
	}
	g.Expect(compare.Reports(saying("Wait.", "Done."), saying("Wait."), nil).Behaviour.Differences).To(HaveLen(1))
	g.Expect(compare.Reports(saying("clock 1000000 Hz"), saying("clock 2000000 Hz"), nil).Behaviour.Differences).To(HaveLen(1))
}
