package plan

import (
	"slices"
	"time"

	"meshbench/rig"
	"meshbench/rig/dialect"
	"meshbench/suites/engine"
)

// Estimate is roughly how long the rounds from this one on take on a paced rig.
func (p Plan) Estimate(r *rig.Rig, from int) time.Duration {
	return p.estimate(r.Dialect, from, func(s engine.Scenario) bool { return s.Lack(r) != "" })
}

// EstimateAtMost is Estimate for boards that are not up yet, if they lack nothing.
func (p Plan) EstimateAtMost() time.Duration {
	return p.estimate(dialect.ForBoards(), 0, func(engine.Scenario) bool { return false })
}

func (p Plan) estimate(pace dialect.Dialect, from int, skipped func(engine.Scenario) bool) (total time.Duration) {
	// An untimed trial on the mesh also has an allowed twin, and commands that flush the path.
	const boot, local, commandsPerTrial = 4 * time.Second, 500 * time.Millisecond, 5
	command := pace.CommandGap + 7*pace.LoopPeriod
	onMesh := commandsPerTrial*command + pace.ActionGap
	for round := from; round < p.Selection.Rounds; round++ {
		total += boot
		for _, job := range p.Jobs(round) {
			trials := job.WarmUps + job.Trials
			switch {
			case skipped(job.Scenario):
			case job.Scenario.Lasts > 0:
				total += time.Duration(trials) * job.Scenario.Lasts
			case job.WarmUps > 0 && slices.Contains(job.Scenario.Needs, rig.NeedGuardian):
				total += time.Duration(trials+1) * (command + pace.ActionGap/2)
			case slices.Contains(job.Scenario.Needs, rig.NeedGuardian):
				total += time.Duration(trials) * onMesh
			default:
				total += time.Duration(trials) * local
			}
		}
	}
	return total
}
