package policy_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"

	"meshbench/bench/benchtest"
	"meshbench/suites/policy"
)

func TestMain(m *testing.M) { benchtest.Main(m) }

func TestSpecs(t *testing.T) { RunSpecs(t, "policy", benchtest.Specs(t, policy.Suite())...) }
