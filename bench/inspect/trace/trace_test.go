package trace_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/bench/inspect/trace"
	"meshbench/reports/report"
)

const errand = `steps:
- chat:
    prompt: Find out.
    script:
    - calls: [{tool: spawn_subagent, args: {task: Look at the clock.}}]
    - calls: [{tool: get_current_time}]
    - say: Noon.
    - calls: [{tool: mesh_send_command, args: {action: read_temperature_humidity, command_id: $id, trace_id: mine}}]
    - say: Asking.
    - say: Mild.
    then: [{reply: Cold}]
`

// shape writes the kinds of a tree. Events of two sources race, so it leaves
// out the order between an LLM call and its siblings.
func shape(n *trace.Node) string {
	var calls, others []string
	for _, child := range n.Children {
		if child.Kind == "llm" {
			calls = append(calls, child.Kind)
		} else {
			others = append(others, shape(child))
		}
	}
	return strings.TrimSuffix(n.Kind+"("+strings.Join(append(calls, others...), " ")+")", "()")
}

func TestATurnAndAllThatItCaused(t *testing.T) {
	g, out, file := NewWithT(t), t.TempDir(), filepath.Join(t.TempDir(), "errand.yaml")
	g.Expect(os.WriteFile(file, []byte(errand), 0o666)).To(Succeed())
	text := benchtest.Expect(t, 1, "run", "--scenarios", file, "--rounds", "1", "--out", out).Out
	named := regexp.MustCompile(`meshbench trace ` + regexp.QuoteMeta(out) + ` (\w+)`).FindStringSubmatch(text)
	g.Expect(named).To(HaveLen(2), text)
	trial := named[1]
	g.Expect(benchtest.Expect(t, 0, "trace", out).Out).To(MatchRegexp(`scenarios/errand +%s +%s`, report.Failed, trial))

	treeOf := func(id string) (tree *trace.Node) {
		g.Expect(json.Unmarshal([]byte(benchtest.Expect(t, 0, "trace", out, id, "--json").Out), &tree)).To(Succeed())
		return tree
	}
	const command = "tool(command(policy dispatch execution turn(llm)))"
	tree := treeOf(trial)
	// The other stimuli are the scenario's set-up and clean-up.
	prompt := slices.IndexFunc(tree.Children, func(n *trace.Node) bool { return len(n.Children) > 0 })
	g.Expect(shape(tree.Children[prompt])).To(Equal("stimulus(turn(llm llm llm subagent(llm llm tool) " + command + "))"))
	g.Expect(treeOf("scenarios/errand")).To(Equal(tree))
	g.Expect(treeOf(tree.Children[prompt].ID).Children).To(HaveExactElements(tree.Children[prompt]))

	narrow := treeOf("mine")
	g.Expect(shape(narrow)).To(Equal("trial(stimulus(turn(" + command + ")))"))
	sent := narrow.Children[0].Children[0].Children[0].Children[0]
	g.Expect(sent.TookMS).To(BeNumerically("~", sent.Children[0].TookMS+sent.Children[1].TookMS+sent.Children[2].TookMS, 0.001))
	g.Expect(benchtest.Expect(t, 0, "trace", out, sent.ID).Out).
		To(MatchRegexp(`(?m)^ +[\d.]+ +[\d.]+ +└─ command %s read_temperature_humidity → succeeded$`, sent.ID))
	g.Expect(benchtest.Expect(t, 2, "trace", out, "scenarios/erand").Err).To(ContainSubstring(`did you mean "scenarios/errand"?`))
}
