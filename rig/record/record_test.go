package record_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/klauspost/compress/zstd"
	. "github.com/onsi/gomega"

	"meshbench/rig/event"
	"meshbench/rig/record"
)

const name = "recording/001.zst"

func sample() []*event.Event {
	return []*event.Event{
		{At: 1, Origin: event.Node, Board: "sensor_agent", Line: &event.Line{Kind: event.Log, Level: "I", UptimeMS: 5, Tag: "a", Text: "\xe6\xb8"}},
		{At: 2, Origin: event.Harness, Message: &event.Message{Topic: "alerts", Payload: `{"cut":"\x00`}},
		{At: 3, Origin: event.Node, Incident: &event.Incident{Kind: event.Crash, Detail: "abort()"}},
	}
}

// recorded returns the file that holds the events, each flushed by itself.
func recorded(tb testing.TB, events []*event.Event, secrets ...string) []byte {
	tb.Helper()
	return recordedInBatches(tb, slices.Collect(slices.Chunk(events, 1)), secrets...)
}

func recordedInBatches(tb testing.TB, batches [][]*event.Event, secrets ...string) []byte {
	tb.Helper()
	g, dir := NewWithT(tb), tb.TempDir()
	file, err := record.Create(dir)
	g.Expect(err).NotTo(HaveOccurred())
	recorder := record.New(file)
	recorder.Conceal(secrets...)
	for _, batch := range batches {
		recorder.Add(batch...)
		g.Expect(recorder.Flush()).To(Succeed())
	}
	g.Expect(recorder.Close()).To(Succeed())
	data, err := os.ReadFile(filepath.Join(dir, name))
	g.Expect(err).NotTo(HaveOccurred())
	return data
}

func read(data []byte) ([]*event.Event, error) {
	return collect(record.Events(fstest.MapFS{name: {Data: data}}))
}

func collect(sequence record.Sequence) (events []*event.Event, err error) {
	for e, err := range sequence {
		if err != nil {
			return events, err
		}
		events = append(events, e)
	}
	return events, nil
}

func TestFilesComeOldestFirst(t *testing.T) {
	run := fstest.MapFS{"recording/1000.zst": {}, "recording/999.zst": {}, "recording/010.zst": {}}
	NewWithT(t).Expect(record.Files(run)).To(HaveExactElements("recording/010.zst", "recording/999.zst", "recording/1000.zst"))
}

func TestSecretsAreMaskedInTheFileOnly(t *testing.T) {
	g, events := NewWithT(t), sample()
	g.Expect(read(recorded(t, events, "abort"))).To(ContainElement(HaveField("String()", "--- crash: [masked]()")))
	g.Expect(events).To(Equal(sample()))
}

func TestAQuotedSecretIsMaskedToo(t *testing.T) {
	const secret = `hun"ter\2`
	var secrets record.Secrets
	secrets.Conceal(secret)
	NewWithT(t).Expect(secrets.Mask(fmt.Sprintf("%s, or %[1]q", secret))).To(Equal(`[masked], or "[masked]"`))
}

func TestAFileCutAnywhereGivesItsSoundEventsAndSaysSo(t *testing.T) {
	g, data := NewWithT(t), recorded(t, sample())
	most := 0
	for size := range data {
		events, err := read(data[:size])
		g.Expect(err).To(MatchError(record.ErrCutShort), "cut at %d of %d", size, len(data))
		g.Expect(append([]*event.Event{}, events...)).To(Equal(sample()[:len(events)]))
		most = max(most, len(events))
	}
	g.Expect(most).To(Equal(len(sample())))
}

func TestDamageDoesNotPassForAKilledRun(t *testing.T) {
	g, data := NewWithT(t), recorded(t, sample())
	data[len(data)-1]++ // which is in the checksum
	_, err := read(data)
	g.Expect(err).To(And(HaveOccurred(), Not(MatchError(record.ErrCutShort))))
}

// FuzzRead damages what is inside the compression, whose checksum would hide it.
func FuzzRead(f *testing.F) {
	decoder, _ := zstd.NewReader(nil)
	defer decoder.Close()
	plain, err := decoder.DecodeAll(recordedInBatches(f, [][]*event.Event{append(everyField(), alike(1, 3)...)}), nil)
	NewWithT(f).Expect(err).NotTo(HaveOccurred())
	f.Add(plain)
	for _, text := range []string{"I", "tag", "text", "pwm", "chat", "EOF", "a.1"} {
		// A string has its length before it.
		f.Add(bytes.ReplaceAll(plain, fmt.Appendf(nil, "%c%s", len(text), text), fmt.Appendf(nil, "%c\x1b%s", len(text), text[1:])))
	}
	encoder, _ := zstd.NewWriter(nil)
	f.Fuzz(func(t *testing.T, plain []byte) {
		events, _ := read(encoder.EncodeAll(plain, nil))
		for _, e := range events {
			if text := e.String(); strings.ContainsAny(text, "\x1b\n\x00") {
				t.Errorf("%q could steer a terminal", text)
			}
		}
	})
}

func TestACursorThatFallsBehindSaysSo(t *testing.T) {
	g, recorder := NewWithT(t), record.New()
	defer recorder.Close()
	slow := recorder.Cursor()
	big := &event.Event{Line: &event.Line{Text: strings.Repeat("a", 1<<20)}}
	for range 30 {
		recorder.Add(big)
	}
	g.Expect(slow.Next(t.Context())).Error().To(MatchError(record.ErrOverrun))

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	prompt := recorder.Cursor()
	go recorder.Add(sample()...)
	g.Expect(prompt.Find(ctx, func(e *event.Event) bool { return e.Incident != nil })).To(Equal(sample()[2]))
}
