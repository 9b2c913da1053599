package policy_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"

	"meshbench/bench/benchtest"
	"meshbench/suites/policy"
)

func TestPolicy(t *testing.T) { RunSpecs(t, "policy", benchtest.Specs(t, policy.Suite())...) }
