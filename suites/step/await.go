package step

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/rig/llm"
	"meshbench/rig/record"
)

// Watch reads the trial's events from some point on. Each wait resumes where the
// last one ended, so a sequence of waits also checks their order.
type Watch struct {
	t      *Trial
	cursor record.Cursor
	extra  time.Duration
}

// Past watches from the start of the trial.
func (t *Trial) Past() *Watch { return &Watch{t: t, cursor: t.began} }

// FromNow watches from this moment.
func (t *Trial) FromNow() *Watch { return &Watch{t: t, cursor: t.Rig.Recorder.Cursor()} }

// Within allows each wait extra time, for something that the firmware delays on purpose.
func (w *Watch) Within(extra time.Duration) *Watch {
	w.extra = extra
	return w
}

// Event waits for an event. What describes it for the failure message.
func (w *Watch) Event(what string, match func(*event.Event) bool) *event.Event {
	return w.find(what, nil, match)
}

// Log waits for a board to log a message that matches, and returns the groups
// that the pattern captures, the whole match first.
func (w *Watch) Log(role wire.Role, pattern *regexp.Regexp) []string {
	return pattern.FindStringSubmatch(w.Line(role, pattern).Line.Text)
}

// Line is Log for the event itself, which has the time.
func (w *Watch) Line(role wire.Role, pattern *regexp.Regexp) *event.Event {
	board := w.t.Board(role)
	return w.find(fmt.Sprintf("the %s to log /%s/", role.Short(), pattern), board, func(e *event.Event) bool {
		return logged(e, board, pattern) != nil
	})
}

// Message waits for a node to publish on a topic, with the given fields.
func (w *Watch) Message(topic wire.Topic, fields Fields) Message {
	e := w.Event(fmt.Sprintf("a message on %s with %v", topic, fields), publishedBy(topic, fields))
	return Message{Payload: e.Message.Payload, At: e.At}
}

// Messages returns what nodes have published on a topic with the given fields,
// without waiting. To show that there are no more, Fence first.
func (w *Watch) Messages(topic wire.Topic, fields Fields) []Message {
	w.t.flushMesh()
	var messages []Message
	for _, e := range w.Events(publishedBy(topic, fields)) {
		messages = append(messages, Message{Payload: e.Message.Payload, At: e.At})
	}
	return messages
}

// Logs returns the messages that a board has logged which match, without waiting.
func (w *Watch) Logs(role wire.Role, pattern *regexp.Regexp) []string {
	board := w.t.Board(role)
	var messages []string
	for _, e := range w.Events(func(e *event.Event) bool { return logged(e, board, pattern) != nil }) {
		messages = append(messages, e.Line.Text)
	}
	return messages
}

// Requests returns what the model has been asked, under one script or, for "", under any.
func (w *Watch) Requests(script string) (requests []llm.Request) {
	for _, e := range w.Events(func(e *event.Event) bool { return e.LLM != nil && e.Origin == event.Node }) {
		if script == "" || e.LLM.Script == script {
			requests = append(requests, llm.RequestIn(e.LLM))
		}
	}
	return requests
}

// Events returns the events so far that match, without waiting or moving on.
func (w *Watch) Events(match func(*event.Event) bool) []*event.Event {
	cursor := w.cursor
	events, err := cursor.Rest()
	w.t.Must(err)
	return slices.DeleteFunc(events, func(e *event.Event) bool { return !match(e) })
}

func (w *Watch) find(what string, board *rig.Board, match func(*event.Event) bool) *event.Event {
	ctx, cancel := w.t.Rig.Patiently(w.t.ctx, w.extra)
	defer cancel()
	e, err := w.cursor.Find(ctx, match)
	w.t.checkWait(err, what, board)
	return e
}

// Fields are top-level or dotted JSON paths, with the text that each must have.
type Fields map[string]string

// In reports whether the payload has all the fields.
func (f Fields) In(payload event.Payload) bool {
	for path, want := range f {
		if payload.Text(path) != want {
			return false
		}
	}
	return true
}

// Message is a node's MQTT message.
type Message struct {
	event.Payload
	At time.Duration
}

// GomegaString shows the message in a failure.
func (m Message) GomegaString() string { return string(m.Payload) }

func publishedBy(topic wire.Topic, fields Fields) func(*event.Event) bool {
	return func(e *event.Event) bool {
		return e.Message != nil && e.Origin == event.Node && e.Message.Topic == topic && fields.In(e.Message.Payload)
	}
}

// logged returns a pattern's groups if the event is the board's log of it.
func logged(e *event.Event, board *rig.Board, pattern *regexp.Regexp) []string {
	if e.Line == nil || e.Line.Kind != event.Log || e.Board != board.Identity().Role {
		return nil
	}
	return pattern.FindStringSubmatch(e.Line.Text)
}
