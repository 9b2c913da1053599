package console

import (
	"cmp"
	"io"
	"strings"
	"time"

	"meshbench/rig/event"
)

// A reply may quote the prompt, so the real one is known by the silence after it.
const (
	// promptSilence outlasts the time for which a bridge holds bytes back.
	promptSilence = 50 * time.Millisecond
	// quoteSilence shows that a prompt was real although text followed it, which
	// another task must then have printed.
	quoteSilence = time.Second
)

// fullRead is the least that a read brings when it ends only because a buffer is full.
const fullRead = 1024

// reader turns what one opening of the port delivers into events, and follows
// the exchange through them. Its methods need the Console's lock.
type reader struct {
	*Console
	port   io.Writer
	parser parser
	// at is when the text in hand arrived.
	at    time.Duration
	batch []*event.Event
	// silence, if set, ends the reply unless more of it comes first.
	silence *time.Timer
}

func newReader(c *Console, port io.Writer) *reader {
	r := &reader{Console: c, port: port}
	r.parser = parser{to: r, mask: c.recorder.Mask}
	return r
}

// take records a chunk, which may be the port's last.
func (r *reader) take(chunk []byte, at time.Duration, last bool) {
	r.at = at
	r.parser.feed(chunk)
	if r.exchange.replying() {
		r.lookForEnd(r.exchange, len(chunk), last)
	}
	if last && len(r.parser.line) > 0 {
		r.parser.endLine()
	}
	r.record()
}

// lookForEnd ends a reply that has come as far as a prompt. Where reads end only
// where the board's writes do, a prompt that is a line's whole text needs no wait.
func (r *reader) lookForEnd(x *exchange, read int, last bool) {
	text := r.parser.unfinished()
	if x.promptAt == 0 && strings.Contains(text, prompt) {
		x.promptAt = r.at
	}
	switch {
	case endsInPrompt(text) && (last || x.isHandshake() || text == wirePrompt && !x.trickled):
		r.parser.takeLastPrompt()
	case endsInPrompt(text):
		r.afterSilence(promptSilence, r.parser.takeLastPrompt)
	case text != "":
		x.trickled = x.trickled || read < fullRead
		r.stopWaiting()
	case x.quoted != nil && r.silence == nil:
		r.afterSilence(quoteSilence, func() { x.reply, x.ended = *x.quoted, true })
	}
}

func (r *reader) afterSilence(silence time.Duration, end func()) {
	r.stopWaiting()
	var timer *time.Timer
	timer = time.AfterFunc(silence, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.silence == timer {
			end()
			r.record()
		}
	})
	r.silence = timer
}

func (r *reader) stopWaiting() {
	if r.silence != nil {
		r.silence.Stop()
		r.silence = nil
	}
}

// record stores the events first, so that whoever ran the command finds its lines.
func (r *reader) record() {
	r.recorder.Add(r.batch...)
	r.batch = r.batch[:0]
	r.finishExchange()
}

func (r *reader) add(e *event.Event) {
	r.batch = append(r.batch, e)
	if watcher := r.options.Watcher; watcher != nil {
		r.addIncidents(watcher.See(e, r.inReply()))
	}
}

func (r *reader) addIncidents(incidents []*event.Event) {
	for _, e := range incidents {
		if e.Board = r.role; e.Incident.Kind == event.Reset {
			r.abandonExchange(ErrReset)
		}
	}
	r.batch = append(r.batch, incidents...)
}

func (r *reader) line(line event.Line, head string) {
	at := r.at
	if x := r.exchange; x != nil {
		if line.Kind == event.Prompt {
			at = cmp.Or(x.promptAt, at)
		}
		x.take(&line, head, at)
	}
	if line.Kind != event.Log {
		r.stopWaiting()
	}
	if line.Kind == event.Output {
		line.Mask(maskSetting(line.Text))
	}
	r.add(&event.Event{At: at, Origin: event.Node, Board: r.role, Line: &line})
}

func (r *reader) mixed(cut bool) {
	if r.exchange != nil && !r.exchange.ended {
		r.exchange.mixed(cut)
	}
}

func (r *reader) inReply() bool { return r.exchange.replying() }

func (r *reader) askedForCursor() { go write(r.port, cursorReport) }

func (r *reader) probed() {
	if watcher := r.options.Watcher; watcher != nil {
		r.addIncidents(watcher.Probed(r.at))
	}
}
