package record_test

import (
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
	"meshbench/rig/record"
)

func said(text string) []*event.Event {
	return []*event.Event{{Board: wire.Sensor, Line: &event.Line{Kind: event.Output, Text: text}}}
}

func TestLinesThatLackTheTextAreLeftEmpty(t *testing.T) {
	g := NewWithT(t)
	var events []*event.Event
	for _, size := range []int{1, 70_000} {
		events = append(events, said("Guru"+strings.Repeat(".", size))...)
	}
	run := fstest.MapFS{name: {Data: recorded(t, append(events, said("Guru Meditation")...))}}
	var lines []string
	for line, err := range record.Lines(run, "guru MEDITATION") {
		g.Expect(err).To(Succeed())
		lines = append(lines, string(line))
	}
	g.Expect(lines).To(HaveExactElements(BeEmpty(), BeEmpty(), HaveSuffix("Guru Meditation")))
}
