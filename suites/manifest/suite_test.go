package manifest_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"

	"meshbench/bench/benchtest"
	"meshbench/suites/manifest"
)

func TestManifest(t *testing.T) { RunSpecs(t, "manifest", benchtest.Specs(t, manifest.Suite())...) }
