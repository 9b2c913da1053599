package record_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
	"meshbench/rig/record"
)

func said(text string) []*event.Event {
	return []*event.Event{{Board: wire.Sensor, Line: &event.Line{Kind: event.Output, Text: text}}}
}

func trial(status string, events []*event.Event) []*event.Event {
	began, ended := &event.Mark{Kind: event.TrialBegan}, &event.Mark{Kind: event.TrialEnded, Text: status}
	return slices.Concat([]*event.Event{{Mark: began}}, events, []*event.Event{{Mark: ended}})
}

// sensorLog adds events to the logs in dir, which are full after one line, and returns the Sensor's lines.
func sensorLog(t *testing.T, dir string, events ...[]*event.Event) []string {
	t.Helper()
	g := NewWithT(t)
	logs, err := record.NewLogs(dir, 1)
	g.Expect(err).NotTo(HaveOccurred())
	recorder := record.New(logs)
	recorder.Add(slices.Concat(events...)...)
	g.Expect(recorder.Close()).To(Succeed())
	text, err := os.ReadFile(filepath.Join(dir, "logs", "sensor.log"))
	g.Expect(err).NotTo(HaveOccurred())
	return strings.Split(strings.ReplaceAll(strings.TrimSpace(string(text)), "0.000000 ", ""), "\n")
}

func TestAFullLogStillTakesFailuresAndCrashes(t *testing.T) {
	crash := []*event.Event{{Board: wire.Sensor, Incident: &event.Incident{Kind: event.Crash}}}
	NewWithT(t).Expect(sensorLog(t, t.TempDir(),
		said("first"), trial(event.TrialPassed, said("fine")), said("idle"), trial("not passed", said("wrong")),
		said("Guru Meditation"), crash, trial(event.TrialPassed, said("fine again")), crash, said("last words"),
	)).To(HaveExactElements("first", HavePrefix("From here on"), "wrong", "Guru Meditation", "--- crash", "--- crash", "last words"))
}

func TestALongTrialThatFailsLeavesItsEnd(t *testing.T) {
	lines := sensorLog(t, t.TempDir(), said("first"), trial("not passed", append(slices.Repeat(said("busy"), 100_000), said("wrong")...)))
	NewWithT(t).Expect(len(lines)).To(BeNumerically("~", 15_000, 5_010))
	NewWithT(t).Expect(lines[len(lines)-1]).To(Equal("wrong"))
}

func TestALogStaysFullWhenItsRunGoesOn(t *testing.T) {
	dir := t.TempDir()
	before := sensorLog(t, dir, said("first"))
	NewWithT(t).Expect(sensorLog(t, dir, said("resumed"))).To(Equal(before))
}
