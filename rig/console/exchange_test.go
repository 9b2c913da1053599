package console_test

import (
	"bufio"
	"context"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"meshbench/rig/console"
	"meshbench/rig/record"
)

// line is how a test's console is connected to its board.
type line struct {
	// delay is the time from a command to its answer, and pace that between two pieces.
	delay, pace time.Duration
	// echoes is set for a bridge that repeats what is typed.
	echoes bool
}

// run sends "show" to a board that prints the pieces for it, echo included. It
// must be called in a bubble.
func (l line) run(t *testing.T, pieces ...string) (console.Reply, error) {
	host, board := net.Pipe()
	type typed struct {
		command string
		due     time.Time
	}
	var wire sync.WaitGroup
	commands := make(chan typed, 64)
	wire.Go(func() {
		defer close(commands)
		for input := bufio.NewScanner(board); input.Scan(); {
			if commands <- (typed{input.Text(), time.Now().Add(l.delay)}); l.echoes {
				_, _ = io.WriteString(board, input.Text()+"\r\n")
			}
		}
	})
	wire.Go(func() {
		for next := range commands {
			time.Sleep(time.Until(next.due))
			if next.command != "show" {
				_, _ = io.WriteString(board, next.command+"\r\nUnrecognized command\r\n"+prompt)
				continue
			}
			for _, piece := range pieces {
				_, _ = io.WriteString(board, piece)
				time.Sleep(l.pace)
			}
		}
	})

	recorder := record.New()
	c, err := console.Open(t.Context(), console.Options{Dial: func(context.Context) (io.ReadWriteCloser, error) { return host, nil }}, recorder)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { c.Close(); wire.Wait(); _ = recorder.Close() }()
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
	defer cancel()
	return c.Run(ctx, "show")
}

func TestAReplyThatQuotesThePromptIsReadWhole(t *testing.T) {
	quotes := []string{"plain", "", "ESPAgent> help", prompt + "help", prompt, "ESPAgent> ", "type at " + prompt, "show", "try show"}
	rapid.Check(t, func(r *rapid.T) {
		lines := append([]string{"first"}, rapid.SliceOfN(rapid.SampledFrom(quotes), 1, 5).Draw(r, "lines")...)
		text := "show\r\n" + strings.Join(lines, "\r\n") + "\r\n" + prompt
		pieces := map[string][]string{"whole": {text}, "lines": strings.SplitAfter(text, "\n"), "bytes": strings.Split(text, "")}
		by := rapid.SampledFrom([]string{"whole", "lines", "bytes"}).Draw(r, "pieces")
		var reply console.Reply
		var err error
		synctest.Test(t, func(t *testing.T) { reply, err = line{pace: time.Millisecond}.run(t, pieces[by]...) })
		NewWithT(r).Expect(reply.Lines, err).To(Equal(lines))
		NewWithT(r).Expect(reply.Ended-reply.Sent).To(BeNumerically("<", time.Duration(len(pieces[by]))*time.Millisecond), "the silence is not timed")
	})
}

func TestTextAfterTheRealPromptDoesNotHideIt(t *testing.T) {
	for _, after := range []string{"from another task\r\n", "I (5) agent: two\r\nlines\r\n"} {
		synctest.Test(t, func(t *testing.T) {
			reply, err := line{}.run(t, "show\r\nvalue=1\r\n"+prompt+after)
			NewWithT(t).Expect(reply.Lines, err).To(HaveExactElements("value=1"))
		})
	}
}

func TestAReplyThatALogLineInPiecesMayHaveChangedSaysSo(t *testing.T) {
	const header, message, value = "I (100) wifi:", "state: run", "value=12345"
	foreground := "show\r\n" + value + "\r\n" + prompt
	for from := range len(foreground) + 1 {
		for to := from; to <= len(foreground); to++ {
			for _, log := range [][2]string{{header, message + "\r\n"}, {header + message, "\r\n"}} {
				wire := foreground[:from] + log[0] + foreground[from:to] + log[1] + foreground[to:]
				if splitsWrite(foreground, from) || splitsWrite(foreground, to) {
					continue
				}
				synctest.Test(t, func(t *testing.T) {
					g := NewWithT(t)
					reply, err := line{}.run(t, wire)
					if err != nil {
						g.Expect(err).To(MatchError(console.ErrGarbled), "%q", wire)
						g.Expect(from).To(BeNumerically(">", len("show\r\n")), "%q has a whole reply", wire)
					} else if reply.Text() != value {
						g.Expect(reply.Mixed).To(BeTrue(), "%q gave %q", wire, reply.Text())
					}
				})
			}
		}
	}
}

// splitsWrite reports whether a place is inside a line ending or the prompt, which are each written at once.
func splitsWrite(foreground string, at int) bool {
	return strings.HasPrefix(foreground[at:], "\n") || at > len(foreground)-len(prompt) && at < len(foreground)
}

func TestOurOwnWordsAreNoReply(t *testing.T) {
	for _, delay := range []time.Duration{time.Millisecond, 250 * time.Millisecond, 2 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			reply, err := line{delay: delay, echoes: true}.run(t, "shI (5) a: two\r\nlines\r\now\r\nfine\r\n", prompt)
			NewWithT(t).Expect(reply.Lines, err).To(HaveExactElements("fine"))
		})
	}
}

func TestASlowLineGetsThroughTheHandshake(t *testing.T) {
	for _, delay := range []time.Duration{1200 * time.Millisecond, 4 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			reply, err := line{delay: delay}.run(t, "show\r\nfine\r\n"+prompt)
			NewWithT(t).Expect(reply.Lines, err).To(HaveExactElements("fine"))
		})
	}
}
