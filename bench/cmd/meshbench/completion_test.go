package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/firmware/testenv"
)

func TestCompletion(t *testing.T) {
	g := NewWithT(t)
	shell := exec.CommandContext(t.Context(), testenv.Program(t, "bash"), "-c", `source <(meshbench completion bash) && complete -p meshbench`)
	shell.Env = append(os.Environ(), "PATH="+filepath.Dir(benchtest.Binary(t)))
	g.Expect(shell.Output()).To(MatchRegexp(`-C '?meshbench`))

	for line, want := range map[string]string{
		"meshbench his":                   "history",
		"meshbench run --rer":             "--rerun-failed",
		"meshbench run --rig d":           "docker",
		"meshbench run --suite clo":       "closed-loop",
		"meshbench run --only load/contr": "load/control",
	} {
		t.Setenv("COMP_LINE", line)
		g.Expect(strings.Fields(benchtest.Expect(t, 0).Out)).To(ConsistOf(want), line)
	}
}
