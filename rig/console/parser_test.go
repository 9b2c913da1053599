package console

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"meshbench/rig/event"
)

// parse feeds the chunks to a parser, and describes what it emits.
func parse(chunks ...string) []string {
	var found findings
	p := parser{to: &found, mask: func(text string) string { return text }}
	for _, chunk := range chunks {
		p.feed([]byte(chunk))
	}
	return found
}

type findings []string

func (f *findings) line(line event.Line, head string) {
	if line.Kind == event.Log {
		head = ""
	}
	*f = append(*f, fmt.Sprintf("%s %d %s", line.Kind, len(head), &event.Event{Line: &line}))
}

func (*findings) mixed(bool)      {}
func (*findings) inReply() bool   { return false }
func (*findings) askedForCursor() {}
func (*findings) probed()         {}

func TestStreamsAreSeparated(t *testing.T) {
	for wire, want := range map[string][]string{
		"ESPAgent>  I (5) wifi: up\r\nhelp\r\n":            {"prompt 0 ESPAgent> ", "log 0 I (5) wifi: up", "output 0 help"},
		"heap_W (6) ws: gone\r\ninfo\r\n":                  {"log 0 W (6) ws: gone", "output 5 heap_info"},
		"ESPAgI (7) a: b\r\nent>  ":                        {"log 0 I (7) a: b", "prompt 0 ESPAgent> "},
		"I (8) agent: USER: ESPAgent> hi\r\n":              {"log 0 I (8) agent: USER: ESPAgent> hi"},
		"\x1b[0;32mI (9) a: 温度\x1b[0m\r\n":                 {"log 0 I (9) a: 温度"},
		"heap_W (7) wifi:<ba-del>idx:0, tid:0\r\ninfo\r\n": {"log 0 W (7) wifi: <ba-del>idx:0, tid:0", "output 5 heap_info"},
		"I (8) wifi:state: run -> init (0x0)\r\n":          {"log 0 I (8) wifi: state: run -> init (0x0)"},
		"W (7) wifi:I (8) a: b\r\n<ba-add>idx:1\r\n":       {"log 0 I (8) a: b", "log 0 W (7) wifi: <ba-add>idx:1"},
		"I (7) wifi:state: run (0x10)I (8) a: b\r\n\r\n":   {"log 0 I (7) wifi: state: run (0x10)", "log 0 I (8) a: b"},
		"I (7000) agent: USER: I (8) a: b\r\n":             {"log 0 I (7000) agent: USER: I (8) a: b"},
		"I (7) a: I (8) b: two\r\none\r\n":                 {"log 0 I (8) b: two", "log 0 I (7) a: one"},
		"I (7) a: oneI (8) b: two\r\n\r\n":                 {"log 0 I (7) a: one", "log 0 I (8) b: two"},
		"I (7) wifi:ESPAgent>  state: run\r\n":             {"log 0 I (7) wifi: state: run", "prompt 0 ESPAgent> "},
		"I (7) a: oneESPAgent>  \r\n":                      {"log 0 I (7) a: one", "prompt 0 ESPAgent> "},
		"heap_I (12:34:56.789) a: b\r\ninfo\r\n":           {"log 0 I (0) a: b", "output 5 heap_info"},
		"W (27-01-02 12:34:56.789) a: b\r\n":               {"log 0 W (0) a: b"},
		"I think: not\r\nI (maybe) so: no\r\n":             {"output 0 I think: not", "output 0 I (maybe) so: no"},
		"I app_init: up\r\nESPAgent>  I cli: on\r\nRSSI value: I cli: b\r\n3\r\n": {
			"log 0 I (0) app_init: up", "prompt 0 ESPAgent> ", "log 0 I (0) cli: on", "log 0 I (0) cli: b", "output 12 RSSI value: 3",
		},
		"\x1b[5nType 'help'\r\r\n":                                      {"output 0 Type 'help'"},
		"\x1b[6n\x00ESPAgent>  h\r\x1b[0KESPAgent>  help\r\x1b[15C\r\n": {"prompt 0 ESPAgent> ", "output 0 help"},
	} {
		NewWithT(t).Expect(parse(wire)).To(Equal(want), "%q", wire)
	}
}

// fragments are what a console's streams are made of, whole and broken.
var fragments = []string{
	"ESPAgent>  ", "ESPAgent> ", "ESPA", "gent> ", "I (12) tag: ", "W (4) wifi:", "I app_init: ", "I (1:02.3) a: ", "E (", "3) ", "x: ", "I", " ", "text", "温", "\xe6", "\r\n", "\n", "\r", "\x00",
	"\x1b", "\x1b[", "\x1b[0K", "\x1b[6n", "\x1b[0;32m", "m",
}

func TestAnyChunkingParsesAlike(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stream := strings.Join(rapid.SliceOfN(rapid.SampledFrom(fragments), 10, 60).Draw(t, "fragments"), "")
		cuts := rapid.SliceOf(rapid.IntRange(0, len(stream))).Draw(t, "cuts")
		slices.Sort(cuts)
		var chunks []string
		from := 0
		for _, cut := range append(cuts, len(stream)) {
			chunks, from = append(chunks, stream[from:cut]), cut
		}
		NewWithT(t).Expect(parse(chunks...)).To(Equal(parse(stream)))
	})
}

func FuzzParser(f *testing.F) {
	f.Add(strings.Join(fragments, ""))
	f.Add("ESPAgent>  heap_I (5) wifi: up\r\ninfo\r\nTotal free: 1 bytes\r\nESPAgent>  ")
	f.Fuzz(func(t *testing.T, stream string) {
		var bytewise []string
		for i := range len(stream) {
			bytewise = append(bytewise, stream[i:i+1])
		}
		NewWithT(t).Expect(parse(bytewise...)).To(Equal(parse(stream)))
	})
}

func TestTextWithNoNewlineIsKeptInBoundedPieces(t *testing.T) {
	g, noise := NewWithT(t), strings.Repeat("#", 3*maxLine-10)
	lines := parse(noise, "I (1) ESPAgent: ESPAgent is ready\r\n", "\r\n")
	g.Expect(lines).To(ContainElement("log 0 I (1) ESPAgent: ESPAgent is ready"))
	g.Expect(strings.Count(strings.Join(lines, ""), "#")).To(Equal(len(noise)))
	for _, line := range lines {
		g.Expect(len(line)).To(BeNumerically("<", 2*maxLine))
	}
}
