package greenhouse_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"

	"example.com/gosuite/greenhouse"

	"meshbench/bench/benchtest"
)

func TestGreenhouse(t *testing.T) {
	RunSpecs(t, "greenhouse", benchtest.Specs(t, greenhouse.Suite())...)
}
