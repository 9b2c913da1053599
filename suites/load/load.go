// Package load is the suite that finds how many commands a second a mesh sustains.
package load

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/dialect"
	"meshbench/suites/engine"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// Suite gathers the specs of this package.
func Suite() engine.Suite {
	suite := engine.PackageSuite("load")
	suite.OnRequest = true
	return suite
}

// typicalLength allows for half the rates, where boards give out, and for their backlog.
const typicalLength = 110 * time.Second

var _ = DescribeTable("The mesh, under a rising load", FunctionFailure("The mesh does not sustain a steady flow of commands."), Needs(rig.NeedBroker), Slow, Risky, Lasts(typicalLength),
	func(command step.Command) { RunTrials(func(t *step.Trial) { raiseRate(t, command) }) },
	Entry("sustains a steady flow of commands to Control", ID("control"), Via(wire.Control), step.SetLight("blue")),
	Entry("sustains a steady flow of reads from the Sensor", ID("sensor"), Via(wire.Sensor), step.ReadClimate()),
)

// ratesFor returns the rates to try, in commands a second, and how long to hold each.
func ratesFor(d dialect.Dialect) (rates []float64, hold time.Duration) {
	if d.LoopPeriod > 0 || d.RepeatWindow > 0 || d.ActionGap > 0 {
		return []float64{0.25, 0.4, 0.5, 0.75, 1, 1.25, 1.5, 2, 3, 5, 10}, 20 * time.Second
	}
	return []float64{10, 50, 100, 250, 500, 1000, 2000, 4000}, time.Second
}

// raiseRate raises the rate until the mesh no longer keeps up.
func raiseRate(t *step.Trial, command step.Command) {
	t.RestartAfter("the boards may have a backlog")
	rates, hold := ratesFor(t.Rig.Dialect)
	sustained := 0.0
	for i, rate := range rates {
		t.Lap()
		t.Must(t.Rig.AwaitIdle(t.Context()))
		s := offer(t, command, rate, hold)
		if latencies := s.latencies(); len(latencies) > 0 {
			t.Report(step.Value{Name: fmt.Sprintf("rate-%g/latency", rate), Unit: "ms", Samples: latencies})
		}
		trouble, lost := s.trouble()
		if trouble == "" {
			sustained = rate
			continue
		}
		if sustained > 0 {
			t.Notef("%g commands a second were sustained. At %g, %s. %s", sustained, rate, trouble, s.limit())
			break
		}
		if lost {
			t.Failf("Expected the mesh to keep up with %g commands a second, but %s", rate, trouble)
		}
		// The lowest rate has so few commands that one stall of the host looks like a backlog.
		if i > 0 {
			t.Faultf("no rate was sustained. At %g commands a second, %s. %s", rate, trouble, s.limit())
		}
	}
	if sustained == rates[len(rates)-1] {
		t.Notef("%g commands a second were sustained, the most that the harness offers.", sustained)
	}
	t.Report(step.Value{Name: "sustained-rate", Unit: "commands/s", HigherIsBetter: true, Samples: []float64{sustained}})
}
