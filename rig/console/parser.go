package console

import (
	"bytes"
	"strings"

	"meshbench/rig/event"
)

const (
	prompt = "ESPAgent> "
	// wirePrompt has the space that the REPL adds.
	wirePrompt = prompt + " "
	// maxLine bounds memory when no newline comes. Longer text is split.
	maxLine = 64 << 10
	// overlap is carried over such a split, so that it cannot fall inside a
	// prompt, a log header or a secret.
	overlap = 256
	escape  = 0x1b
	// sameMomentMS is how far apart the stamps of two lines that are written at once can be.
	sameMomentMS = 1000
	// maxEscape is longer than any sequence that the line editor sends.
	maxEscape = 16
)

// listener is told what a parser finds.
type listener interface {
	// line receives each line. Head is the foreground text that a log line interrupted.
	line(line event.Line, head string)
	// mixed tells of a log line that was written in pieces, so that foreground text
	// may have gone into it. Cut is set if a foreground line was under way.
	mixed(cut bool)
	// inReply reports whether a reply is being printed, which may quote the prompt.
	inReply() bool
	// askedForCursor is called when a board in smart mode waits for a report, and
	// probed when a board tests for a terminal, as it does once in each boot.
	askedForCursor()
	probed()
}

// parser separates the streams that share a console. A log line may land
// anywhere in the foreground text (echo, replies and prompt), which then
// continues after it. Most are written whole, but the Wi-Fi driver and version 2
// of ESP-IDF's log write the header, the message and the newline one by one. How
// the bytes are chunked makes no difference.
type parser struct {
	to listener
	// mask removes secrets from text that is about to be split.
	mask    func(string) string
	headers headers

	sequence    []byte // an unfinished escape sequence
	afterEscape bool
	line        []byte // the physical line so far
	open        string // foreground text that a log line interrupted
	afterPrompt bool   // the prompt's trailing spaces are still to be skipped
	redrawing   bool   // the next prompt is the line editor's repaint

	// A log line that was interrupted has its message, or only its newline, still to come.
	owesMessage *event.Line
	owesNewline bool
	// inPieces is set once any task but the driver has been seen to log so.
	inPieces bool
}

func (p *parser) feed(chunk []byte) {
	for len(chunk) > 0 {
		switch {
		case len(p.sequence) > 0:
			if p.continueEscape(chunk[0]) {
				chunk = chunk[1:]
			}
		case p.afterEscape:
			// The line editor sends some sequences with their C terminator.
			chunk, p.afterEscape = bytes.TrimPrefix(chunk, []byte{0}), false
		case chunk[0] == escape:
			p.sequence, chunk = append(p.sequence, escape), chunk[1:]
		case chunk[0] == '\n':
			p.endLine()
			chunk = chunk[1:]
		default:
			chunk = chunk[p.takeText(chunk):]
		}
	}
	// Nothing follows a prompt, so it cannot wait for the end of its line.
	p.takePrompts()
}

// takeText adds plain text to the line, and returns how much it took.
func (p *parser) takeText(chunk []byte) int {
	if len(p.line) >= maxLine {
		p.splitLongLine()
	}
	text := chunk[:min(len(chunk), max(1, maxLine-len(p.line)))]
	text, _, _ = bytes.Cut(text, []byte{'\n'})
	text, _, _ = bytes.Cut(text, []byte{escape})
	p.line = append(p.line, text...)
	return len(text)
}

// continueEscape reports whether b belongs to the escape sequence under way.
func (p *parser) continueEscape(b byte) bool {
	introducer := len(p.sequence) == 1
	if b < ' ' || b > '~' || introducer != (b == '[') || len(p.sequence) == maxEscape {
		p.line, p.sequence = append(p.line, p.sequence...), p.sequence[:0]
		if len(p.line) >= maxLine {
			p.splitLongLine()
		}
		return false
	}
	p.sequence = append(p.sequence, b)
	if introducer || b < '@' {
		return true
	}
	switch string(p.sequence[2:]) {
	case "5n":
		p.to.probed()
	case "6n":
		p.to.askedForCursor()
	case "0K":
		p.takePrompts()
		p.line, p.open, p.redrawing = p.line[:0], "", true
	}
	p.sequence, p.afterEscape = p.sequence[:0], true
	return true
}

func (p *parser) endLine() {
	p.takePrompts()
	text := string(bytes.TrimRight(p.line, "\r"))
	p.line = p.line[:0]

	p.headers.learn(strings.TrimPrefix(text, prompt))
	log, found := p.headers.find(text)
	if !found {
		p.emitForeground(text)
		p.redrawing = false
		return
	}
	// A prompt is not a quoted one if its line goes on with a log.
	if p.open = p.foreground(text[:log.at]); endsInPrompt(p.open) {
		p.takeLastPrompt()
	}
	p.emitLog(log)
	if len(p.open) >= maxLine {
		p.emitForeground("")
	}
}

// emitLog takes out of a log line what landed between its pieces, where that can be told.
func (p *parser) emitLog(log header) {
	message, prompted := strings.CutPrefix(log.Text, wirePrompt)
	if !prompted {
		message, prompted = strings.CutSuffix(log.Text, wirePrompt)
	}
	// A line that a message only quotes has an older stamp.
	inner, nested := p.headers.find(message)
	nested = nested && (log.driver || max(inner.UptimeMS-log.UptimeMS, log.UptimeMS-inner.UptimeMS) <= sameMomentMS)

	if log.driver || prompted || nested || p.inPieces && p.open != "" {
		p.to.mixed(p.open != "")
	}
	if log.Text = message; nested {
		log.Text = message[:inner.at]
	}
	if nested && inner.at == 0 {
		p.owesMessage, p.inPieces = new(log.Line), p.inPieces || !log.driver
	} else {
		p.to.line(log.Line, p.open)
	}
	if prompted {
		p.open += wirePrompt
		p.takeLastPrompt()
	}
	if nested {
		p.owesNewline = inner.at > 0
		p.to.line(inner.Line, p.open)
	}
}

// takePrompts consumes the line up to the last prompt that is not inside a log.
// In a reply a prompt may be a quoted one, and is left for takeLastPrompt.
func (p *parser) takePrompts() {
	if p.open == "" && !bytes.Contains(p.line, []byte(prompt)) {
		return
	}
	for !p.to.inReply() {
		text := p.unfinished()
		at := strings.Index(text, prompt)
		if at < 0 {
			return
		}
		p.takePrompt(text, at)
	}
}

// takeLastPrompt consumes the foreground text, which ends in a prompt.
func (p *parser) takeLastPrompt() {
	text := p.unfinished()
	p.takePrompt(text, strings.LastIndex(text, prompt))
}

func (p *parser) takePrompt(unfinished string, at int) {
	p.line = p.line[:copy(p.line, p.line[max(0, at+len(prompt)-len(p.open)):])]
	if before := strings.TrimSpace(unfinished[:at]); before != "" {
		p.to.line(event.Line{Kind: event.Output, Text: before}, "")
	}
	if !p.redrawing {
		p.to.line(event.Line{Kind: event.Prompt, Text: prompt}, "")
	}
	p.open, p.afterPrompt, p.redrawing = "", true, false
}

// unfinished is the foreground line under way.
func (p *parser) unfinished() string {
	text := string(p.line)
	if log, found := p.headers.find(text); found {
		text = text[:log.at]
	}
	return p.open + text
}

func endsInPrompt(text string) bool {
	return strings.HasSuffix(text, prompt) || strings.HasSuffix(text, wirePrompt)
}

// foreground joins text to the foreground line under way.
func (p *parser) foreground(text string) string {
	if p.afterPrompt && p.open == "" {
		return strings.TrimLeft(text, " ")
	}
	return p.open + text
}

func (p *parser) emitForeground(text string) {
	line := event.Line{Kind: event.Output, Text: strings.TrimRight(p.foreground(text), "\r")}
	switch {
	case p.owesMessage != nil:
		p.owesMessage.Text = line.Text
		p.to.line(*p.owesMessage, "")
	case !p.owesNewline || line.Text != "":
		p.to.line(line, p.open)
	}
	p.open, p.afterPrompt, p.owesMessage, p.owesNewline = "", false, nil, false
}

func (p *parser) splitLongLine() {
	if p.takePrompts(); len(p.line) < maxLine {
		return
	}
	text := p.mask(string(p.line))
	cut := max(0, len(text)-overlap)
	p.line = append(p.line[:0], text[:cut]...)
	p.endLine()
	p.line = append(p.line, text[cut:]...)
}
