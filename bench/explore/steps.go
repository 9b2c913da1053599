package explore

import (
	"slices"
	"strings"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig/console"
	"meshbench/rig/fault"
	"meshbench/suites/scenariofile"
	"meshbench/suites/step"
)

const plainAnswer = "Done."

// stepKinds are those that the firmware and its boards can take.
func (g *generator) stepKinds() []stepKind {
	kinds := []stepKind{{2, g.wait}, {1, g.reboot}, {1, g.setSensor}, {1, g.fault}}
	if len(g.commands) > 0 {
		kinds = append(kinds, stepKind{5, func() scenariofile.Step { return g.console(pick(g, g.commands...)) }})
	}
	if len(g.tools) > 0 {
		kinds = append(kinds, stepKind{8, func() scenariofile.Step { return g.tool(pick(g, g.tools...)) }}, stepKind{8, g.chat})
	}
	if len(g.messages) > 0 {
		kinds = append(kinds, stepKind{3, g.publish})
	}
	if len(g.tools) > 0 && g.has(wire.MeshRoles()...) {
		kinds = append(kinds, stepKind{3, g.mesh})
	}
	return kinds
}

// vary gives a step one other argument, or other words.
func (g *generator) vary(s scenariofile.Step) scenariofile.Step {
	switch {
	case s.Tool != nil:
		varied := *s.Tool
		varied.Args = g.varyArguments(varied.Name, varied.Args)
		if wire.CheckLine(step.ToolLine(varied.Name, step.Args(varied.Args))) == nil {
			s.Tool = &varied
		}
	case s.Chat != nil:
		varied := *s.Chat
		varied.Channel, varied.Script = g.channel(), slices.Clone(varied.Script)
		if response := &varied.Script[g.IntN(len(varied.Script))]; len(response.Calls) > 0 {
			response.Calls = slices.Clone(response.Calls)
			call := &response.Calls[g.IntN(len(response.Calls))]
			call.Args = g.varyArguments(call.Tool, call.Args)
		}
		s.Chat = &varied
	}
	return s
}

func (g *generator) board() scenariofile.Board {
	if role := pick(g, g.boards...); role != wire.Edge {
		return scenariofile.Board(role.Short())
	}
	return scenariofile.Board(wire.Coordinator.Short())
}

// usualBoard is mostly the Coordinator, which is the default.
func (g *generator) usualBoard() scenariofile.Board {
	if (g.has(wire.Coordinator) || g.has(wire.Edge)) && !g.oneIn(3) {
		return ""
	}
	return g.board()
}

func (g *generator) wait() scenariofile.Step {
	span := pick(g, 100*time.Millisecond, time.Second, 6*time.Second, 6*time.Second, 35*time.Second, 70*time.Second)
	if g.oneIn(40) {
		span = 11 * time.Minute
	}
	return scenariofile.Step{Wait: new(scenariofile.Wait(span))}
}

func (g *generator) reboot() scenariofile.Step {
	return scenariofile.Step{Reboot: &scenariofile.Reboot{Board: g.board()}}
}

func (g *generator) setSensor() scenariofile.Step {
	s, unplugged := &scenariofile.SetSensor{}, g.oneIn(5)
	if !g.has(wire.Sensor) {
		s.Board = g.board()
	}
	switch g.IntN(6) {
	case 0:
		s.Air = &wire.Air{CO2PPM: pick(g, 400, 1500, 60000), TVOCPPB: pick(g, 0, 700, 60000), Unplugged: unplugged}
	case 1:
		s.Daylight = &wire.Daylight{Lux: pick(g, 0, 300, 54612.0), Unplugged: unplugged}
	case 2:
		s.Obstacle = &wire.Obstacle{DistanceCM: pick(g, 0, 2, 50, 450.0)}
	case 3:
		s.Input = &wire.PinLevel{Pin: pick(g, step.PresencePin, step.SparePin), Level: g.IntN(2), Unplugged: unplugged}
	default:
		s.Climate = &wire.Climate{Celsius: pick(g, -40, 0, 24, 36, 85.0), Humidity: pick(g, 0, 50, 90, 100.0), Unplugged: unplugged}
	}
	return scenariofile.Step{SetSensor: s}
}

// fault leaves out the power cut, after which the steps would be talking to a board that is off.
func (g *generator) fault() scenariofile.Step {
	if g.oneIn(3) {
		return scenariofile.Step{Heal: &scenariofile.Heal{}}
	}
	kind := pick(g, slices.DeleteFunc(fault.Kinds(), func(k fault.Kind) bool { return k == fault.PowerCut })...)
	f := &scenariofile.Fault{
		Kind: scenariofile.FaultKind(kind), Board: g.board(), Chance: pick(g, 0, 0.2, 0.5),
		Topic: string(pick(g, "", "", fault.Commands, wire.Decision, wire.PolicyCheck, wire.Timeline)),
	}
	if kind == fault.Delay || kind == fault.Reorder {
		f.Delay = pick(g, 150*time.Millisecond, time.Second, 9*time.Second)
	}
	return scenariofile.Step{Fault: f}
}

func (g *generator) console(c command) scenariofile.Step {
	count := len(c.hints)
	if g.oneIn(4) {
		count = g.IntN(count + 3)
	}
	line := c.name
	for i := range count {
		about := topic{description: c.help}
		if i < len(c.hints) {
			about.name = c.name + c.hints[i]
		}
		arg := g.word(about)
		if g.oneIn(4) {
			arg = pick(g, g.oddText(), g.oddNumber(), g.number(about))
		}
		// A recording masks each secret wherever it occurs, so one that is a common word would garble what the referee reads.
		if console.SecretsIn(line+" "+wire.TextArg(arg)) != nil {
			arg = "s3cr3t-" + arg
		}
		if longer := line + " " + wire.TextArg(arg); wire.CheckLine(longer) == nil {
			line = longer
		}
	}
	return scenariofile.Step{Console: &scenariofile.Console{Board: g.usualBoard(), Command: line}}
}

// onConsole draws arguments until their line fits a console.
func (g *generator) onConsole(t tool, line func(step.Args) string) scenariofile.JSON {
	for range 10 {
		if args := g.arguments(t); wire.CheckLine(line(args)) == nil {
			return scenariofile.JSON(args)
		}
	}
	return ""
}

func (g *generator) tool(t tool) scenariofile.Step {
	args := g.onConsole(t, func(args step.Args) string { return step.ToolLine(t.name, args) })
	return scenariofile.Step{Tool: &scenariofile.Tool{Board: g.usualBoard(), Name: t.name, Args: args}}
}

// mesh sends what the mesh's tool says that it can, at times past the Guardian.
func (g *generator) mesh() scenariofile.Step {
	m := &scenariofile.Mesh{Direct: g.oneIn(4), TTLMS: pick(g, 0, 0, 3000, 1)}
	m.Action = g.word(topic{name: "action", schema: g.toolNamed(step.MeshTool).schema.Get("properties.action")})
	m.Args = g.onConsole(g.toolNamed(m.Action), func(args step.Args) string {
		return step.ToolLine(step.MeshTool, step.Command{ID: "0123456789", Action: m.Action, Args: args, TTLMS: m.TTLMS}.Sync())
	})
	return scenariofile.Step{Mesh: m}
}

// publish repeats a message of the boards', mostly with a field changed.
func (g *generator) publish() scenariofile.Step {
	m := pick(g, g.messages...)
	payload := step.Args(m.Payload)
	if m.Payload.CommandID() != "" && g.oneIn(2) {
		payload = payload.With("command_id", "$id")
	}
	if keys := m.Payload.Get("@keys").Array(); len(keys) > 0 && !g.oneIn(4) {
		payload = g.spoil(payload, pick(g, keys...).Str)
	}
	if g.oneIn(10) {
		payload = step.Args(strings.ToValidUTF8(string(payload[:1+g.IntN(len(payload))]), ""))
	}
	return scenariofile.Step{Publish: &scenariofile.Publish{Topic: string(m.Topic), Payload: scenariofile.JSON(payload)}}
}

func (g *generator) channel() string { return pick(g, "", "cli", "cli", "feishu", "websocket") }

// chat asks for a tool in the words that describe it, and has the model call it, or others, or fail.
func (g *generator) chat() scenariofile.Step {
	t := pick(g, g.tools...)
	// The mesh's tool is one among many, but the only one that sets all the boards to work.
	if mesh := g.toolNamed(step.MeshTool); mesh.schema.Exists() && g.oneIn(5) {
		t = mesh
	}
	c := &scenariofile.Chat{Prompt: g.sentence(t), Channel: g.channel()}
	for range pick(g, 0, 1, 1, 1, 1, 2, 3) {
		var response scenariofile.Response
		for range pick(g, 1, 1, 1, 2, 5) {
			response.Calls = append(response.Calls, scenariofile.Call{Tool: t.name, Args: scenariofile.JSON(g.arguments(t))})
			if g.oneIn(2) {
				t = pick(g, g.tools...)
			}
		}
		c.Script = append(c.Script, response)
	}
	c.Script = append(c.Script, g.answer(t))
	return scenariofile.Step{Chat: c}
}

// oddBodies are answers that neither of the model's formats allows.
var oddBodies = []string{
	`{}`, `[]`, `null`, `<html>`, `{"content":"text"}`, `{"content":[null,7,{}],"stop_reason":"tool_use"}`,
	`{"content":[{"type":"text","text":7}],"stop_reason":7}`, `{"content":[{"type":"tool_use"}],"stop_reason":"tool_use"}`,
	`{"content":[{"type":"tool_use","id":7,"name":null,"input":"text"}],"stop_reason":"tool_use"}`,
	`{"choices":[]}`, `{"choices":[{"message":null,"finish_reason":"tool_calls"}]}`,
	`{"choices":[{"message":{"content":7,"tool_calls":[{},{"function":{"name":7,"arguments":{}}}]}}]}`,
}

func (g *generator) answer(about tool) scenariofile.Response {
	switch g.IntN(16) {
	case 0:
		return scenariofile.Response{Status: pick(g, 400, 401, 429, 500, 529)}
	case 1:
		return scenariofile.Response{Body: pick(g, oddBodies...)}
	case 2:
		return scenariofile.Response{Say: plainAnswer, Cut: true}
	case 3:
		return scenariofile.Response{Say: plainAnswer, Delay: pick(g, 2*time.Second, 10*time.Second, 130*time.Second)}
	case 4:
		return scenariofile.Response{Calls: []scenariofile.Call{{Tool: g.oddText() + "x", Args: scenariofile.JSON(g.arguments(about))}}}
	case 5, 6:
		return scenariofile.Response{Say: g.oddText() + "."}
	case 7, 8:
		return scenariofile.Response{Say: g.sentence(pick(g, g.tools...))}
	}
	return scenariofile.Response{Say: plainAnswer}
}
