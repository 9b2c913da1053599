package resilience_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"

	"meshbench/bench/benchtest"
	"meshbench/suites/resilience"
)

func TestResilience(t *testing.T) {
	RunSpecs(t, "resilience", benchtest.Specs(t, resilience.Suite())...)
}
