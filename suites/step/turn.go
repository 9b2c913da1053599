package step

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/dialect"
	"meshbench/rig/event"
	"meshbench/rig/llm"
)

const (
	// SystemChannel is the one channel on which a prompt always reaches the LLM.
	SystemChannel = "system"
	// AsyncCue begins the prompt with which a mesh result starts a second turn.
	AsyncCue = "Internal async Mesh"
	// passesPerRound allows for what a call of the model costs a board, in loop
	// periods: an upload of the whole prompt, its logs, and appends to SPIFFS.
	passesPerRound = 30
)

// Chat is one conversation with the agent, under an id of its own.
type Chat struct {
	Channel, ID string
	// Say delivers a prompt and returns when it was sent. It uses the console,
	// unless a chat channel's step has replaced it.
	Say func(prompt string) time.Duration
	// Patience is allowed to a turn on top of what its script takes.
	Patience time.Duration

	t *Trial
	// watch reads on through the turns, and asked stays where the last prompt was given.
	watch, asked *Watch
	script       string
	stopScript   func()
	// taken counts the script's requests that earlier turns have claimed.
	taken int
}

// Turn is one pass of the agent loop, from a prompt to its end.
type Turn struct {
	Interval
	Chat *Chat
	// Answered is false if the turn ended in an error. Reply is the first line
	// of its answer, or of the excuse that some builds give for one.
	Answered bool
	Reply    string
	// Tools are the tool calls that the agent logged, refused ones included.
	Tools []ToolRun
	// Requests are what the model was asked during the turn.
	Requests []llm.Request
}

// ToolRun is a tool call, with the first line of its result.
type ToolRun struct{ Name, Text string }

// ToolResults are the whole results, as the model was last shown them.
func (t Turn) ToolResults() []string {
	var texts []string
	if n := len(t.Requests); n > 0 {
		for _, result := range t.Requests[n-1].ToolResults() {
			texts = append(texts, result.Text)
		}
	}
	return texts
}

// GomegaString shows the turn in a failure message.
func (t Turn) GomegaString() string {
	ending := "that ended without an answer"
	if t.Answered {
		ending = fmt.Sprintf("answered with %q", t.Reply)
	}
	return fmt.Sprintf("a turn %s after %d LLM calls and the tools %q", ending, len(t.Requests), t.Tools)
}

// Ask runs one turn in a new chat, with the model following the script.
func (t *Trial) Ask(prompt string, script ...llm.Response) Turn {
	return t.Chat(SystemChannel).Ask(prompt, script...)
}

// Chat opens a conversation on a channel, and removes its history afterwards.
func (t *Trial) Chat(channel string) *Chat {
	c := &Chat{Channel: channel, ID: t.NewID(), t: t, stopScript: func() {}}
	c.Say = func(prompt string) time.Duration {
		reply := t.Console(wire.Coordinator, "inject_msg", c.Channel, c.ID, prompt)
		if reply.Status != statusOK {
			t.Failf("Expected the prompt to be queued, but got %s", reply.GomegaString())
		}
		return reply.From
	}
	t.Cleanup(func() {
		c.stopScript()
		if !t.off[wire.Coordinator] {
			t.Console(wire.Coordinator, "session_clear", c.ID)
			if t.Rig.Dialect.Traces {
				t.writeFile(wire.TraceFile(c.ID), "") // or a long run would fill the flash
			}
		}
	})
	return c
}

// Ask runs one turn. The script also covers the turns that async results start
// and the calls of subagents, in the order in which they reach the model.
func (c *Chat) Ask(prompt string, script ...llm.Response) Turn {
	t := c.t
	// Any other model might be a paid one.
	t.Require(rig.NeedLLM)
	cues, actions := []string{prompt, AsyncCue}, []string(nil)
	thinking := c.Patience
	for _, response := range script {
		thinking += response.Delay + response.Within + passesPerRound*t.Rig.Dialect.LoopPeriod
		for _, call := range response.Calls {
			actions = append(actions, meshActions(call.Tool, Args(call.Args))...)
			if task := event.Payload(call.Args).Text("task"); task != "" {
				cues = append(cues, task)
			}
		}
	}
	c.stopScript()
	c.script, c.taken = t.NewID(), 0
	c.stopScript = t.Rig.LLM.Play(llm.Script{Name: c.script, ChatID: c.ID, Cues: cues, Responses: script})
	t.Own(c.script)

	defer t.UsingMesh(actions...)()
	c.watch, c.asked = t.FromNow().Within(thinking), t.FromNow()
	sent := c.Say(prompt)
	turn := c.NextTurn()
	turn.From = sent
	return turn
}

// NextTurn waits for the chat's next turn, such as the one that an async result starts.
func (c *Chat) NextTurn() Turn {
	t := c.t
	board, patterns := t.Board(wire.Coordinator), &t.Rig.Dialect.Patterns
	turn := Turn{Chat: c}

	began := c.watch.find("a turn to begin in chat "+c.ID, board, c.beginsTurn)
	ended := c.watch.find("the turn in chat "+c.ID+" to end", board, func(e *event.Event) bool {
		if groups := logged(e, board, patterns.ToolRan); groups != nil {
			turn.Tools = append(turn.Tools, ToolRun{Name: groups[1], Text: groups[2]})
			t.Own(dialect.CommandIDs(groups[2])...)
		}
		if groups := logged(e, board, patterns.Response); groups != nil {
			turn.Answered, turn.Reply, turn.To = !patterns.Excuse.MatchString(groups[1]), groups[1], e.At
			t.Own(dialect.CommandIDs(turn.Reply)...) // a keyword route names its command only here
		}
		return logged(e, board, patterns.TurnEnded) != nil
	})
	turn.Interval = Interval{Lane: board.Identity().Role.Short(), From: began.At, To: cmp.Or(turn.To, ended.At)}
	turn.Requests = c.takeRequests()
	return turn
}

// GoesOn reports whether another turn begins in the chat soon. NextTurn then returns it.
func (c *Chat) GoesOn() bool {
	ctx, cancel := c.t.Rig.Patiently(c.t.ctx, 0)
	defer cancel()
	cursor := c.watch.cursor
	_, err := cursor.Find(ctx, c.beginsTurn)
	if errors.Is(err, rig.ErrSilence) {
		return false
	}
	c.t.Must(err)
	return true
}

func (c *Chat) beginsTurn(e *event.Event) bool {
	groups := logged(e, c.t.Board(wire.Coordinator), c.t.Rig.Dialect.Patterns.TurnBegan)
	return groups != nil && groups[2] == c.ID
}

// takeRequests returns the requests of the turn that has just ended. The console
// lags the model, so the next turn's may have arrived too; its prompt shows
// where they start.
func (c *Chat) takeRequests() []llm.Request {
	var requests []llm.Request
	for _, request := range c.asked.Requests(c.script)[c.taken:] {
		if prompt := request.Prompt(); len(requests) > 0 && strings.HasPrefix(prompt, AsyncCue) && prompt != requests[0].Prompt() {
			break
		}
		requests = append(requests, request)
	}
	c.taken += len(requests)
	return requests
}

// UseFormat switches the agent to an LLM format until the trial ends.
func (t *Trial) UseFormat(format llm.Format) {
	previous := cmp.Or(t.format, llm.Format(t.Board(wire.Coordinator).Identity().Provider))
	if previous != llm.OpenAI {
		previous = llm.Anthropic
	}
	if previous == format {
		return // which spares the board's flash two writes
	}
	use := func(format llm.Format) {
		t.format = format
		t.Console(wire.Coordinator, "set_model_provider", string(format))
	}
	t.Cleanup(func() { use(previous) })
	use(format)
}
