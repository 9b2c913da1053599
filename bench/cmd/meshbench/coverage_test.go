package main_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
)

// branches says of each line of code whether it runs.
const branches = `
	for (int i = 0; i < 3; i++) { /* runs */
		if (i == 7) { /* runs */
			puts("<b>seven</b>"); /* never */
			break;
		}
		if (i == 1) /* runs */
			continue;
		switch (i) { /* runs */
		case 2:
			argc += 2; /* runs */
			break;
		case 9:
			argc--; /* never */
		}
	}
	if (argc > 100 && /* runs */
		argv[1] != NULL) /* never */
		return 1; /* never */
	argc = 0; /* runs */
`

func TestCoverageTellsTheLinesThatRan(t *testing.T) {
	g, out := NewWithT(t), t.TempDir()
	project, first := inConfigShow(t, branches)
	benchtest.Expect(t, 1, simulated(project, "--coverage", "--rounds", "2", "--samples", "1", "--out", out)...)
	tracefile, err := os.ReadFile(filepath.Join(out, "lcov.info"))
	g.Expect(err).NotTo(HaveOccurred())
	records := strings.Fields(string(tracefile))
	g.Expect(records).To(ContainElement("SF:main/main.c"))
	for i, line := range strings.Split(branches, "\n") {
		for mark, count := range map[string]int{"/* runs */": 1, "/* never */": 0} {
			if strings.Contains(line, mark) {
				g.Expect(records).To(ContainElement(fmt.Sprintf("DA:%d,%d", first+i, count)), line)
			}
		}
	}
	page, err := os.ReadFile(filepath.Join(out, "report.html"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(page)).To(ContainSubstring("&lt;b&gt;seven"))
	g.Expect(string(page)).NotTo(ContainSubstring("/* the crash */"), "what a chip ran before it crashed counts")
}

func TestABListsTheChangedLinesThatNeverRan(t *testing.T) {
	g := NewWithT(t)
	base, first := inConfigShow(t, "\n")
	next, _ := inConfigShow(t, "\n/* a comment */\nif (argc > 100) {\nreturn 1;\n}\n")
	result, _ := abOfSource(t, 0, base, next)
	g.Expect(result.Change.Lines).To(HaveExactElements(And(
		HaveField("Path", "main/main.c"), HaveField("Ran", []int{first + 2}), HaveField("Missed", HaveExactElements(HaveField("Number", first+3))),
	)))
}

func TestCoverageNeedsSource(t *testing.T) {
	NewWithT(t).Expect(benchtest.Expect(t, 2, "run", "--coverage", "--out", t.TempDir()).Err).To(ContainSubstring("needs the firmware's source"))
}
