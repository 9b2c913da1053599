package scenariofile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/suites/step"
)

const statusOK = "ESP_OK"

// Console runs a console command.
type Console struct {
	Board   Board         `yaml:"board" jsonschema_description:"The default is coordinator."`
	Command string        `yaml:"command" jsonschema:"required" jsonschema_description:"The line, as you would type it."`
	Within  time.Duration `yaml:"within" jsonschema_description:"Time to allow on top of the rig's patience."`
	Expect  struct {
		Status  string  `yaml:"status" jsonschema:"pattern=^ESP_" jsonschema_description:"On the command's status line. The default is ESP_OK, or none."`
		Text    Pattern `yaml:"text" jsonschema_description:"A pattern for what it prints."`
		Without Pattern `yaml:"without" jsonschema_description:"A pattern for what it must not print."`
	} `yaml:"expect"`
}

// ownSteps are the console commands that cannot be judged by what they print.
var ownSteps = map[string]string{"tool_exec": "tool", "inject_msg": "chat", "restart": "reboot"}

// HasOwnStep reports whether a console command must be written as another kind of step.
func HasOwnStep(command string) bool { return ownSteps[command] != "" }

func (c *Console) line() string { return strings.TrimSpace(c.Command) }

func (c *Console) declare(d *draft) {
	d.actions++
	d.board(c.Board, wire.Coordinator)
	d.wait("within", c.Within)
	if !d.require("command", c.Command) {
		return
	}
	d.variables("command", c.line())
	d.line("command", c.line())
	name := wire.SplitArgs(c.line())[0]
	d.fixed("command", name)
	d.expect(ownSteps[name] == "", "command", "use the step %s, which follows what %s sets going", ownSteps[name], name)
	if !slices.Contains(looking, name) {
		d.opaque, d.reconfigures = true, true
		d.mayBeginTask(c.Board.or(wire.Coordinator))
	}
	if slices.Contains(prompting, name) {
		d.need(rig.NeedLLM)
	}

	status := cmp.Or(c.Expect.Status, statusOK)
	if d.expect(strings.HasPrefix(status, "ESP_"), "expect.status", "expected a name such as ESP_OK or ESP_ERR_NOT_FOUND") {
		d.expect(status == statusOK || c.Expect.Text != "", "expect.text", "is missing; a refusal passes only for the reason expected")
	}
	d.asserts = d.result("expect.text", c.Expect.Text) || c.Expect.Status != "" || d.asserts
	d.asserts = d.pattern("expect.without", c.Expect.Without) || d.asserts
}

func (c *Console) play(p *player) {
	var reply step.Reply
	p.act(func() (step.Interval, string) {
		reply = p.ConsoleWithin(c.Within, c.Board.or(wire.Coordinator), p.values.inLine(c.line()))
		return reply.Interval, reply.Text
	})
	p.check(reply.Text != "Unrecognized command", fmt.Sprintf("the board to know the command %q", c.line()), reply)
	status := cmp.Or(c.Expect.Status, statusOK)
	p.check(reply.Status == status || reply.Status+c.Expect.Status == "", "the status "+status, reply)
	p.check(p.compile(c.Expect.Text).MatchString(reply.Text), fmt.Sprintf("text matching /%s/", c.Expect.Text), reply)
	p.lacks(c.Expect.Without, "a reply", reply.Text)
}

// Tool runs a tool through the sandbox, with no LLM.
type Tool struct {
	Board  Board  `yaml:"board" jsonschema_description:"The default is coordinator."`
	Name   string `yaml:"name" jsonschema:"required"`
	Args   JSON   `yaml:"args"`
	Expect Result `yaml:"expect"`
}

// target is the role to which the call is forwarded, or "".
func (t *Tool) target() wire.Role {
	if t.Board.or(wire.Coordinator) != wire.Coordinator {
		return ""
	}
	return step.TargetOf(t.Name, step.Args(t.Args))
}

func (t *Tool) declare(d *draft) {
	d.actions++
	d.board(t.Board, wire.Coordinator)
	if d.require("name", t.Name) {
		d.expect(word.MatchString(t.Name), "name", wordRule)
	}
	d.variables("args", string(t.Args))
	d.line("args", step.ToolLine(t.Name, d.samples.inJSON(t.Args)))
	d.reach(t.Name, t.Args)
	if _, known := familiar[t.Name]; !known && t.Name != step.MeshTool || slices.Contains(prompting, t.Name) {
		d.mayBeginTask(t.Board.or(wire.Coordinator))
	}
	if target := t.target(); target != "" {
		d.via(target)
	}
	t.Expect.declare(d, "expect")
}

func (t *Tool) play(p *player) {
	p.mindStop(string(t.Args))
	var outcome step.Outcome
	p.act(func() (step.Interval, string) {
		reply := p.Tool(t.Board.or(wire.Coordinator), t.Name, p.values.inJSON(t.Args))
		outcome = t.Expect.toolOutcome(p, reply.Text, reply.Status != statusOK, t.target() != "")
		reply.To = max(reply.To, outcome.To)
		return reply.Interval, outcome.Text
	})
	t.Expect.judge(p, t.Name, outcome)
}

// mindStop keeps an emergency stop, which latches, from failing later scenarios.
func (p *player) mindStop(args string) {
	if strings.Contains(args, step.EmergencyStop().Action) {
		p.RestartAfter("the emergency stop may be latched")
	}
}

// Mesh sends a command over the mesh.
type Mesh struct {
	Action      string `yaml:"action" jsonschema:"required"`
	Args        JSON   `yaml:"args"`
	Board       Board  `yaml:"board" jsonschema_description:"The target. The default follows from the action."`
	TTLMS       int    `yaml:"ttl_ms" jsonschema:"minimum=0"`
	SafetyLevel *int   `yaml:"safety_level"`
	Direct      bool   `yaml:"direct" jsonschema_description:"Publish it as the harness, past the Coordinator and the Guardian."`
	Signer      Signer `yaml:"signer" jsonschema_description:"The key for a direct command. The default is the mesh key."`
	Expect      Result `yaml:"expect"`
}

// Signer is a key other than the mesh's own.
type Signer string

// Choices implements Enum.
func (Signer) Choices() []string {
	return texts([]step.Signer{step.PreviousKey, step.WrongKey, step.Unsigned})
}

func (m *Mesh) command(id string, args step.Args) step.Command {
	return step.Command{
		ID: id, Action: m.Action, Args: args, Role: m.Board.or(""),
		TTLMS: m.TTLMS, SafetyLevel: m.SafetyLevel, Signer: step.Signer(m.Signer),
	}
}

func (m *Mesh) declare(d *draft) {
	d.actions++
	d.require("action", m.Action)
	d.fixed("action", m.Action)
	d.choice("board", m.Board)
	d.choice("signer", m.Signer)
	d.expect(m.Signer == "" || m.Direct, "signer", "needs direct: true, as otherwise the Coordinator signs")
	d.expect(m.TTLMS >= 0 && m.TTLMS <= int(longestWait.Milliseconds()), "ttl_ms", "expected 0 to %d", longestWait.Milliseconds())
	d.expect(gjson.Valid(d.samples.inJSON(m.Args).String()), "args", `expected "key: value" pairs, or sound JSON in quotes`)
	d.reach(m.Action, m.Args)

	d.variables("args", string(m.Args))
	command := m.command(sampleID, d.samples.inJSON(m.Args))
	if m.Direct {
		d.commanded = true
		d.need(rig.NeedPublish, rig.Need(command.Target().Short()))
		d.expect(m.Expect.Outcome != queued && m.Expect.Outcome != timedOut, "expect.outcome", "a direct command is succeeded, refused or dropped")
	} else {
		d.line("args", step.ToolLine(step.MeshTool, command.Sync()))
		d.via(command.Target())
		d.expect(m.Expect.Outcome != dropped, "expect.outcome", "needs direct: true; to the Coordinator, a dropped command is timed-out")
	}
	if m.Signer != "" {
		d.need(rig.NeedMeshKey)
	}
	if step.Signer(m.Signer) == step.PreviousKey {
		d.need(rig.NeedPreviousKey)
	}
	m.Expect.declare(d, "expect")
}

func (m *Mesh) play(p *player) {
	command, send := p.Named(m.command("", p.values.inJSON(m.Args))), p.Send
	switch {
	case m.Direct:
		send = p.Deliver
	case m.Expect.Outcome == queued:
		send = p.Dispatch
	case m.Expect.Outcome == timedOut && m.TTLMS == 0:
		command = p.ShortLived(command)
	}
	var outcome step.Outcome
	p.act(func() (step.Interval, string) {
		outcome = send(command)
		return outcome.Interval, outcome.Text
	})
	outcome.CommandID = command.ID
	m.Expect.judge(p, m.Action, outcome)
}

// Publish sends a message as the harness.
type Publish struct {
	Topic   string `yaml:"topic" jsonschema:"required" jsonschema_description:"Without the mesh's prefix, such as security/policy_check."`
	Payload JSON   `yaml:"payload" jsonschema:"required"`
	Retain  bool   `yaml:"retain" jsonschema_description:"Have the broker keep it until the scenario ends."`
}

func (d *draft) topic(key, topic string) {
	d.fixed(key, topic)
	d.expect(!strings.ContainsAny(topic, "+#\x00"), key, "cannot hold a wildcard")
	d.expect(!strings.HasPrefix(topic, "/") && !strings.HasPrefix(topic, wire.DefaultPrefix.Full("")), key, "leave out the mesh's prefix, as in %s", wire.Timeline)
}

func (m *Publish) declare(d *draft) {
	d.actions++
	d.need(rig.NeedPublish)
	d.require("topic", m.Topic)
	d.topic("topic", m.Topic)
	d.require("payload", string(m.Payload))
	d.variables("payload", string(m.Payload))
	d.commanded = d.commanded || event.Payload(m.Payload).CommandID() != ""
	if topic := wire.Topic(m.Topic); topic != wire.PolicyCheck && topic != wire.Decision {
		d.reach(step.MeshTool, m.Payload)
	}
}

func (m *Publish) play(p *player) {
	p.mindStop(string(m.Payload))
	payload := p.values.inJSON(m.Payload)
	p.sent(event.Payload(payload).CommandID())
	p.Own(p.values[commandVariable])
	p.act(func() (step.Interval, string) {
		publish := p.Publish
		if m.Retain {
			publish = p.Retain
		}
		sent := publish(wire.Topic(m.Topic), payload)
		return step.Interval{Lane: string(event.Harness), From: sent, To: sent}, ""
	})
}
