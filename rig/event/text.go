package event

import (
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"
)

// Source names where an event was seen: a board's short role, "mqtt", "llm" or
// "harness".
func (e *Event) Source() string {
	switch {
	case e.Board != "":
		return e.Board.Short()
	case e.Message != nil:
		return "mqtt"
	case e.LLM != nil:
		return "llm"
	}
	return "harness"
}

// String describes the event in one line that is safe to print on a terminal.
func (e *Event) String() string { return string(e.AppendText(nil)) }

// AppendText appends what String returns.
func (e *Event) AppendText(b []byte) []byte {
	switch {
	case e.Line != nil:
		return e.Line.appendText(b)
	case e.Message != nil:
		if e.Origin == Harness {
			b = append(b, ">>> "...)
		}
		return appendPrintable(append(appendPrintable(b, string(e.Message.Topic)), ' '), string(e.Message.Payload))
	case e.LLM != nil && e.Origin == Node:
		return appendPrintable(fmt.Appendf(b, "request %d ", e.LLM.Call), string(e.LLM.Body))
	case e.LLM != nil:
		return appendPrintable(fmt.Appendf(b, "response %d (HTTP %d) ", e.LLM.Call, e.LLM.Status), string(e.LLM.Body))
	case e.Effect != nil:
		return appendPrintable(b, "--- probe: "+e.Effect.Describe())
	case e.Chat != nil:
		return appendPrintable(b, fmt.Sprintf("%s:%s from %s: %s", e.Chat.Channel, e.Chat.ChatID, e.Origin, e.Chat.Text))
	case e.Incident != nil:
		return appendPrintable(b, "--- "+e.Incident.String())
	case e.Mark != nil:
		return appendPrintable(b, fmt.Sprintf("--- %s %s: %s", e.Mark.Kind, e.Mark.ID, e.Mark.Text))
	}
	return b
}

// String describes the incident, as in "console link-lost: EOF".
func (i *Incident) String() string {
	text := string(i.Kind)
	if i.Link != "" {
		text = string(i.Link) + " " + text
	}
	if i.Detail != "" {
		text += ": " + i.Detail
	}
	return text
}

func (l *Line) appendText(b []byte) []byte {
	switch l.Kind {
	case Sent:
		b = append(b, ">>> "...)
	case Log:
		b = append(appendPrintable(b, l.Level), " ("...)
		b = append(strconv.AppendInt(b, l.UptimeMS, 10), ") "...)
		b = append(appendPrintable(b, l.Tag), ": "...)
	}
	return appendPrintable(b, l.Text)
}

// AppendStamp appends a time as seconds, to the microsecond, and a space.
func AppendStamp(b []byte, at time.Duration) []byte {
	b = strconv.AppendInt(b, int64(at/time.Second), 10)
	point := len(b)
	// The leading 1 pads the fraction with zeros, then gives way to the point.
	b = strconv.AppendInt(b, 1e6+(at%time.Second).Microseconds(), 10)
	b[point] = '.'
	return append(b, ' ')
}

// appendPrintable writes control characters and broken UTF-8 as Go escapes.
func appendPrintable(b []byte, text string) []byte {
	start := 0
	for i := 0; i < len(text); {
		if text[i]-' ' <= '~'-' ' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if r == utf8.RuneError || !strconv.IsGraphic(r) {
			quoted := strconv.Quote(text[i : i+size])
			b = append(append(b, text[start:i]...), quoted[1:len(quoted)-1]...)
			start = i + size
		}
		i += size
	}
	return append(b, text[start:]...)
}
