package scenariofile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/suites/step"
)

// ExpectNoLine is text that no console may show.
type ExpectNoLine struct {
	Board Board   `yaml:"board" jsonschema_description:"The default is every board that the rig has."`
	Text  Pattern `yaml:"text" jsonschema:"required" jsonschema_description:"A pattern for what a board prints, or for a log message with or without its level, time and tag."`
}

func (e *ExpectNoLine) declare(d *draft) {
	d.absence()
	d.board(e.Board, wire.Coordinator)
	d.require("text", string(e.Text))
	d.pattern("text", e.Text)
}

func (e *ExpectNoLine) play(p *player) {
	pattern, role := p.compile(e.Text), wire.Role("")
	if e.Board != "" {
		role = p.Board(e.Board.or("")).Identity().Role
	}
	p.absent(e, fmt.Sprintf("no line matching /%s/", e.Text), func(seen *event.Event) bool {
		printed := seen.Line != nil && (seen.Line.Kind == event.Log || seen.Line.Kind == event.Output)
		return printed && (role == "" || seen.Board == role) && (pattern.MatchString(seen.Line.Text) || pattern.MatchString(seen.String()))
	})
}

// ExpectNoMessage is a message that no node may publish.
type ExpectNoMessage struct {
	Topic  string      `yaml:"topic" jsonschema_description:"Without the mesh's prefix. The default is any."`
	Fields step.Fields `yaml:"fields" jsonschema_description:"The value of each field, by its name or dotted path."`
	Text   Pattern     `yaml:"text" jsonschema_description:"A pattern for the payload."`
}

func (e *ExpectNoMessage) declare(d *draft) {
	d.absence()
	d.need(rig.NeedPublish) // to flush the broker
	d.message(e.Topic, e.Fields)
	d.pattern("text", e.Text)
	d.expect(e.Topic != "" || len(e.Fields) > 0 || e.Text != "", "", "give a topic, fields or text")
}

func (e *ExpectNoMessage) play(p *player) {
	pattern, fields, want := p.compile(e.Text), p.fields(e.Fields), "no message"
	if e.Topic != "" {
		want += " on " + e.Topic
	}
	for _, path := range sortedKeys(e.Fields) {
		want += fmt.Sprintf(" with %s=%s", path, e.Fields[path])
	}
	if e.Text != "" {
		want += fmt.Sprintf(" matching /%s/", e.Text)
	}
	p.absent(e, want, func(seen *event.Event) bool {
		m := seen.Message
		return m != nil && seen.Origin == event.Node && (e.Topic == "" || m.Topic == wire.Topic(e.Topic)) &&
			fields.In(m.Payload) && matchesPayload(pattern, m.Payload)
	})
}

// matchesPayload also looks at the payload's strings as they read, since JSON's escapes could hide a text.
func matchesPayload(pattern *regexp.Regexp, payload event.Payload) bool {
	found := pattern.MatchString(string(payload))
	for _, quoted := range jsonString.FindAllString(string(payload), -1) {
		found = found || strings.Contains(quoted, `\`) && pattern.MatchString(unquote(quoted))
	}
	return found
}

func (d *draft) absence() {
	d.asserts = true
	d.expect(!d.armed, "", "heal first: what a fault holds back could still appear")
	if d.mayBeBlamed > 0 {
		d.steps[d.mayBeBlamed].afterDrain = true
	}
}

// absent fails the trial if an event since the last action matches, once all that the action set off is in.
func (p *player) absent(s kind, want string, match func(*event.Event) bool) {
	watch := p.unwanted[s]
	if watch == nil {
		watch = new(p.quietSince)
		p.unwanted[s] = watch
	}
	var found *event.Event
	seen := func() bool { found = watch.First(match); return found != nil }
	if !seen() && !p.holding {
		p.probing()
		if !p.background.await(seen) {
			p.Flush()
			seen()
		}
	}
	if found == nil {
		return
	}
	if found.At >= p.probedAt && p.probingBrings(match) {
		p.Faultf("%s: cannot tell whether %q comes of the scenario, or of the harmless commands that flush its path; match less", p.where(), found)
	}
	p.check(false, want, found.Source()+": "+found.String())
}

// probing notes that the harness is about to send commands of its own.
func (p *player) probing() { p.probedAt = min(p.probedAt, p.Rig.Recorder.Now()) }

// probingBrings reports whether those commands alone set off an event that matches.
func (p *player) probingBrings(match func(*event.Event) bool) bool {
	p.Flush()
	watch := p.FromNow()
	p.background.list(p.background.inTrial)
	p.Flush()
	return watch.First(match) != nil
}

// lacks fails the trial if a reply has text that it must not.
func (p *player) lacks(unwanted Pattern, what, text string) {
	if unwanted != "" {
		p.RequireIntact()
		p.check(!p.compile(unwanted).MatchString(text), fmt.Sprintf("%s without text matching /%s/", what, unwanted), strconv.Quote(text))
	}
}
