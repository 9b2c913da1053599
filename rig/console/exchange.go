package console

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"meshbench/rig/event"
)

// maxReply bounds what one reply holds in memory; the recording has the rest.
const maxReply = 1 << 20

// exchange follows one command from its echo to the next prompt.
type exchange struct {
	command string
	// earlierWord is set for a handshake, and is called when an earlier one comes back.
	earlierWord func()
	usualEchoes int

	// echoed is set while the last command to have come back is this one.
	echoed      bool
	echoes      int
	echoedBytes int
	// scattered is how much of the command has come back in order, in lines of any kind.
	scattered int
	// trickled is set once a read has ended inside a line of the reply, as on a slow link.
	trickled bool
	// promptAt is when a prompt came that may yet prove to be a quoted one.
	promptAt time.Duration

	reply      Reply
	replyBytes int
	// quoted is the reply as it stood at its last line that holds the prompt.
	quoted *Reply

	ended bool
	err   error
	done  chan struct{}
}

func (x *exchange) isHandshake() bool { return x.earlierWord != nil }

// lacksEcho reports whether the board's own echo is still to come.
func (x *exchange) lacksEcho() bool { return !x.echoed || x.echoes < x.usualEchoes }

// replying reports whether what the board prints now is the reply.
func (x *exchange) replying() bool { return x != nil && x.echoed && !x.ended }

// take reads the next line, and relabels it if it is the echo. Head is the
// foreground text that a log line interrupted.
func (x *exchange) take(line *event.Line, head string, arrived time.Duration) {
	switch {
	case x.ended:
	case line.Kind == event.Prompt:
		x.takePrompt(arrived)
	case line.Kind == event.Output && x.takeEcho(line, len(head)):
	case !x.echoed && x.scattered < len(x.command):
		if line.Kind == event.Log {
			x.scattered = max(x.scattered, inOrder(x.command, head))
		}
		x.scattered += inOrder(x.command[x.scattered:], line.Text)
	case line.Kind == event.Output && x.replyBytes < maxReply:
		if at := strings.Index(line.Text, wirePrompt); at == 0 || at > 0 && x.reply.Mixed {
			x.quoted = &Reply{Lines: x.reply.Lines, Sent: x.reply.Sent, Ended: arrived, Mixed: x.reply.Mixed}
		}
		if strings.Contains(line.Text, prompt) {
			x.promptAt = 0
		}
		x.reply.Lines = append(x.reply.Lines, maskSetting(line.Text))
		x.replyBytes += len(line.Text) + 1
	}
}

// takeEcho reports whether a line is the echo of this command or of a handshake.
func (x *exchange) takeEcho(line *event.Line, head int) bool {
	// Once the reply has begun, a line like the command is part of it.
	awaited := x.lacksEcho() || len(x.reply.Lines) == 0 && line.Text == x.command || x.isHandshake()
	rest := x.command[x.echoedBytes:]
	switch {
	case awaited && (line.Text == rest || x.command != "" && strings.HasSuffix(line.Text, x.command)):
		line.Kind, line.Text = event.Echo, x.command
		x.echoed, x.echoes, x.echoedBytes = true, x.echoes+1, 0
		x.reply.Lines, x.quoted = nil, nil
		return true
	case len(line.Text) == len(SyncPrefix)+syncLetters && strings.HasPrefix(line.Text, SyncPrefix) && (awaited || len(x.reply.Lines) == 0):
		// The board is still answering that, so any echo so far was a bridge's.
		x.echoed, x.scattered, x.reply.Lines = false, 0, nil
		if x.isHandshake() {
			x.earlierWord()
		}
		return true
	case x.lacksEcho() && head <= len(line.Text) && strings.HasPrefix(rest, line.Text[:head]):
		// A log message of several lines has broken the echo. Its later lines look
		// like foreground text, and the first of them is joined to the echo so far.
		x.echoedBytes += head
		line.Text = line.Text[head:]
	}
	return false
}

func (x *exchange) takePrompt(at time.Duration) {
	switch {
	case !x.lacksEcho(), x.echoed && x.isHandshake():
	case !x.echoed && (x.isHandshake() || x.scattered < len(x.command)):
		return // it is a stale one
	default:
		// The echo went between the pieces of a log line, and its end may be left over.
		begins := slices.IndexFunc(x.reply.Lines, func(line string) bool { return inOrder(line, x.command) < len(line) })
		if begins < 0 {
			begins = len(x.reply.Lines)
		}
		x.reply.Lines, x.reply.Mixed = x.reply.Lines[begins:], true
	}
	x.ended, x.reply.Ended = true, at
}

// mixed takes note of a log line that was written in pieces.
func (x *exchange) mixed(cut bool) {
	x.reply.Mixed = true
	if cut && x.replying() {
		x.err = fmt.Errorf("%w: a log line that was written in pieces cut a line of the reply", ErrGarbled)
	}
}

// inOrder returns how many of the first bytes of part are found in text, in their order.
func inOrder(part, text string) int {
	for i := range len(part) {
		at := strings.IndexByte(text, part[i])
		if at < 0 {
			return i
		}
		text = text[at+1:]
	}
	return len(part)
}
