package rig

import (
	"context"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig/dialect"
	"meshbench/rig/record"
)

func TestARestartWaitsForASwingAndForNothingElse(t *testing.T) {
	const (
		skipped  = "I (900) ESPAgent: Boot servo demo skipped for role=sensor_agent\r\n"
		disabled = "I (900) ESPAgent: Boot servo demo disabled\r\n"
		moving   = "I (2400) ESPAgent: Boot servo demo: moving servo on GPIO5\r\n"
		complete = "I (3000) ESPAgent: Boot servo demo complete\r\n"
		begins   = 1400 * time.Millisecond
		ends     = begins + 700*time.Millisecond
	)
	for name, c := range map[string]struct {
		// before is what Control, and then any other board, prints before it is ready.
		before []string
		swings bool
		// waits are those of the first boot and the second.
		waits [2]time.Duration
	}{
		"a swing":              {[]string{"", skipped}, true, [2]time.Duration{ends, ends}},
		"a lone board's swing": {[]string{""}, true, [2]time.Duration{ends, ends}},
		"a disabled swing":     {[]string{disabled, skipped}, false, [2]time.Duration{}},
		"no word of a swing":   {[]string{"", ""}, false, [2]time.Duration{}},
		"a lone, still board":  {[]string{""}, false, [2]time.Duration{swingBeginsWithin}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, r := NewWithT(t), &Rig{Setup: Setup{Recorder: record.New(), Dialect: dialect.ForBoards()}}
				defer r.Recorder.Close()
				var chips []net.Conn
				for range c.before {
					host, chip := net.Pipe()
					b, err := r.open(t.Context(), Attachment{Dial: func(context.Context) (io.ReadWriteCloser, error) { return host, nil }})
					g.Expect(err).To(Succeed())
					defer b.close()
					r.boards, chips = append(r.boards, b), append(chips, chip)
				}
				r.boards[0].identity.Role = wire.Control
				say := func(board int, text string) { _, _ = io.WriteString(chips[board], text) }
				for _, want := range c.waits {
					for i, b := range r.boards {
						b.ExpectReset()
						say(i, softBoot+c.before[i]+readyLine)
					}
					synctest.Wait()
					ready := time.Now()
					if c.swings {
						time.AfterFunc(begins, func() { say(0, moving) })
						time.AfterFunc(ends, func() { say(0, complete) })
					}
					g.Expect(r.awaitSwings(t.Context(), r.boards...)).To(Succeed())
					g.Expect(time.Since(ready)).To(Equal(want))
				}
			})
		})
	}
}
