package greenhouse_test

import (
	"testing"

	"example.com/gosuite/greenhouse"

	"meshbench/bench/benchtest"
)

func TestGreenhouse(t *testing.T) { benchtest.Suite(t, greenhouse.Suite()) }
