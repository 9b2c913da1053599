package explore

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"meshbench/suites/scenariofile"
	"meshbench/suites/step"
)

const (
	// shrinkSteps bounds the steps that are played in each of the two passes over a sequence. A boot counts as bootSteps.
	shrinkSteps, bootSteps = 800, 4
	// A failure that shows in steadyWorlds other worlds does not depend on the schedule. For one that
	// does, a smaller sequence is tried in up to racyWorlds, since any change moves the rest in time.
	steadyWorlds, racyWorlds = 2, 8
)

// shrinker looks for a smaller sequence of which something still holds.
type shrinker struct {
	ctx   context.Context
	holds func(sequence) bool
	best  sequence
	// worlds is how many a smaller sequence is tried in, and lastSeed that of the last new one.
	worlds   int
	lastSeed uint64
	spent    int
}

func newShrinker(ctx context.Context, q sequence, holds func(sequence) bool) *shrinker {
	return &shrinker{ctx: ctx, holds: holds, best: q, worlds: 1, lastSeed: q.seed}
}

// shrink returns the smallest sequence that it finds for which holds is true, as it is for q.
func shrink(ctx context.Context, q sequence, holds func(sequence) bool) sequence {
	s := newShrinker(ctx, q, holds)
	s.dropRepeats()
	s.dropSteps()
	s.spent = 0
	for range steadyWorlds {
		if !s.play(s.inNewWorld(s.best)) {
			s.worlds = racyWorlds
			s.dropSteps()
			break
		}
	}
	s.simplifySteps()
	return s.best
}

func (s *shrinker) inNewWorld(q sequence) sequence {
	s.lastSeed++
	q.seed = s.lastSeed
	return q
}

func (s *shrinker) play(q sequence) bool {
	s.spent += bootSteps + len(q.steps)
	if q.leakCheck {
		s.spent += shrinkSteps / 10
	}
	return s.ctx.Err() == nil && s.spent <= shrinkSteps && s.holds(q)
}

// try makes these steps the best so far, if it holds of them.
func (s *shrinker) try(steps []scenariofile.Step) bool {
	q := s.best
	q.steps = steps
	for range s.worlds {
		if s.play(q) {
			s.best = q
			return true
		}
		q = s.inNewWorld(q)
	}
	return false
}

// dropRepeats is for a failure that a leak check only gave many chances to show.
func (s *shrinker) dropRepeats() {
	once := s.best
	once.leakCheck = false
	for tries := 0; s.best.leakCheck && tries < 3*racyWorlds; tries++ {
		if once = s.inNewWorld(once); s.play(once) {
			s.best = once
		}
	}
}

// dropSteps takes away halves, then quarters and so on, down to single steps.
func (s *shrinker) dropSteps() {
	for size := len(s.best.steps); size > 1; {
		size = (min(size, len(s.best.steps)) + 1) / 2
		// From the end, since what comes after a failure can always go.
		for end := len(s.best.steps); end > 0; end -= size {
			if fewer := without(s.best.steps, max(0, end-size), end); len(fewer) > 0 {
				s.try(fewer)
			}
		}
	}
}

// simplifySteps makes each step as simple as it can.
func (s *shrinker) simplifySteps() {
	for i := range s.best.steps {
		for next := 0; next < len(simplifications(s.best.steps[i])); {
			if !s.try(slices.Replace(slices.Clone(s.best.steps), i, i+1, simplifications(s.best.steps[i])[next])) {
				next++
			}
		}
	}
}

func without[T any](list []T, from, to int) []T { return slices.Concat(list[:from], list[to:]) }

// simplifications are a step with one part less.
func simplifications(s scenariofile.Step) (simpler []scenariofile.Step) {
	switch {
	case s.Tool != nil:
		for _, args := range fewerArguments(s.Tool.Args) {
			simpler = append(simpler, scenariofile.Step{Tool: &scenariofile.Tool{Board: s.Tool.Board, Name: s.Tool.Name, Args: args}})
		}
	case s.Chat != nil:
		add := func(prompt string, script []scenariofile.Response) {
			simpler = append(simpler, scenariofile.Step{Chat: &scenariofile.Chat{Prompt: prompt, Channel: s.Chat.Channel, Script: script}})
		}
		for _, script := range shorterScripts(s.Chat.Script) {
			add(s.Chat.Prompt, script)
		}
		if words := strings.Fields(s.Chat.Prompt); len(words) > 1 {
			for i := range words {
				add(strings.Join(without(words, i, i+1), " "), s.Chat.Script)
			}
		}
	}
	return simpler
}

func shorterScripts(script []scenariofile.Response) (shorter [][]scenariofile.Response) {
	if len(script) > 1 || script[0].Say != plainAnswer {
		shorter = append(shorter, []scenariofile.Response{{Say: plainAnswer}})
	}
	for i, response := range script {
		add := func(calls []scenariofile.Call) {
			shorter = append(shorter, slices.Replace(slices.Clone(script), i, i+1, scenariofile.Response{Calls: calls}))
		}
		if len(script) > 1 {
			shorter = append(shorter, without(script, i, i+1))
		}
		for j, call := range response.Calls {
			if len(response.Calls) > 1 {
				add(without(response.Calls, j, j+1))
				continue
			}
			for _, args := range fewerArguments(call.Args) {
				add([]scenariofile.Call{{Tool: call.Tool, Args: args}})
			}
		}
	}
	return shorter
}

func fewerArguments(args scenariofile.JSON) (fewer []scenariofile.JSON) {
	for key := range gjson.Parse(string(args)).ForEach {
		if less := scenariofile.JSON(step.Args(args).Without(key.Str)); len(less) < len(args) {
			fewer = append(fewer, less)
		}
	}
	return fewer
}
