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

// builder builds a trial's tree. A console lags the network, so only what one
// console printed is nested by its order; the rest is tied to it by content.
type builder struct {
	trial    *Trial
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
	b := builder{
		trial: t, patterns: dialect.ForBoards().Patterns, typed: map[wire.Role]*Node{}, senders: map[string]*Node{},
		root: &Node{Kind: "trial", ID: t.ID, Text: t.Scenario, Result: t.Outcome(), start: first.At, end: last.At},
	}
	for _, e := range t.Events {
		switch {
		case marks(e, event.Stimulus):
			b.seeStimulus(e)
		case e.Line != nil && e.Line.Kind == event.Log:
			b.seeLog(e)
		case e.Line != nil:
			b.seeConsole(e)
		case e.Effect != nil:
			b.root.add(&Node{Kind: "pin", Text: step.Effect{Board: e.Board, Effect: *e.Effect}.Entry(), start: e.At})
		case e.Incident != nil && !isDefect(e):
			b.root.add(&Node{Kind: "incident", Text: e.Source() + ": " + e.Incident.String(), start: e.At})
		}
	}
	for _, e := range t.Defects {
		b.root.add(&Node{Kind: "defect", Text: e.Source() + ": " + headline(e), start: e.At})
	}
	b.addCommands()
	b.addCalls()
	b.root.finish(first.At)
	return b.root
}

func (b *builder) seeStimulus(e *event.Event) {
	parent := b.root
	if e.Mark.Parent != b.trial.ID {
		if i := slices.IndexFunc(b.stimuli, func(n *Node) bool { return n.ID == e.Mark.Parent }); i >= 0 {
			parent = b.stimuli[i]
		}
	}
	b.stimuli = append(b.stimuli, parent.add(&Node{Kind: "stimulus", ID: e.Mark.ID, Text: e.Mark.Text, start: e.At}))
}

// stimulusAt is the last one before a moment, or else the trial.
func (b *builder) stimulusAt(at time.Duration) *Node {
	after, _ := slices.BinarySearchFunc(b.stimuli, at+1, func(n *Node, at time.Duration) int { return cmp.Compare(n.start, at) })
	if after == 0 {
		return b.root
	}
	return b.stimuli[after-1]
}

func (b *builder) seeConsole(e *event.Event) {
	stimulus := b.typed[e.Board]
	switch kind := e.Line.Kind; {
	case kind == event.Sent:
		stimulus = b.stimulusAt(e.At)
		if stimulus == b.root || !strings.Contains(stimulus.Text, " console: ") {
			return
		}
		stimulus.Text, b.typed[e.Board] = e.Source()+"> "+e.Line.Text, stimulus
		if strings.HasPrefix(e.Line.Text, step.ToolLine(subagentTool, "")) {
			b.subagents = append(b.subagents, stimulus)
		}
	case stimulus == nil:
	case kind == event.Prompt:
		stimulus.end = e.At
		delete(b.typed, e.Board)
	case kind == event.Output:
		b.reported(stimulus, e.Line.Text)
		if stimulus.Result == "" || strings.Contains(stimulus.Result, " status: ") {
			stimulus.Result = e.Line.Text
		}
	}
}

func (b *builder) reported(sender *Node, text string) {
	for _, id := range dialect.CommandIDs(text) {
		b.senders[id] = cmp.Or(b.senders[id], sender)
	}
}

func (b *builder) seeLog(e *event.Event) {
	if e.Board != wire.Coordinator && e.Board != wire.Edge {
		return
	}
	text := e.Line.Text
	if groups := b.patterns.TurnBegan.FindStringSubmatch(text); groups != nil {
		b.turn = b.stimulusFor(groups[2], e.At).add(&Node{Kind: "turn", Text: "in chat " + groups[2], Result: "no answer", start: e.At})
		b.turns, b.running = append(b.turns, b.turn), nil
	}
	if b.turn == nil {
		return
	}
	if name, ok := strings.CutPrefix(text, "Executing tool: "); ok {
		b.beginTool(name, e.At)
	}
	if groups := b.patterns.ToolRan.FindStringSubmatch(text); groups != nil {
		if len(b.running) == 0 || b.running[0].ID != groups[1] {
			b.running = nil
			b.beginTool(groups[1], e.At) // it was refused before it ran
		}
		tool := b.running[0]
		tool.Result, tool.end, b.running = groups[2], e.At, nil
		b.reported(tool, groups[2])
	}
	if groups := b.patterns.Response.FindStringSubmatch(text); groups != nil {
		b.turn.Result = groups[1]
	}
	if b.patterns.TurnEnded.MatchString(text) {
		b.turn.end, b.turn = e.At, nil
	}
}

// stimulusFor is the last stimulus that names a chat, or else the last of all.
func (b *builder) stimulusFor(chat string, at time.Duration) *Node {
	for _, stimulus := range slices.Backward(b.stimuli) {
		if strings.Contains(stimulus.Text, "inject_msg") && strings.Contains(stimulus.Text, chat) {
			return stimulus
		}
	}
	return b.stimulusAt(at)
}

// beginTool nests a tool under the one that is running, as a subagent's or a script's is.
func (b *builder) beginTool(name string, at time.Duration) {
	parent := b.turn
	if len(b.running) > 0 {
		parent = b.running[0]
	}
	tool := parent.add(&Node{Kind: "tool", ID: name, start: at})
	if name == subagentTool {
		tool.Kind = "subagent"
		b.subagents = append(b.subagents, tool)
	}
	b.running = append(b.running, tool)
}

// addCalls gives each conversation with the model to the next turn or subagent.
func (b *builder) addCalls() {
	calls := map[int]*Node{}
	var turn, subagent *Node
	for _, e := range b.trial.Events {
		switch {
		case e.LLM == nil:
		case e.Origin == event.Node:
			request := llm.RequestIn(e.LLM)
			caller, waiting := &turn, &b.turns
			// A subagent is not offered the tool that made it.
			if !slices.Contains(request.Tools(), subagentTool) && (len(b.subagents) > 0 || subagent != nil && subagent.openAt(e.At)) {
				caller, waiting = &subagent, &b.subagents
			}
			if *caller == nil || len(request.ToolResults()) == 0 {
				*caller = b.takeCaller(waiting, request, e.At)
			}
			calls[e.LLM.Call] = (*caller).add(&Node{Kind: "llm", Text: "call " + strconv.Itoa(e.LLM.Call), Result: "no response", start: e.At})
		case calls[e.LLM.Call] != nil:
			call := calls[e.LLM.Call]
			call.Result, call.end = answerOf(e.LLM), e.At
		}
	}
}

// openAt reports whether the node was still under way at that moment.
func (n *Node) openAt(at time.Duration) bool { return n.end == 0 || n.end >= at }

func (b *builder) takeCaller(waiting *[]*Node, request llm.Request, at time.Duration) *Node {
	i := slices.IndexFunc(*waiting, func(n *Node) bool { return n.openAt(at) })
	if i < 0 {
		return b.stimulusAt(at)
	}
	caller := (*waiting)[i]
	*waiting = (*waiting)[i+1:]
	// The result of an async command starts a turn of its own.
	if prompt := request.Prompt(); strings.HasPrefix(prompt, step.AsyncCue) {
		for _, command := range b.commands {
			if strings.Contains(prompt, command.ID) && !command.within(caller) {
				command.add(caller)
			}
		}
	}
	return caller
}

// answerOf sums up a response, or gives the status of one that says nothing.
func answerOf(response *event.LLM) string {
	answer, _ := llm.ReadAnswer(response.Body)
	var parts []string
	for _, call := range answer.Calls {
		parts = append(parts, "use "+call.Tool)
	}
	if answer.Text != "" {
		parts = append(parts, strconv.Quote(answer.Text))
	}
	return cmp.Or(strings.Join(parts, ", "), fmt.Sprintf("HTTP %d", response.Status))
}
