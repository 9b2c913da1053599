package main_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
)

func TestStartingReadsNoOtherProcessAndLeavesTheEnvironmentAlone(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lists its processes in /proc")
	}
	g, out := NewWithT(t), t.TempDir()
	config := writeFile(t, "rig.yaml", "hooks: {before_run: 'echo ${HOST_PROC-unset}'}\n")
	benchtest.Expect(t, 0, "run", "--config", config, "--only", sensorRead, "--rounds", "1", "--samples", "1", "--out", out)
	g.Expect(os.ReadFile(filepath.Join(out, "hooks.log"))).To(BeEquivalentTo("unset\n"))

	// The scan allocates dozens of times for each process that it finds.
	t.Setenv("GODEBUG", "inittrace=1")
	g.Expect(benchtest.Expect(t, 0, "version").Err).To(MatchRegexp(`testcontainers-go/internal/core/bootstrap .* \d\d? allocs\n`))
}
