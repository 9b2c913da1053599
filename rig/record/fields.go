package record

import (
	"strconv"
	"strings"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

// fields turns an event into bytes, or bytes into an event. One list serves both ways.
type fields struct {
	stream
	reading bool
}

// event leaves out the two times, and the free text.
func (f *fields) event(e *event.Event) {
	text(f, &e.Origin)
	text(f, &e.Board)
	part(f, &e.Line, func(l *event.Line) { text(f, &l.Kind); text(f, &l.Level); text(f, &l.Tag) })
	part(f, &e.Message, func(m *event.Message) { text(f, &m.Topic); f.bool(&m.Retained) })
	part(f, &e.LLM, func(l *event.LLM) { f.number(&l.Call); text(f, &l.Script); text(f, &l.Path); f.number(&l.Status) })
	part(f, &e.Effect, func(p *wire.Effect) {
		text(f, &p.Signal)
		for _, n := range []*int{&p.Pin, &p.Level, &p.R, &p.G, &p.B, &p.PulseUS, &p.DutyPercent, &p.FrequencyHz, &p.VolumePercent} {
			f.number(n)
		}
	})
	part(f, &e.Chat, func(c *event.Chat) { text(f, &c.Channel); text(f, &c.ChatID) })
	part(f, &e.Incident, func(i *event.Incident) { text(f, &i.Kind); text(f, &i.Link); f.bool(&i.Expected) })
	part(f, &e.Mark, func(m *event.Mark) { text(f, &m.Kind); text(f, &m.ID); text(f, &m.Parent) })
}

func part[T any](f *fields, p **T, list func(*T)) {
	present := *p != nil
	if f.bool(&present); !present {
		return
	}
	if f.reading {
		*p = new(T)
	}
	list(*p)
}

func text[T ~string](f *fields, p *T) {
	if f.reading {
		*p = T(f.text())
	} else {
		f.putText(string(*p))
	}
}

func (f *fields) bool(p *bool) {
	if f.reading {
		*p = f.flag()
	} else {
		f.putFlag(*p)
	}
}

// number is in digits, so that it can be one of a form's values.
func (f *fields) number(p *int) {
	if f.reading {
		*p, _ = strconv.Atoi(f.text()) // the file's checksum tells of damage
	} else {
		f.putText(strconv.Itoa(*p))
	}
}

// split divides an event where its JSON begins, if it has any. That payload is
// seen many times: on the broker, and in the log of each board that sends or hears it.
func (f *fields) split(e *event.Event) (head []byte, payload string) {
	f.bytes = f.bytes[:0]
	f.event(e)
	if free := textOf(e); free != nil {
		before, _, _ := strings.Cut(*free, "{")
		f.bytes, payload = append(f.bytes, before...), (*free)[len(before):]
	}
	return f.bytes, payload
}

// join is the reverse of split.
func join(head []byte, payload string) (e *event.Event, sound bool) {
	e, f := new(event.Event), fields{stream: stream{bytes: head}, reading: true}
	f.event(e)
	if free := textOf(e); free != nil {
		*free = string(f.bytes) + payload
	}
	return e, !f.short
}
