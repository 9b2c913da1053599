package lua

import (
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/testenv"
)

func TestTheExamplesAreTrueOfRealLua(t *testing.T) {
	g, interpreter := NewWithT(t), testenv.Program(t, "lua5.4")
	g.Expect(allExamples).NotTo(BeEmpty())
	for _, e := range allExamples {
		output, err := exec.CommandContext(t.Context(), interpreter, "-e", e.source).CombinedOutput()
		if e.raises != "" {
			g.Expect(err).To(HaveOccurred(), "from %s", e.source)
			g.Expect(string(output)).To(ContainSubstring(e.raises))
		} else {
			g.Expect(string(output)).To(Equal(e.prints+"\n"), "from %s", e.source)
		}
	}
}
