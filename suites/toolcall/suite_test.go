package toolcall_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"

	"meshbench/bench/benchtest"
	"meshbench/suites/toolcall"
)

func TestToolCall(t *testing.T) { RunSpecs(t, "tool-call", benchtest.Specs(t, toolcall.Suite())...) }
