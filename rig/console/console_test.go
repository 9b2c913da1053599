package console_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig/console"
	"meshbench/rig/record"
)

const prompt = "ESPAgent>  "

// attach opens a console to a board that prints the given pieces for a command,
// each in a read of its own. It returns what ends the recording, and its folder.
func attach(tb testing.TB, answers map[string][]string) (_ *console.Console, finish func() string) {
	tb.Helper()
	g, dir := NewWithT(tb), tb.TempDir()
	file, err := record.Create(dir)
	g.Expect(err).NotTo(HaveOccurred())
	recorder := record.New(file)

	host, board := net.Pipe()
	go func() {
		for commands := bufio.NewScanner(board); commands.Scan(); {
			pieces, known := answers[commands.Text()]
			if !known {
				pieces = []string{commands.Text() + "\r\nUnrecognized command\r\n" + prompt}
			}
			for _, piece := range pieces {
				_, _ = io.WriteString(board, piece)
			}
		}
	}()
	dial := func(context.Context) (io.ReadWriteCloser, error) { return host, nil }
	c, err := console.Open(tb.Context(), console.Options{Dial: dial, Name: wire.Sensor}, recorder)
	g.Expect(err).NotTo(HaveOccurred())
	return c, func() string {
		c.Close()
		g.Expect(recorder.Close()).To(Succeed())
		return dir
	}
}

func TestAReplyIsWhatFollowsItsOwnEcho(t *testing.T) {
	c, finish := attach(t, map[string][]string{"heap_info": {
		"Total free: 1 bytes\r\n" + prompt, "heap_I (5) agent: two\r\nlines\r\ninfo\r\n", "Total free: W (6) a: b\r\n2 bytes\r\n", prompt,
	}})
	defer finish()
	NewWithT(t).Expect(c.Run(t.Context(), "heap_info")).To(HaveField("Lines", HaveExactElements("Total free: 2 bytes")))
}

func TestASecretReachesNoFileHoweverItIsSplit(t *testing.T) {
	g := NewWithT(t)
	c, finish := attach(t, map[string][]string{
		"set_api_key open-sesame": {"set_api_key open-", "seI (5) a: b\r\nsa", "me\r\nAPI key saved.\r\n" + prompt},
		"config_show":             {"config_show\r\n  WiFi Pass     : se", "same  [NVS]\r\n" + prompt},
	})
	g.Expect(c.Run(t.Context(), "set_api_key open-sesame")).Error().NotTo(HaveOccurred())
	g.Expect(c.Run(t.Context(), "config_show")).Error().NotTo(HaveOccurred())
	var log []byte
	for e, err := range record.Events(os.DirFS(finish())) {
		g.Expect(err).NotTo(HaveOccurred())
		log = record.AppendLine(log, e)
	}
	g.Expect(log).To(And(
		ContainSubstring("API key saved."), Not(ContainSubstring("open-")), Not(ContainSubstring("same")),
	))
}

func TestALineThatTheBoardWouldCutIsNotSent(t *testing.T) {
	c, finish := attach(t, nil)
	defer finish()
	_, err := c.Run(t.Context(), strings.Repeat("a", 256))
	NewWithT(t).Expect(err).To(MatchError(wire.ErrUncarriable))
}

// BenchmarkIntake parses, records and stores log lines.
func BenchmarkIntake(b *testing.B) {
	var flood strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&flood, "I (%d) sensor_mqtt: MQTT publish espagent/nodes/esp32s3-sensor-01/telemetry: {\"ts_ms\":%[1]d}\r\n", 7*i)
	}
	c, finish := attach(b, map[string][]string{"flood": {"flood\r\n", flood.String(), prompt}})
	defer finish()
	b.SetBytes(int64(flood.Len()))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := c.Run(b.Context(), "flood"); err != nil {
			b.Fatal(err)
		}
	}
}
