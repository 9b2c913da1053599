package agent_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"

	"meshbench/bench/benchtest"
	"meshbench/suites/agent"
)

func TestAgent(t *testing.T) { RunSpecs(t, "agent", benchtest.Specs(t, agent.Suite())...) }
