package engine

import (
	"path"
	"runtime"
	"strings"

	"github.com/onsi/ginkgo/v2"
)

// fail is Gomega's and the steps' handler. It places a failure at the spec's own
// line, however deep in helpers and steps it arose.
func fail(message string, _ ...int) {
	if x := current; x != nil && x.Fail != nil {
		x.takeEvidence()
		x.Fail(x.failure(message), depthOfSpec()+1)
	}
	ginkgo.Fail(message, depthOfSpec())
}

// depthOfSpec counts the frames from its caller up to the trial's body: the
// outermost frame in the spec's file, or else the outermost outside the harness.
func depthOfSpec() (depth int) {
	const deepest = 128
	callers := make([]uintptr, deepest)
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	file, inFile := ginkgo.CurrentSpecReport().LeafNodeLocation.FileName, false
	for i, more := 0, true; more; i++ {
		var frame runtime.Frame
		frame, more = frames.Next()
		switch {
		case i > 0 && strings.HasPrefix(frame.Function, "meshbench/suites/engine.") && depth > 0:
			return depth
		case frame.File == file:
			depth, inFile = i, true
		case !inFile && !isHarness(frame.Function):
			depth = i
		}
	}
	return depth
}

func isHarness(function string) bool {
	for _, prefix := range []string{"meshbench/suites/engine.", "meshbench/suites/spec.", "meshbench/suites/step.", "github.com/onsi/", "runtime.", "reflect.", "testing"} {
		if strings.HasPrefix(function, prefix) {
			return true
		}
	}
	return false
}

// shortName is a file and its folder, which is the same wherever the suite was compiled.
func shortName(file string) string { return path.Join(path.Base(path.Dir(file)), path.Base(file)) }
