package agent_test

import (
	"fmt"
	"os"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/bench/setup"
	"meshbench/reports/report"
	"meshbench/suites/agent"
)

func TestAUsersManySkillsFailNoScenario(t *testing.T) {
	g, dir, files := NewWithT(t), t.TempDir(), fstest.MapFS{}
	for i := range 30 {
		files[fmt.Sprintf("skills/a%d.md", i)] = &fstest.MapFile{Data: []byte("# A skill\nDoes one of the many things in the greenhouse.\n")}
	}
	g.Expect(os.CopyFS(dir, files)).To(Succeed())
	result := benchtest.Run(t, benchtest.Config(t, setup.Request{Files: dir}, agent.Suite()))
	g.Expect(result.Scenarios).To(HaveEach(HaveField("Status", BeElementOf(report.Passed, report.Skipped))))
	g.Expect(result.Scenarios).To(ContainElement(HaveField("Reason", ContainSubstring("2 KiB summary"))))
}
