package resilience_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"

	"meshbench/bench/benchtest"
	"meshbench/suites/resilience"
)

func TestMain(m *testing.M) { benchtest.Main(m) }

func TestSpecs(t *testing.T) { RunSpecs(t, "resilience", benchtest.Specs(t, resilience.Suite())...) }
