package runner

import (
	"context"
	"errors"
	"math"
	"strings"
	"time"

	"meshbench/bench/plan"
	"meshbench/bench/setup"
	"meshbench/firmware/chip"
	"meshbench/firmware/coverage"
	"meshbench/firmware/wire"
	"meshbench/reports/report"
	"meshbench/rig"
	"meshbench/suites/referee"
	"meshbench/suites/scenariofile"
)

// Player plays drafts: scenario files that are only text so far. Each gets the sanitized
// world that a run would give it, and nothing is stored.
type Player struct{ worker worker }

// Function is a function of one role's firmware.
type Function struct {
	Role wire.Role
	Name string
}

// Played is what came of a draft.
type Played struct {
	// Status and Reason are the scenario's own, whatever else its world met.
	Status    report.Status
	Reason    string
	Defects   []chip.Defect
	Findings  []referee.Finding
	Reached   map[wire.Role][]coverage.Block
	Kept      map[Function]int64
	Simulated time.Duration
}

// Players compiles a target's source, and returns its simulator and a player for each core.
func (h Harness) Players(ctx context.Context, target setup.Target) (*setup.Simulator, []*Player, error) {
	config, err := h.configure(ctx, Request{Target: target})
	if err != nil {
		return nil, nil, RequestError{err}
	}
	var players []*Player
	for _, core := range workerCores(math.MaxInt) {
		players = append(players, &Player{worker{config: config, core: core}})
	}
	return config.Lab.Simulator(), players, nil
}

// Play takes one draft at a time, to its end. An error is the harness's or the host's.
func (p *Player) Play(draft []byte) (Played, error) {
	t := p.worker.execute(context.Background(), assignment{Task: plan.Task{Scenarios: []string{draftID}}, Draft: draft})
	played := Played{Defects: t.Defects, Findings: t.Findings, Reached: t.Reached, Kept: t.Kept, Simulated: t.Simulated}
	switch {
	case t.Fault != "":
		return Played{}, errors.New(strings.TrimPrefix(t.Fault, draftID+": "))
	case t.BootFailure != "":
		played.Status, played.Reason = report.Failed, t.BootFailure
	case len(t.Results) > 0:
		played.Status, played.Reason = t.Results[0].Status, t.Results[0].Reason
	}
	return played, nil
}

// Stop ends the player's process.
func (p *Player) Stop() { p.worker.stop() }

const draftID = scenariofile.SuiteName + "/draft"

func (c Config) playDraft(ctx context.Context, a assignment) taskResult {
	scenario, err := scenariofile.Decode("draft.yaml", a.Draft)
	if err != nil {
		return taskResult{Fault: err.Error()}
	}
	c.Plan.Scenarios = scenariofile.Suite([]scenariofile.Scenario{scenario}).Scenarios
	judge := referee.New()
	t := c.playWorld(ctx, a, true, judge.Sink())
	if t.Fault == "" {
		t.Findings = judge.Findings()
	}
	return t
}

func heapKept(on *rig.Rig) map[Function]int64 {
	kept := map[Function]int64{}
	for _, board := range on.Boards() {
		for name, cost := range board.Profile() {
			if cost.HeapKept > 0 {
				kept[Function{board.Label, name}] = cost.HeapKept
			}
		}
	}
	return kept
}
