package hil

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/rig/llm"
)

// PaidRoute says why a prompt to the agent could reach a paid model although the
// scripted one is served, or returns "".
func PaidRoute(r *rig.Rig) string {
	switch agent := r.Board(wire.Coordinator); {
	case agent == nil:
	case agent.Identity().Proxy:
		return agent.String() + " has a proxy set, which takes every call to the provider"
	case agent.Identity().PaidKey:
		return agent.String() + " holds a provider's API key, which a lab build does not"
	case agent.Identity().NoKey:
		return agent.String() + " shows no API key, so it has none or a provider's that is too long to show"
	}
	return ""
}

// CheckRoute sends the agent one prompt, and fails if it takes it up without
// calling the scripted model. An agent that ignores it is left to the scenarios.
func CheckRoute(ctx context.Context, r *rig.Rig) error {
	agent, patterns := r.Board(wire.Coordinator), &r.Dialect.Patterns
	// Digits only, so that it spells none of the firmware's keywords.
	chat := fmt.Sprintf("%010d", rand.Uint32())
	defer r.LLM.Play(llm.Script{Name: chat, Cues: []string{chat}, Responses: []llm.Response{llm.Say("ok")}})()

	patient, cancel := r.Patiently(ctx, 0)
	defer cancel()
	cursor := r.Recorder.Cursor()
	if _, err := agent.Console.Run(patient, fmt.Sprintf("inject_msg system %s %s", chat, chat)); err != nil {
		r.RequestRestart("the agent took no prompt: " + err.Error())
		return context.Cause(ctx)
	}
	var began, called bool
	_, err := cursor.Find(patient, func(e *event.Event) bool {
		called = called || e.LLM != nil && e.LLM.Script == chat
		if e.Line == nil || e.Line.Kind != event.Log || e.Board != agent.Identity().Role {
			return false
		}
		began = began || patterns.TurnBegan.MatchString(e.Line.Text)
		return began && patterns.TurnEnded.MatchString(e.Line.Text)
	})
	if err != nil {
		r.RequestRestart("the agent's turn did not end: " + err.Error())
	} else if _, err := agent.Console.Run(patient, "session_clear "+chat); err != nil {
		r.RequestRestart("the agent's chat was not cleared: " + err.Error())
	}
	if began && !called {
		return errors.Join(context.Cause(ctx), fmt.Errorf(
			"%s did not call the scripted LLM at %s; check that it runs a lab build for that address, and that no firewall is in the way",
			agent, r.LLM.URL()))
	}
	return context.Cause(ctx)
}
