package model

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"

	"meshbench/rig/event"
	"meshbench/rig/llm"
	"meshbench/rig/record"
	"meshbench/suites/step"
)

// Source is where the model's answers come from.
type Source interface {
	// converse readies a trial, and returns what answers its calls.
	converse(t *step.Trial, scenario string) responder
}

type responder func(context.Context, llm.Request) (reply, error)

// reply is what a model made of one call, and the response that tells the firmware so.
type reply struct {
	llm.Answer
	response llm.Response
	// took leaves out attempts that failed, and the pauses after them.
	took time.Duration
}

// Live forwards every call to a real model.
type Live struct{ llm.Endpoint }

func (l Live) converse(t *step.Trial, _ string) responder {
	t.Rig.Recorder.Conceal(l.Key)
	t.UseFormat(l.Format)
	return func(ctx context.Context, request llm.Request) (reply, error) {
		body, took, err := l.Ask(ctx, request)
		answer, ok := llm.ReadAnswer(body)
		if err == nil && !ok {
			err = fmt.Errorf("its answer is in neither format: %.1000q", body)
		}
		return reply{answer, llm.Response{Body: string(body)}, took}, err
	}
}

// Recorded answers as the model did in an earlier run. Each trial of a task
// takes the next of that task's recorded conversations.
type Recorded struct {
	mu            sync.Mutex
	conversations map[string][][]llm.Answer
}

// ReadRecorded reads the conversations in a run's recording.
func ReadRecorded(run fs.FS) (*Recorded, error) {
	r := &Recorded{conversations: map[string][][]llm.Answer{}}
	for _, events := range record.Sessions(run) {
		var scenario string
		var answers []llm.Answer
		whole := true
		for e, err := range events {
			switch {
			case errors.Is(err, record.ErrCutShort):
			case err != nil:
				return nil, err
			case e.LLM != nil && e.Origin == event.Harness && e.LLM.Script != "":
				answer, ok := llm.ReadAnswer(e.LLM.Body)
				answers, whole = append(answers, llm.Answer{Text: answer.Text, Calls: answer.Calls, Cut: answer.Cut}), whole && ok
			case e.Mark != nil && e.Mark.Kind == event.TrialBegan:
				scenario, answers, whole = e.Mark.Text, nil, true
			case e.Mark != nil && e.Mark.Kind == event.TrialEnded && strings.HasPrefix(scenario, Name+"/") && whole && len(answers) > 0:
				r.conversations[scenario] = append(r.conversations[scenario], answers)
			}
		}
	}
	if len(r.conversations) == 0 {
		return nil, errors.New("it holds no conversation with a model")
	}
	return r, nil
}

func (r *Recorded) converse(t *step.Trial, scenario string) responder {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := r.conversations[scenario]
	if len(all) == 0 {
		t.Skip("a recorded conversation for this task")
	}
	answers := all[0]
	r.conversations[scenario] = append(all[1:], answers)

	return func(context.Context, llm.Request) (reply, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if len(answers) == 0 {
			return reply{response: llm.Say(llm.Unscripted)}, nil
		}
		answer := answers[0]
		answers = answers[1:]
		return reply{Answer: answer, response: answer.Response()}, nil
	}
}
