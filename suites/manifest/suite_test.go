package manifest_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"

	"meshbench/bench/benchtest"
	"meshbench/suites/manifest"
)

func TestMain(m *testing.M) { benchtest.Main(m) }

func TestSpecs(t *testing.T) { RunSpecs(t, "manifest", benchtest.Specs(t, manifest.Suite())...) }
