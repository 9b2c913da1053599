package agent_test

import (
	"strings"
	"testing"

	"meshbench/bench/benchtest"
	"meshbench/bench/setup"
	"meshbench/firmware/wire"
	"meshbench/reports/report"
	"meshbench/suites/agent"
)

// The four-node rig skips the edge scenarios, and this one those that need a mesh.
func TestOnOneEdgeBoard(t *testing.T) {
	result := benchtest.Run(t, benchtest.Config(t, setup.Request{Roles: []wire.Role{wire.Edge}}, agent.Suite()))
	edge := 0
	for _, s := range result.Scenarios {
		if strings.HasPrefix(s.ID, "agent/edge-") && s.Status == report.Passed {
			edge++
		} else if s.Status != report.Passed && s.Status != report.Skipped {
			t.Errorf("%s is %s: %s", s.ID, s.Status, s.Reason)
		}
	}
	if edge != 2 {
		t.Errorf("%d of the two edge scenarios passed", edge)
	}
}
