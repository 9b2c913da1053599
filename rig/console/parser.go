package console

import (
	"bytes"
	"strconv"
	"strings"

	"meshbench/rig/event"
)

const (
	prompt = "ESPAgent> "
	// maxLine bounds memory when no newline comes. Longer text is split.
	maxLine = 64 << 10
	// overlap is carried over such a split, so that it cannot fall inside a
	// prompt, a log header or a secret.
	overlap = 256
	escape  = 0x1b
	// driverTag is the Wi-Fi driver's, which alone has no space after it.
	driverTag = "wifi:"
	// maxEscape is longer than any sequence that the line editor sends.
	maxEscape = 16
)

// parser separates the streams that share a console. A log line is written
// whole, but may land anywhere in the foreground text (echo, replies and
// prompt), which then continues after it. How the bytes are chunked makes no
// difference.
type parser struct {
	// emit receives each line. For foreground text, head is the length of the
	// part that came before a log line interrupted it.
	emit func(line event.Line, head int)
	// askedForCursor is called when a board in smart mode waits for a report.
	askedForCursor func()
	// mask removes secrets from text that is about to be split.
	mask func(string) string

	sequence    []byte // an unfinished escape sequence
	afterEscape bool
	line        []byte // the physical line so far
	open        string // foreground text that a log line interrupted
	afterPrompt bool   // the prompt's trailing spaces are still to be skipped
	redrawing   bool   // the next prompt is the line editor's repaint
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
	case "6n":
		p.askedForCursor()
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

	at, log := findLog(text)
	if at < 0 {
		p.emitForeground(text)
		p.redrawing = false
		return
	}
	// The Wi-Fi driver writes a line in pieces, so another task's can land inside it.
	if strings.HasSuffix(text[:len(text)-len(log.Text)], driverTag) {
		if inside, inner := findLog(log.Text); inside >= 0 {
			log.Text = log.Text[:inside]
			p.emit(log, 0)
			log = inner
		}
	}
	p.emit(log, 0)
	if p.open = p.foreground(text[:at]); len(p.open) >= maxLine {
		p.emitForeground("")
	}
}

// takePrompts consumes the line up to the last prompt that is not inside a log.
func (p *parser) takePrompts() {
	if p.open == "" && !bytes.Contains(p.line, []byte(prompt)) {
		return
	}
	for {
		text := string(p.line)
		if at, _ := findLog(text); at >= 0 {
			text = text[:at]
		}
		at := strings.Index(p.open+text, prompt)
		if at < 0 {
			return
		}
		before := strings.TrimSpace((p.open + text)[:at])
		p.line = p.line[:copy(p.line, p.line[max(0, at+len(prompt)-len(p.open)):])]
		if before != "" {
			p.emit(event.Line{Kind: event.Output, Text: before}, 0)
		}
		if !p.redrawing {
			p.emit(event.Line{Kind: event.Prompt, Text: prompt}, 0)
		}
		p.open, p.afterPrompt, p.redrawing = "", true, false
	}
}

// foreground joins text to the foreground line under way.
func (p *parser) foreground(text string) string {
	if p.afterPrompt && p.open == "" {
		return strings.TrimLeft(text, " ")
	}
	return p.open + text
}

func (p *parser) emitForeground(text string) {
	p.emit(event.Line{Kind: event.Output, Text: strings.TrimRight(p.foreground(text), "\r")}, len(p.open))
	p.open, p.afterPrompt = "", false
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

// findLog finds the first "<level> (<uptime>) <tag>: " in text. It is written
// out because it runs on every line, and a regular expression is ten times slower.
func findLog(text string) (int, event.Line) {
	for from := 1; from < len(text); {
		gap := strings.Index(text[from:], " (")
		if gap < 0 {
			break
		}
		start := from + gap - 1
		if log, ok := parseLog(text[start:]); ok {
			return start, log
		}
		from += gap + 2
	}
	return -1, event.Line{}
}

func parseLog(text string) (event.Line, bool) {
	const maxHeader = 64
	header := text[:min(len(text), maxHeader)]
	if strings.IndexByte("EWIDV", header[0]) < 0 {
		return event.Line{}, false
	}
	digits, rest, _ := strings.Cut(header[len("I ("):], ") ")
	separator := ": "
	if strings.HasPrefix(rest, driverTag) && !strings.HasPrefix(rest, driverTag+" ") {
		separator = ":"
	}
	tag, _, found := strings.Cut(rest, separator)
	if !found || tag == "" || strings.ContainsFunc(tag, func(r rune) bool { return r <= ' ' || r > '~' || r == '>' }) {
		return event.Line{}, false
	}
	uptime, err := strconv.ParseUint(digits, 10, 63)
	message := text[len("I () ")+len(digits)+len(tag)+len(separator):]
	return event.Line{Kind: event.Log, Level: text[:1], UptimeMS: int64(uptime), Tag: tag, Text: message}, err == nil
}
