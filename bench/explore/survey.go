package explore

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"meshbench/bench/setup"
	"meshbench/firmware/wire"
	"meshbench/reports/render/words"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/rig/sim"
	"meshbench/suites/scenariofile"
	"meshbench/suites/step"
)

// offer is what the firmware tells of itself. All that is explored is made from it.
type offer struct {
	boards   []wire.Role
	commands []command
	// tools are those that the agent offers its model.
	tools []tool
	// files are the paths in a board's flash.
	files []string
	// messages has one of each kind that the boards published.
	messages []event.Message
}

// command is an entry of the console's help.
type command struct {
	name string
	// hints name its arguments.
	hints []string
	help  string
}

type tool struct {
	name, description string
	// schema is the JSON Schema of its arguments.
	schema gjson.Result
}

func (o offer) String() string {
	return fmt.Sprintf("%s and %s on %s", words.Count(len(o.commands), "console command"), words.Count(len(o.tools), "tool"), words.Count(len(o.boards), "board"))
}

var flashPath = regexp.MustCompile(`(?m)^/spiffs/[!-~]+$`)

// survey asks the firmware what it offers, in a world of its own. What it does not answer is not explored.
func survey(ctx context.Context, simulator *setup.Simulator) (o offer, err error) {
	_, err = simulator.Simulate(ctx, setup.World{}, func(ctx context.Context, _ *sim.World, on *rig.Rig) {
		run := func(board *rig.Board, line string) string {
			ctx, cancel := on.Patiently(ctx, 0)
			defer cancel()
			reply, _ := board.Console.Run(ctx, line)
			return reply.Text()
		}
		for _, board := range on.Boards() {
			o.boards = append(o.boards, board.Identity().Role)
			o.addCommands(run(board, "help"))
		}
		agent := on.Board(wire.Coordinator)
		if agent == nil {
			return
		}
		o.files = flashPath.FindAllString(run(agent, step.ToolLine("list_dir", "")), -1)
		since := on.Recorder.Cursor()
		run(agent, step.ToolLine(step.MeshTool, step.ReadClimate().Sync()))
		run(agent, step.ToolLine(step.MeshTool, step.SetLight("blue").Sync()))
		run(agent, "inject_msg "+step.SystemChannel+" survey 0123456789")
		_ = rig.Sleep(ctx, on.Dialect.Patience) // an interruption is seen by the caller
		events, _ := since.Rest()               // a few commands cannot overrun the window
		for _, e := range events {
			switch {
			case e.Origin != event.Node:
			case e.LLM != nil && o.tools == nil:
				o.tools = toolsIn(e.LLM.Body)
			case e.Message != nil:
				o.addMessage(*e.Message)
			}
		}
	})
	return o, cmp.Or(context.Cause(ctx), err)
}

var (
	// helpEntry captures a command, its arguments, and the indented lines that describe it.
	helpEntry = regexp.MustCompile(`(?m)^(\w+) *((?:[<\[].*)?)\n((?: +.*\n?)+)`)
	hint      = regexp.MustCompile(`<[^>]*>|\[[^\]]*\]`)
)

func (o *offer) addCommands(help string) {
	for _, entry := range helpEntry.FindAllStringSubmatch(help, -1) {
		c := command{name: entry[1], hints: hint.FindAllString(entry[2], -1), help: entry[3]}
		if c.hints == nil {
			c.hints = hint.FindAllString(c.help, -1) // a usage in the description
		}
		listed := slices.ContainsFunc(o.commands, func(other command) bool { return other.name == c.name })
		if !listed && !scenariofile.HasOwnStep(c.name) {
			o.commands = append(o.commands, c)
		}
	}
}

// toolsIn reads a request in either format.
func toolsIn(request event.Payload) (tools []tool) {
	for _, entry := range request.Get("tools").Array() {
		schema := entry.Get("input_schema")
		if function := entry.Get("function"); function.Exists() {
			entry, schema = function, function.Get("parameters")
		}
		tools = append(tools, tool{entry.Get("name").Str, entry.Get("description").Str, schema})
	}
	return tools
}

func (o *offer) addMessage(m event.Message) {
	alike := func(other event.Message) bool {
		return other.Topic == m.Topic && other.Payload.Text("schema") == m.Payload.Text("schema") && other.Payload.Text("action") == m.Payload.Text("action")
	}
	if m.Payload.Valid() && !slices.ContainsFunc(o.messages, alike) && !strings.Contains(string(m.Payload), "$") {
		o.messages = append(o.messages, m)
	}
}

func (o offer) has(roles ...wire.Role) bool {
	return !slices.ContainsFunc(roles, func(role wire.Role) bool { return !slices.Contains(o.boards, role) })
}
