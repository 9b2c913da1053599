package rig

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"meshbench/firmware/wire"
	"meshbench/rig/dialect"
	"meshbench/rig/event"
	"meshbench/rig/llm"
	"meshbench/rig/record"
)

const (
	// surveyPrompt is all digits, so that it spells none of the firmware's keywords.
	surveyPrompt = "0123456789"
	// surveyChannel is sent a working notice by any release that has one, but delivers it to nobody.
	surveyChannel = "cli"
	// passesPerTurn allows for two calls of the model, in loop periods.
	passesPerTurn = 60
)

// agentSurvey is one chat in which the agent is made to show each of its abilities.
type agentSurvey struct {
	*Rig
	agent *Board
	chat  string
	turns int
}

// surveyAgent learns what the agent can do, through the scripted model. As with
// the mesh, an agent that fails the survey is left to the scenarios.
func (r *Rig) surveyAgent(ctx context.Context) error {
	if r.Lacks(NeedLLM) != "" {
		return nil
	}
	if r.Agent == nil {
		s := agentSurvey{Rig: r, agent: r.Board(wire.Coordinator), chat: "s" + r.Recorder.Token("agent survey")[:9]}
		found, err := s.run(ctx)
		if err != nil {
			r.RequestRestart("the survey of the agent failed: " + err.Error())
			found = dialect.AbleAgent
		}
		r.Agent = &found
	}
	r.Dialect.LearnAgent(*r.Agent)
	r.adjustDialect()
	return context.Cause(ctx)
}

func (s *agentSurvey) run(ctx context.Context) (found dialect.AgentSurvey, err error) {
	defer func() {
		_, cleared := s.command(ctx, "session_clear "+s.chat)
		err = errors.Join(err, cleared)
	}()
	began := s.Recorder.Cursor()
	// The history grows by a turn at a time, until it is long or stops at its limit.
	for recalled := -1; recalled < found.Recalled && found.Recalled < dialect.LongHistory; {
		requests, _, err := s.turn(ctx, llm.Say("Yes."))
		if err != nil {
			return found, err
		}
		if s.turns > 1 {
			recalled = found.Recalled
		}
		found.Recalled = len(requests[0].Messages()) - 1
	}
	const tool, args = "list_dir", `{"prefix":"/spiffs/none"}`
	requests, tools, err := s.turn(ctx, llm.Use(tool, args).And(tool, args), llm.Say("Yes."))
	if err != nil {
		return found, err
	}
	found.LLMCalls, found.ToolCalls = len(requests), tools
	found.Notice = s.textsSent(began) > s.turns

	trace, err := s.command(ctx, "trace_show "+s.chat+" 1")
	if found.Traced = strings.Contains(trace, `"event"`); found.Traced {
		// A file cannot be removed, and many traces would fill the flash.
		_, err = s.command(ctx, fmt.Sprintf(`tool_exec write_file {"path":%q,"content":""}`, wire.TraceFile(s.chat)))
	}
	return found, err
}

// turn returns what the model was asked in one turn, and how many tools ran.
func (s *agentSurvey) turn(ctx context.Context, script ...llm.Response) (requests []llm.Request, tools int, err error) {
	defer s.LLM.Play(llm.Script{Name: s.chat, ChatID: s.chat, Cues: []string{surveyPrompt}, Responses: script})()
	cursor, patterns := s.Recorder.Cursor(), &s.Dialect.Patterns
	if _, err := s.command(ctx, strings.Join([]string{"inject_msg", surveyChannel, s.chat, surveyPrompt}, " ")); err != nil {
		return nil, 0, err
	}
	ctx, cancel := s.Patiently(ctx, passesPerTurn*s.Dialect.LoopPeriod)
	defer cancel()
	var began bool
	_, err = cursor.Find(ctx, func(e *event.Event) bool {
		if e.LLM != nil && e.Origin == event.Node && e.LLM.Script == s.chat {
			requests = append(requests, llm.RequestIn(e.LLM))
		}
		if e.Line == nil || e.Line.Kind != event.Log || e.Board != s.agent.Identity().Role {
			return false
		}
		switch text := e.Line.Text; {
		case !began:
			began = patterns.TurnBegan.MatchString(text) && strings.Contains(text, s.chat)
		case patterns.ToolRan.MatchString(text):
			tools++
		default:
			return patterns.TurnEnded.MatchString(text)
		}
		return false
	})
	if s.turns++; err == nil && len(requests) == 0 {
		err = errors.New("it did not call the model")
	}
	return requests, tools, err
}

// textsSent counts what the chat has been sent: an answer in each turn, and any notices.
func (s *agentSurvey) textsSent(since record.Cursor) (count int) {
	events, _ := since.Rest() // a few turns cannot overrun the window
	for _, e := range events {
		var chat string
		if e.Line != nil && capture(s.Dialect.Patterns.Dispatched, e.Line.Text, &chat) && chat == s.chat {
			count++
		}
	}
	return count
}

func (s *agentSurvey) command(ctx context.Context, line string) (string, error) {
	ctx, cancel := s.Patiently(ctx, 0)
	defer cancel()
	reply, err := s.agent.Console.Run(ctx, line)
	return reply.Text(), err
}
