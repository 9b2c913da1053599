package scenariofile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/suites/step"
)

// ExpectLine waits for a board to log a message.
type ExpectLine struct {
	Board  Board         `yaml:"board" jsonschema_description:"The default is coordinator."`
	Text   Pattern       `yaml:"text" jsonschema:"required" jsonschema_description:"A pattern for the message, without its level, time and tag."`
	Within time.Duration `yaml:"within" jsonschema_description:"Time to allow on top of the rig's patience."`
}

func (e *ExpectLine) declare(d *draft) {
	d.asserts = true
	d.board(e.Board, wire.Coordinator)
	d.require("text", string(e.Text))
	d.result("text", e.Text)
	d.wait("within", e.Within)
}

func (e *ExpectLine) play(p *player) {
	line := p.watch(e.Within).Line(e.Board.or(wire.Coordinator), p.compile(e.Text))
	p.saw(line.At, line.Line.Text)
}

// ExpectMessage waits for a node to publish a message.
type ExpectMessage struct {
	Topic  string        `yaml:"topic" jsonschema:"required" jsonschema_description:"Without the mesh's prefix, such as security/decision."`
	Fields step.Fields   `yaml:"fields" jsonschema_description:"The value of each field, by its name or dotted path."`
	Within time.Duration `yaml:"within" jsonschema_description:"Time to allow on top of the rig's patience."`
}

func (e *ExpectMessage) declare(d *draft) {
	d.asserts = true
	d.need(rig.NeedBroker)
	d.require("topic", e.Topic)
	d.wait("within", e.Within)
	d.message(e.Topic, e.Fields)
}

// message checks what picks out a node's message, and makes the scenario need that node.
func (d *draft) message(topic string, fields step.Fields) {
	d.topic("topic", topic)
	for path, value := range fields {
		d.variables("fields."+path, value)
	}
	for _, role := range wire.MeshRoles() {
		if strings.Contains(topic, role.NodeID()) {
			d.need(rig.Need(role.Short()))
		}
	}
	if topic := wire.Topic(topic); topic == wire.Decision || topic == wire.StateBoard {
		d.need(rig.NeedGuardian)
	}
}

func (e *ExpectMessage) play(p *player) {
	message := p.watch(e.Within).Message(wire.Topic(e.Topic), p.fields(e.Fields))
	p.saw(message.At, string(message.Payload))
}

// ExpectPins is all that pins have done since the last such step.
type ExpectPins []Effect

// Effect is one write to a pin.
type Effect struct {
	Board       Board `yaml:"board" jsonschema_description:"The default is control."`
	Pin         *int  `yaml:"pin" jsonschema:"minimum=0,maximum=48" jsonschema_description:"For light and pulse_us, the default is a stock build's."`
	Level       *int  `yaml:"level" jsonschema:"enum=0,enum=1"`
	Light       []int `yaml:"light" jsonschema:"minItems=3,maxItems=3" jsonschema_description:"Red, green and blue, 0 to 255, after brightness."`
	PulseUS     *int  `yaml:"pulse_us" jsonschema_description:"A servo's pulse."`
	DutyPercent *int  `yaml:"duty_pct" jsonschema:"minimum=0,maximum=100" jsonschema_description:"PWM, at frequency_hz."`
	FrequencyHz int   `yaml:"frequency_hz" jsonschema_description:"Without duty_pct, a tone."`
	Input       bool  `yaml:"input" jsonschema_description:"The pin is switched to input, as reading it does."`
}

// signals lists each reading of the entry. A sound one has exactly one.
func (e Effect) signals() (all []wire.Effect) {
	if e.Level != nil {
		all = append(all, step.Level(0, *e.Level).Effect)
	}
	if len(e.Light) == 3 {
		all = append(all, step.Light(e.Light[0], e.Light[1], e.Light[2]).Effect)
	}
	if e.PulseUS != nil {
		all = append(all, step.Pulse(*e.PulseUS).Effect)
	}
	if e.DutyPercent != nil {
		all = append(all, wire.Effect{Signal: wire.SignalPWM, DutyPercent: *e.DutyPercent, FrequencyHz: e.FrequencyHz})
	} else if e.FrequencyHz != 0 {
		all = append(all, wire.Effect{Signal: wire.SignalTone, FrequencyHz: e.FrequencyHz})
	}
	if e.Input {
		all = append(all, wire.Effect{Signal: wire.SignalInput})
	}
	return all
}

func (e Effect) effect() step.Effect {
	effect := step.Effect{Board: e.Board.or(wire.Control), Effect: e.signals()[0]}
	effect.Pin = *cmp.Or(e.Pin, &effect.Pin)
	return effect
}

func (d *draft) level(key string, level int) {
	d.expect(level == 0 || level == 1, key, "expected 0 or 1")
}

func (e *ExpectPins) declare(d *draft) {
	d.asserts = true
	d.expect(d.actions > 0, "", "no action comes before it")
	d.expect(!d.armed, "", "heal first: a command that a fault holds back could still move a pin")
	list := d.at
	for i, entry := range *e {
		d.at = fmt.Sprintf("%s[%d]", list, i)
		entry.declare(d)
	}
	d.at = list
}

func (e Effect) declare(d *draft) {
	d.board(e.Board, wire.Control)
	if !d.expect(len(e.signals()) == 1, "", "give one of level, light: [R, G, B], pulse_us, duty_pct, frequency_hz and input") {
		return
	}
	effect := e.effect()
	d.expect(e.Pin != nil || effect.Pin != 0, "pin", "is missing")
	d.pin("pin", effect.Pin)
	d.level("level", effect.Level)
	d.expect(!slices.ContainsFunc(e.Light, func(n int) bool { return n < 0 || n > 255 }), "light", "expected 0 to 255 for each colour")
	d.Pins = append(d.Pins, effect.Pin)
	if e.Level == nil && e.Light == nil && e.PulseUS == nil {
		d.need(rig.NeedProbe) // a board's log does not show the others
	}
}

func (e *ExpectPins) play(p *player) {
	p.probing()
	if p.opaque {
		p.Fence(wire.Control) // a script may have sent commands that no step saw
	}
	var want []step.Effect
	for _, entry := range *e {
		want = append(want, entry.effect())
	}
	effects := p.Effects
	if len(want) == 0 && !p.holding {
		effects = p.background.quietEffects
	}
	got := effects()
	p.check(slices.EqualFunc(got, want, step.Effect.Is), describe(want), describe(got))
}

// describe writes effects as a file would.
func describe(effects []step.Effect) string {
	var entries []string
	for _, e := range effects {
		entries = append(entries, e.Entry())
	}
	return cmp.Or(strings.Join(entries, ", "), "no pin moving")
}
