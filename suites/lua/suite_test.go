package lua_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"

	"meshbench/bench/benchtest"
	"meshbench/suites/lua"
)

func TestMain(m *testing.M) { benchtest.Main(m) }

func TestSpecs(t *testing.T) { RunSpecs(t, "lua", benchtest.Specs(t, lua.Suite())...) }
