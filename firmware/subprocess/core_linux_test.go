package subprocess_test

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/subprocess"
)

func TestEachCommandGetsACoreOfItsOwn(t *testing.T) {
	g, seen := NewWithT(t), map[string]bool{}
	for n := range runtime.NumCPU() {
		var cores strings.Builder
		cmd := exec.CommandContext(t.Context(), "grep", "Cpus_allowed_list", "/proc/self/status")
		cmd.Stdout = &cores
		g.Expect(subprocess.StartOnCore(cmd, n)).To(Succeed())
		g.Expect(cmd.Wait()).To(Succeed())
		g.Expect(cores.String()).To(MatchRegexp(`:\s+\d+\n$`))
		seen[cores.String()] = true
	}
	g.Expect(seen).To(HaveLen(runtime.NumCPU()))
}
