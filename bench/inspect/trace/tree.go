package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig/dialect"
	"meshbench/rig/event"
	"meshbench/rig/llm"
	"meshbench/suites/step"
)

const subagentTool = "spawn_subagent"

// grower builds a trial's tree. A console lags the network, so only what one
// console printed is nested by its order; the rest is tied to it by content.
type grower struct {
	*Trial
	root     *Node
	patterns dialect.Patterns

	stimuli []*Node
	// typed holds the stimulus whose command a console is running.
	typed map[wire.Role]*Node
	// turn is the one under way, and running the tools that have not returned.
	turn    *Node
	running []*Node
	// turns and subagents are those that have yet to be given a conversation.
	turns, subagents []*Node
	// senders maps command ids to what reported them.
	senders  map[string]*Node
	commands []*Node
}

// Tree derives the trial's tree.
func (t *Trial) Tree() *Node {
	first, last := t.Events[0], t.Events[len(t.Events)-1]
	g := grower{
		Trial: t, patterns: dialect.ForBoards().Patterns, typed: map[wire.Role]*Node{}, senders: map[string]*Node{},
		root: &Node{Kind: "trial", ID: t.ID, Text: t.Scenario, Result: cmp.Or(t.Status, "cut short"), start: first.At, end: last.At},
	}
	for _, e := range t.Events {
		switch {
		case marks(e, event.Stimulus):
			g.seeStimulus(e)
		case e.Line != nil && e.Line.Kind == event.Log:
			g.seeLog(e)
		case e.Line != nil:
			g.seeConsole(e)
		case e.Effect != nil:
			g.root.add(&Node{Kind: "pin", Text: step.Effect{Board: e.Board, Effect: *e.Effect}.Entry(), start: e.At})
		case e.Incident != nil:
			g.root.add(&Node{Kind: "incident", Text: e.Source() + ": " + e.Incident.String(), start: e.At})
		}
	}
	g.addCommands()
	g.addCalls()
	g.root.finish(first.At)
	return g.root
}

func (g *grower) seeStimulus(e *event.Event) {
	parent := g.root
	if e.Mark.Parent != g.ID {
		if i := slices.IndexFunc(g.stimuli, func(n *Node) bool { return n.ID == e.Mark.Parent }); i >= 0 {
			parent = g.stimuli[i]
		}
	}
	g.stimuli = append(g.stimuli, parent.add(&Node{Kind: "stimulus", ID: e.Mark.ID, Text: e.Mark.Text, start: e.At}))
}

// stimulusAt is the last one before a moment, or else the trial.
func (g *grower) stimulusAt(at time.Duration) *Node {
	after, _ := slices.BinarySearchFunc(g.stimuli, at+1, func(n *Node, at time.Duration) int { return cmp.Compare(n.start, at) })
	if after == 0 {
		return g.root
	}
	return g.stimuli[after-1]
}

func (g *grower) seeConsole(e *event.Event) {
	stimulus := g.typed[e.Board]
	switch kind := e.Line.Kind; {
	case kind == event.Sent:
		stimulus = g.stimulusAt(e.At)
		if stimulus == g.root || !strings.Contains(stimulus.Text, " console: ") {
			return
		}
		stimulus.Text, g.typed[e.Board] = e.Source()+"> "+e.Line.Text, stimulus
		if strings.HasPrefix(e.Line.Text, step.ToolLine(subagentTool, "")) {
			g.subagents = append(g.subagents, stimulus)
		}
	case stimulus == nil:
	case kind == event.Prompt:
		stimulus.end = e.At
		delete(g.typed, e.Board)
	case kind == event.Output:
		g.reported(stimulus, e.Line.Text)
		if stimulus.Result == "" || strings.Contains(stimulus.Result, " status: ") {
			stimulus.Result = e.Line.Text
		}
	}
}

func (g *grower) reported(sender *Node, text string) {
	for _, id := range dialect.CommandIDs(text) {
		g.senders[id] = cmp.Or(g.senders[id], sender)
	}
}

func (g *grower) seeLog(e *event.Event) {
	if e.Board != wire.Coordinator && e.Board != wire.Edge {
		return
	}
	text := e.Line.Text
	if groups := g.patterns.TurnBegan.FindStringSubmatch(text); groups != nil {
		g.turn = g.prompter(groups[2], e.At).add(&Node{Kind: "turn", Text: "in chat " + groups[2], Result: "no answer", start: e.At})
		g.turns, g.running = append(g.turns, g.turn), nil
	}
	if g.turn == nil {
		return
	}
	if name, ok := strings.CutPrefix(text, "Executing tool: "); ok {
		g.beginTool(name, e.At)
	}
	if groups := g.patterns.ToolRan.FindStringSubmatch(text); groups != nil {
		if len(g.running) == 0 || g.running[0].ID != groups[1] {
			g.running = nil
			g.beginTool(groups[1], e.At) // it was refused before it ran
		}
		tool := g.running[0]
		tool.Result, tool.end, g.running = groups[2], e.At, nil
		g.reported(tool, groups[2])
	}
	if groups := g.patterns.Response.FindStringSubmatch(text); groups != nil {
		g.turn.Result = groups[1]
	}
	if g.patterns.TurnEnded.MatchString(text) {
		g.turn.end, g.turn = e.At, nil
	}
}

// prompter is the last stimulus that names a chat, or else the last of all.
func (g *grower) prompter(chat string, at time.Duration) *Node {
	for _, stimulus := range slices.Backward(g.stimuli) {
		if strings.Contains(stimulus.Text, "inject_msg") && strings.Contains(stimulus.Text, chat) {
			return stimulus
		}
	}
	return g.stimulusAt(at)
}

// beginTool nests a tool under the one that is running, as a subagent's or a script's is.
func (g *grower) beginTool(name string, at time.Duration) {
	parent := g.turn
	if len(g.running) > 0 {
		parent = g.running[0]
	}
	tool := parent.add(&Node{Kind: "tool", ID: name, start: at})
	if name == subagentTool {
		tool.Kind = "subagent"
		g.subagents = append(g.subagents, tool)
	}
	g.running = append(g.running, tool)
}

// addCalls gives each conversation with the model to the next turn or subagent.
func (g *grower) addCalls() {
	calls := map[int]*Node{}
	var turn, subagent *Node
	for _, e := range g.Events {
		switch {
		case e.LLM == nil:
		case e.Origin == event.Node:
			request := llm.RequestIn(e.LLM)
			caller, waiting := &turn, &g.turns
			// A subagent is not offered the tool that made it.
			if !slices.Contains(request.Tools(), subagentTool) && (len(g.subagents) > 0 || subagent != nil && subagent.lasts(e.At)) {
				caller, waiting = &subagent, &g.subagents
			}
			if *caller == nil || len(request.ToolResults()) == 0 {
				*caller = g.takeCaller(waiting, request, e.At)
			}
			calls[e.LLM.Call] = (*caller).add(&Node{Kind: "llm", Text: "call " + strconv.Itoa(e.LLM.Call), Result: "no response", start: e.At})
		case calls[e.LLM.Call] != nil:
			call := calls[e.LLM.Call]
			call.Result, call.end = answerOf(e.LLM), e.At
		}
	}
}

// lasts reports whether the node had not yet been seen to end at that moment.
func (n *Node) lasts(at time.Duration) bool { return n.end == 0 || n.end >= at }

func (g *grower) takeCaller(waiting *[]*Node, request llm.Request, at time.Duration) *Node {
	i := slices.IndexFunc(*waiting, func(n *Node) bool { return n.lasts(at) })
	if i < 0 {
		return g.stimulusAt(at)
	}
	caller := (*waiting)[i]
	*waiting = (*waiting)[i+1:]
	// The result of an async command starts a turn of its own.
	if prompt := request.Prompt(); strings.HasPrefix(prompt, step.AsyncCue) {
		for _, command := range g.commands {
			if strings.Contains(prompt, command.ID) && !command.within(caller) {
				command.add(caller)
			}
		}
	}
	return caller
}

// answerOf sums up a response, in either format.
func answerOf(response *event.LLM) string {
	var parts []string
	for _, path := range []string{`content.#(type=="tool_use")#.name`, "choices.0.message.tool_calls.#.function.name"} {
		for _, name := range response.Body.Get(path).Array() {
			parts = append(parts, "use "+name.String())
		}
	}
	if text := cmp.Or(response.Body.Text(`content.#(type=="text").text`), response.Body.Text("choices.0.message.content")); text != "" {
		parts = append(parts, strconv.Quote(text))
	}
	return cmp.Or(strings.Join(parts, ", "), fmt.Sprintf("HTTP %d", response.Status))
}
