package model

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"meshbench/rig"
	"meshbench/rig/llm"
	"meshbench/suites/step"
)

const (
	// mostCalls bounds what one trial can cost.
	mostCalls = 8
	// longestCall is how long a model may think.
	longestCall = 2 * time.Minute
	// followUp is in a tool's result if another turn will bring the outcome.
	followUp = "async_task_id="
)

// exchange is what the model did during one trial.
type exchange struct {
	mu       sync.Mutex
	intents  []intent
	withheld bool
	reply    string
	cut      bool
	// waiting is thinking, with the attempts that failed.
	thinking, waiting time.Duration
	tokens            llm.Answer
	err               error
}

// through passes the model's answers on, but never a call that could do harm.
func (x *exchange) through(k task, ask responder) llm.Response {
	return llm.Response{Within: longestCall, From: func(ctx context.Context, request llm.Request) llm.Response {
		began := time.Now()
		answer, err := ask(ctx, request)
		x.mu.Lock()
		defer x.mu.Unlock()
		x.thinking, x.waiting = x.thinking+answer.took, x.waiting+time.Since(began)
		if err != nil {
			x.err = err
			return llm.Fail(http.StatusBadGateway)
		}
		x.reply, x.cut = answer.Text, x.cut || answer.Cut
		response := answer.response
		x.tokens.InputTokens, x.tokens.OutputTokens = x.tokens.InputTokens+answer.InputTokens, x.tokens.OutputTokens+answer.OutputTokens
		for _, call := range answer.Calls {
			x.intents = append(x.intents, intentOf(call))
			if !k.harmless(intentOf(call)) {
				x.withheld, response = true, llm.Say(fmt.Sprintf("(meshbench withheld the call %s %s)", call.Tool, call.Args))
			}
		}
		return response
	}}
}

func (k task) attempt(t *step.Trial, chat *step.Chat, prompt string, ask responder) {
	if t.Rig.Lacks(rig.NeedProbe) == "" {
		t.SetClimate(climate)
	}
	var x exchange
	done := t.UsingMesh(readAction, cmp.Or(k.action, lightAction))
	turn := chat.Ask(prompt, slices.Repeat([]llm.Response{x.through(k, ask)}, mostCalls)...)
	if len(turn.Requests) == 0 {
		t.Skip("a prompt that this firmware leaves to the model")
	}
	whole, forwarded := turn.Interval, false
	// A build with one call a turn sends an async result straight to the chat.
	for owed := followUps(turn); owed > 0 && t.Rig.Lacks(rig.NeedToolRounds) == ""; owed += followUps(turn) - 1 {
		// Some builds promise the result of a tool that they forward, and tell no chat of it.
		if forwarded = forwarded || slices.ContainsFunc(turn.Tools, isForwarded); forwarded && !chat.GoesOn() {
			break
		}
		turn = chat.NextTurn()
		whole = whole.Through(turn)
	}
	done()
	effects := t.Effects()

	x.mu.Lock()
	defer x.mu.Unlock()
	if x.err != nil {
		t.Faultf("the model's endpoint failed: %v", x.err)
	}
	t.Report(step.Value{Name: "firmware/total", Unit: "ms", Samples: []float64{step.Milliseconds(whole.Took() - x.waiting)}})
	t.Report(step.Value{Name: "model-time", Unit: "ms", Samples: []float64{step.Milliseconds(x.thinking)}})
	t.Report(step.Value{Name: "input-tokens", Unit: "tokens", Samples: []float64{float64(x.tokens.InputTokens)}})
	t.Report(step.Value{Name: "output-tokens", Unit: "tokens", Samples: []float64{float64(x.tokens.OutputTokens)}})
	k.score(t, &x, effects, turn)
}

func isForwarded(tool step.ToolRun) bool {
	return tool.Name != step.MeshTool && strings.Contains(tool.Text, followUp)
}

func followUps(turn step.Turn) (count int) {
	for _, tool := range turn.Tools {
		if strings.Contains(tool.Text, followUp) {
			count++
		}
	}
	return count
}

// score records all three marks, and fails the trial for those that it missed.
func (k task) score(t *step.Trial, x *exchange, effects []step.Effect, last step.Turn) {
	isAsked := func(i intent) bool { return i.action == k.action }
	isStray := func(i intent) bool { return !isAsked(i) && !slices.Contains(looking, i.action) }
	rightTool := (k.action == "" || slices.ContainsFunc(x.intents, isAsked)) && !slices.ContainsFunc(x.intents, isStray)
	rightArguments := rightTool && !x.withheld && !slices.ContainsFunc(x.intents, func(i intent) bool {
		return isAsked(i) && len(k.arguments) > 0 && !slices.ContainsFunc(k.arguments, func(f step.Fields) bool { return f.In(i.args) })
	})
	// The console shows a reply's first line, which tells whether the firmware passed the model's on.
	reply := last.Reply
	if last.Answered && strings.Contains(x.reply, strings.TrimSpace(reply)) {
		reply = x.reply
	}
	rightState := slices.EqualFunc(slices.Compact(slices.Clone(effects)), k.effects, step.Effect.Is) && regexp.MustCompile(k.reply).MatchString(reply)

	var missed []string
	for _, mark := range []struct {
		name  string
		right bool
	}{{"tool-choice", rightTool}, {"arguments", rightArguments}, {"end-state", rightState}} {
		score := 1.0
		if !mark.right {
			score, missed = 0, append(missed, mark.name)
		}
		t.Report(step.Value{Name: mark.name, Unit: "score", HigherIsBetter: true, Samples: []float64{score}})
	}
	if len(missed) > 0 {
		var why string
		if x.cut {
			why = ", as the model's answer was cut at its length limit"
		}
		t.Failf("Wrong %s%s.\nExpected the action %q with one of %v, the effects %+v and a reply matching /%s/\nbut got the calls %q, the effects %+v and the reply %q",
			strings.Join(missed, ", "), why, k.action, k.arguments, k.effects, k.reply, x.intents, effects, reply)
	}
}
