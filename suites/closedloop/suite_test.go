package closedloop_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"

	"meshbench/bench/benchtest"
	"meshbench/suites/closedloop"
)

func TestClosedLoop(t *testing.T) {
	RunSpecs(t, "closed-loop", benchtest.Specs(t, closedloop.Suite())...)
}
