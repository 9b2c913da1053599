package runner

import (
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/reports/report"
	"meshbench/rig/event"
	"meshbench/rig/timeline"
)

func times(events []*event.Event) (at []time.Duration) {
	for _, e := range events {
		at = append(at, e.At)
	}
	return at
}

func TestExcerptDropsLogsThatRepeatAMessage(t *testing.T) {
	logged := func(at time.Duration, level, text string) *event.Event {
		return &event.Event{At: at, Line: &event.Line{Kind: event.Log, Level: level, Text: text}}
	}
	events := []*event.Event{
		logged(0, "I", `MQTT publish espagent/agent/timeline: {"a":1}`),
		{At: 1, Message: &event.Message{Topic: "agent/timeline", Payload: `{"a":1}`}},
		logged(2, "W", `Guardian rejected malformed policy_check: {"a":1}`),
		logged(3, "I", `MQTT publish espagent/alerts: {"never":"seen"}`),
		{At: 4, Message: &event.Message{Topic: "roles/control_agent/command", Payload: `{"b":2}`}},
		logged(5, "I", `Mesh role command received for control_agent: {"b":2}`),
	}
	if got, want := times(failureExcerpt.of(events, nil)), []time.Duration{1, 2, 3, 4, 5}; !slices.Equal(got, want) {
		t.Errorf("kept %d, want %d", got, want)
	}
}

func TestExcerptKeepsBothEndsAndWhereStagesBegin(t *testing.T) {
	var events []*event.Event
	var everywhere []timeline.Span
	for at := range time.Duration(100) {
		events = append(events, &event.Event{At: at, Line: &event.Line{Kind: event.Output, Text: "x"}})
		everywhere = append(everywhere, timeline.Span{Start: at})
	}
	for _, c := range []struct {
		spans []timeline.Span
		want  []time.Duration
	}{
		{[]timeline.Span{{Start: 30}, {Start: 60}}, []time.Duration{0, 1, 30, 60, 96, 97, 98, 99}},
		{everywhere, []time.Duration{0, 1, 2, 3, 4, 5, 98, 99}},
	} {
		if got := times(excerpt{lines: 8}.of(events, c.spans)); !slices.Equal(got, c.want) {
			t.Errorf("kept %d, want %d", got, c.want)
		}
	}
}

func TestAShorterExcerptKeepsTheStartAndTheEnd(t *testing.T) {
	var lines []report.Line
	for _, text := range []string{"asked", "b", "c", "d", "e", strings.Repeat("f", 100)} {
		lines = append(lines, report.Line{Text: text})
	}
	g, short := NewWithT(t), excerpt{lines: 4, lineBytes: 20}
	g.Expect(short.shorten(lines)).To(HaveExactElements(lines[0], lines[3], lines[4], HaveField("Text", Not(ContainSubstring(strings.Repeat("f", 21))))))
	g.Expect(short.shorten(lines[:3])).To(Equal(lines[:3]))
	g.Expect(short.shorten(nil)).To(BeEmpty())
}
