package runner

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/bench/plan"
)

// secondEach takes a second for a task. The worlds of the scenario "long" need a file of their own.
type secondEach struct{ played chan<- assignment }

func (e secondEach) execute(ctx context.Context, a assignment) taskResult {
	e.played <- a
	select {
	case <-time.After(time.Second):
	case <-ctx.Done():
	}
	if a.Scenarios[0] == "long" {
		return taskResult{Notes: []string{a.Dir}, Recordings: [][]byte{nil}}
	}
	return taskResult{Recordings: [][]byte{{byte(a.Round)}}}
}

func (secondEach) stop() {}

func poolOf(ctx context.Context, size int) (*pool, chan assignment) {
	played := make(chan assignment, 100)
	return newPool(ctx, slices.Repeat([]executor{secondEach{played}}, size)), played
}

func roundsOf(scenario string, rounds int) (tasks []plan.Task) {
	for round := range rounds {
		tasks = append(tasks, plan.Task{Round: round, Scenarios: []string{scenario}})
	}
	return tasks
}

// playRounds runs each task as a round.
func playRounds(ctx context.Context, p *pool, tasks []plan.Task) (results []taskResult) {
	for round, task := range tasks {
		t := p.start(ctx, assignment{Task: task, Dir: "run"})
		p.forget(round)
		p.workAhead(slices.Values(tasks[round+1:]), t.done)
		results = append(results, t.taskResult)
	}
	return results
}

func TestRoundsOfOneScenarioUseEveryExecutor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, began := NewWithT(t), time.Now()
		p, played := poolOf(t.Context(), 4)
		defer p.stop()
		for round, result := range playRounds(t.Context(), p, roundsOf("short", 20)) {
			g.Expect(result.Recordings).To(Equal([][]byte{{byte(round)}}))
		}
		g.Expect(played).To(HaveLen(20))
		g.Expect(time.Since(began)).To(Equal(5 * time.Second))
	})
}

func TestAWorldThatNeedsAFileIsPlayedInItsRound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, _ := poolOf(t.Context(), 2)
		defer p.stop()
		NewWithT(t).Expect(playRounds(t.Context(), p, roundsOf("long", 5))).To(HaveEach(HaveField("Notes", ConsistOf("run"))))
	})
}

func TestWhatIsNoLongerWantedMakesRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, played := poolOf(t.Context(), 2)
		defer p.stop()
		tasks := roundsOf("short", 50)
		p.workAhead(slices.Values(tasks), closedAfter(time.Hour))
		NewWithT(t).Expect(played).To(HaveLen(p.mostAhead()))
		p.forget(1)
		p.workAhead(slices.Values(tasks[2:]), closedAfter(time.Hour))
		NewWithT(t).Expect(played).To(HaveLen(p.mostAhead() + 2))
	})
}

func closedAfter(d time.Duration) <-chan struct{} {
	done := make(chan struct{})
	time.AfterFunc(d, func() { close(done) })
	return done
}

func TestStoppingEndsWhatWasStartedAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, began := NewWithT(t), time.Now()
		p, played := poolOf(t.Context(), 2)
		p.workAhead(slices.Values(roundsOf("short", 20)), closedAfter(1500*time.Millisecond))
		p.stop()
		g.Expect(played).To(HaveLen(4))
		g.Expect(time.Since(began)).To(Equal(1500 * time.Millisecond))
	})
}
