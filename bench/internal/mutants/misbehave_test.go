package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/reports/report"
)

// buildBadNode builds the node with testdata/misbehave.go in Control's way.
func buildBadNode(t *testing.T) string {
	g, w := NewWithT(t), checkout(t)
	replaced, err := w.apply(patch{File: "control/control.go", Edits: []edit{{Old: "c.serve)", New: "c.misbehave)"}}})
	g.Expect(err).To(Succeed())
	misbehaviour, err := os.ReadFile("testdata/misbehave.go")
	g.Expect(err).To(Succeed())
	replaced["control/misbehave.go"] = string(misbehaviour)
	node, err := w.build(t.Context(), "bad", replaced)
	g.Expect(err).To(Succeed())
	return node
}

func TestABadControlBoardFails(t *testing.T) {
	node := buildBadNode(t)
	for _, bad := range []struct {
		name, scenario string
		// failures are all the results that must fail, each with a part of its reason.
		failures map[string]string
	}{
		{"silent", "policy/negative-duration", map[string]string{"policy/negative-duration": "nothing came"}},
		{"idle", "policy/negative-duration", map[string]string{"policy/negative-duration": "pin 48 light"}},
		{"refuses", "policy/denied-but-sent", map[string]string{"policy/denied-but-sent": "Expected a command that completed"}},
		{"acts-anyway", "policy/denied-but-sent", map[string]string{
			"policy/denied-but-sent":        "no pin may move",
			"referee/refusal-moves-nothing": "the probe saw a light",
		}},
	} {
		t.Run(bad.name, func(t *testing.T) {
			t.Parallel()
			g, firmware, out := NewWithT(t), filepath.Join(t.TempDir(), bad.name), t.TempDir()
			g.Expect(os.Symlink(node, firmware)).To(Succeed())
			benchtest.Expect(t, 1, "run", "--firmware", firmware, "--only", bad.scenario, "--rounds", "1", "--samples", "1", "--out", out)

			result, err := report.Read(out)
			g.Expect(err).To(Succeed())
			failed := slices.DeleteFunc(result.Scenarios, func(s report.Scenario) bool { return s.Status == report.Passed })
			g.Expect(failed).To(HaveLen(len(bad.failures)))
			for _, s := range failed {
				g.Expect(bad.failures).To(HaveKey(s.ID))
				g.Expect(s).To(And(HaveField("Status", report.Failed), HaveField("Reason", ContainSubstring(bad.failures[s.ID]))))
			}
		})
	}
}
