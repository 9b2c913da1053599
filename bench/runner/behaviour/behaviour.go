// Package behaviour notes what the firmware does in the first trial of each
// scenario, in a form that a change of timing leaves alone.
package behaviour

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"meshbench/firmware/wire"
	"meshbench/reports/report"
	"meshbench/rig/console"
	"meshbench/rig/event"
	"meshbench/rig/llm"
)

// What is kept of one trial is bounded, whatever the firmware prints.
const (
	maxObservations = 400
	maxTextBytes    = 64 << 10
)

// Observer is a record.Sink for one simulated world.
type Observer struct {
	seed   uint64
	trials map[string]*trial
	// current is nil until the first trial begins.
	current *trial
	// owners has the trial in which each command id was first seen, or nil if in none.
	owners map[string]*trial
}

// trial is a scenario's first. What it set going counts as its own after it has ended.
type trial struct {
	keys []string
	seen report.Observations
	// ended is set by the trial's end, and followed by the start of the next.
	ended, followed bool

	// typed holds each console's latest command, and the reply so far.
	typed map[wire.Role]*report.Observation
	// pins holds the last effect in each stream.
	pins map[string]string
}

// NewObserver takes the seed of the world.
func NewObserver(seed uint64) *Observer {
	return &Observer{seed: seed, trials: map[string]*trial{}, owners: map[string]*trial{}}
}

// Of returns what was seen of a scenario, or nil if it had no trial.
func (o *Observer) Of(scenario string) (*report.Behaviour, report.Observations) {
	t := o.trials[scenario]
	if t == nil {
		return nil, nil
	}
	return &report.Behaviour{Seed: o.seed, Seen: t.keys}, t.seen
}

// Flush implements record.Sink.
func (*Observer) Flush() error { return nil }

// Close implements record.Sink.
func (*Observer) Close() error { return nil }

// Write implements record.Sink.
func (o *Observer) Write(e *event.Event) error {
	switch t := o.current; {
	case e.Mark != nil && e.Mark.Kind == event.TrialBegan:
		o.begin(e.Mark.Text)
	case e.Message != nil:
		o.seeMessage(e)
	case t == nil:
	case e.Mark != nil:
		t.ended = t.ended || e.Mark.Kind == event.TrialEnded
	case e.Line != nil && !t.ended:
		t.seeLine(e)
	case t.followed || e.Origin != event.Node:
	case e.Chat != nil:
		t.add(report.Observation{Medium: report.Reply, Stream: e.Chat.Channel, Text: mask(e.Chat.Text), Optional: t.ended})
	case e.LLM != nil:
		t.seeRequest(llm.RequestIn(e.LLM))
	case e.Effect != nil:
		t.seeEffect(e)
	}
	return nil
}

func (o *Observer) begin(scenario string) {
	if o.current != nil {
		o.current.followed = true
	}
	if o.trials[scenario] != nil {
		return
	}
	o.current = &trial{seen: report.Observations{}, typed: map[wire.Role]*report.Observation{}, pins: map[string]string{}}
	o.trials[scenario] = o.current
}

// add leaves out repeats, since timing decides how often a command is resent or a state is polled.
func (t *trial) add(o report.Observation) {
	o.Stream, o.Text = strings.ToValidUTF8(o.Stream, "?"), strings.ToValidUTF8(o.Text[:min(len(o.Text), maxTextBytes)], "?")
	key := o.Key()
	if _, repeat := t.seen[key]; !repeat && len(t.keys) < maxObservations {
		t.seen[key], t.keys = o, append(t.keys, key)
	}
}

func (t *trial) seeLine(e *event.Event) {
	switch reply := t.typed[e.Board]; {
	case e.Line.Kind == event.Sent && strings.HasPrefix(e.Line.Text, console.SyncPrefix):
		delete(t.typed, e.Board)
	case e.Line.Kind == event.Sent:
		t.typed[e.Board] = &report.Observation{Medium: report.Reply, Stream: e.Source() + report.Prompt + mask(e.Line.Text)}
	case reply == nil:
	case e.Line.Kind == event.Output && len(reply.Text) < maxTextBytes:
		reply.Text += e.Line.Text + "\n"
	case e.Line.Kind == event.Prompt:
		reply.Text = mask(strings.TrimSpace(reply.Text))
		t.add(*reply)
		delete(t.typed, e.Board)
	}
}

// seeMessage takes a message of a first trial's command as that trial's, whenever it comes.
// Any other may be background traffic, and is compared only with those of its sender and type.
// So is an event, and the Guardian's echo of one, as those come in bursts that overflow the firmware's queue.
func (o *Observer) seeMessage(e *event.Event) {
	t, topic, p := o.current, string(e.Message.Topic), e.Message.Payload
	id := p.CommandID()
	owner, known := o.owners[id]
	if !known && id != "" {
		if t != nil && !t.ended {
			owner = t
		}
		o.owners[id] = owner
	}
	switch isEvent := p.Text("event_id")+p.Text("last_event")+p.Text("observed_event") != ""; {
	case e.Origin != event.Node:
	case owner != nil && !isEvent:
		owner.add(report.Observation{Medium: report.Payload, Stream: topic, Text: mask(string(p))})
	case (id == "" || isEvent) && t != nil && !t.followed:
		stream := slices.DeleteFunc([]string{topic, p.Text("role"), p.Text("event"), p.Text("last_event"), p.Text("observed_event")},
			func(part string) bool { return part == "" })
		text := mask(string(p))
		if strings.HasSuffix(topic, "/telemetry") {
			text = maskNumbers(text) // they depend on whether the scenario had set the sensors yet
		}
		t.add(report.Observation{Medium: report.Payload, Stream: strings.Join(stream, " "), Text: text, Optional: true})
	}
}

// seeRequest divides a request into parts that most scenarios share.
func (t *trial) seeRequest(request llm.Request) {
	add := func(stream, text string) {
		t.add(report.Observation{Medium: report.ModelRequest, Stream: stream, Text: text, Optional: t.ended})
	}
	add("tools", strings.Join(request.Tools(), ", "))
	for section := range strings.SplitSeq(request.System(), "\n#") {
		add("system prompt", mask(section))
	}
	var settings []string
	gjson.Parse(string(request.Body)).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "system":
		case "tools":
			add("tool definitions", value.Raw)
		case "messages":
			for _, message := range slices.DeleteFunc(value.Array(), func(m gjson.Result) bool { return m.Get("role").Str == "system" }) {
				add("messages", mask(message.Raw))
			}
		default:
			settings = append(settings, key.Raw+":"+value.Raw)
		}
		return true
	})
	add("settings", mask(strings.Join(settings, ",")))
}

// seeEffect names the effect before it too, so that their order counts.
func (t *trial) seeEffect(e *event.Event) {
	stream, text := fmt.Sprintf("%s GPIO%d", e.Source(), e.Effect.Pin), e.Effect.Describe()
	t.add(report.Observation{Medium: report.Pin, Stream: stream, Text: text + t.pins[stream], Optional: t.ended})
	t.pins[stream] = ", after " + text
}
