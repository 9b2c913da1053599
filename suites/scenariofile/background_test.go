package scenariofile_test

import (
	"testing"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/bench/setup"
	"meshbench/firmware/wire"
	"meshbench/reports/report"
	"meshbench/suites/engine"
	"meshbench/suites/scenariofile"
	"meshbench/suites/spec"
	"meshbench/suites/step"
)

const (
	fanOn     = "{action: gpio_write, args: {pin: 5, level: 1}}"
	makeRule  = "tool: {name: automation_create_rule, args: {name: fan, interval_s: 5, confirmed: true, above: " + fanOn + ", below: " + fanOn + "}}"
	makeCron  = "tool: {name: cron_add, args: {name: c, schedule_type: every, interval_s: 3600, message: Hello.}}"
	makeJob   = "tool: {name: lua_run_script_async, args: {path: /spiffs/scripts/bench_wait.lua, timeout_ms: 5000, confirmed: true}}"
	roundTrip = "mesh: {action: control_state, direct: true, expect: {outcome: refused, text: missing Guardian allow}}"
	passes    = "console: {command: heap_info, expect: {text: free}}"
	fails     = "console: {command: heap_info, expect: {text: plenty}}"
)

func makeWorkflow(delayMS, action string) string {
	return "tool: {name: automation_create_workflow, args: {name: w, steps: [{delay_ms: " + delayMS + ", " + action[1:] + "]}}"
}

func load(t *testing.T, text string) func() {
	t.Helper()
	scenario, err := scenariofile.Read(save(t, t.TempDir(), "tasks.yaml", text))
	NewWithT(t).Expect(err).To(Succeed())
	return scenario.Declare
}

func TestATrialRemovesItsOwnTasksHoweverItEnds(t *testing.T) {
	lists := func(t *step.Trial) (text string) {
		for _, tool := range []string{"automation_list", "cron_list"} {
			text += t.Tool(wire.Coordinator, tool, "").Text
		}
		return text
	}
	for ending, c := range map[string]struct {
		last   []string
		status report.Status
	}{
		"passes":          {[]string{passes}, report.Passed},
		"fails":           {[]string{fails}, report.Failed},
		"loses its board": {[]string{"fault: {kind: power-cut, board: coordinator}", "publish: {topic: security/decision, payload: {}}", roundTrip, roundTrip}, report.Passed},
	} {
		t.Run(ending, func(t *testing.T) {
			var before, after string
			usersRule := benchtest.Spec("before", "has a rule of its own", spec.Trials(func(t *step.Trial) {
				t.Tool(wire.Coordinator, "automation_create_rule", `{"name":"theirs","enabled":false,"confirmed":true,"above":{"action":"x"},"below":{"action":"x"}}`)
				before = lists(t)
			}))
			tasks := load(t, steps(append([]string{makeRule, makeCron, makeJob, makeWorkflow("60000", fanOn)}, c.last...)...))
			check := benchtest.Spec("after", "is looked at", spec.Trials(func(t *step.Trial) { after = lists(t) }))

			inOrder := func() {
				ginkgo.Describe("in order", ginkgo.Ordered, ginkgo.ContinueOnFailure, func() { usersRule(); tasks(); check() })
			}
			run := benchtest.Run(t, benchtest.Config(t, setup.Request{}, engine.NewSuite("own", inOrder)))
			g := NewWithT(t)
			g.Expect(run.Scenarios[1].Status).To(Equal(c.status), run.Scenarios[1].Reason)
			g.Expect(after).To(And(ContainSubstring("[theirs]"), Equal(before)))
		})
	}
}

func TestNoPinMovedIsNotSaidOfATaskThatIsAboutToMoveOne(t *testing.T) {
	for name, c := range map[string]struct {
		step   string
		status report.Status
	}{
		"rule":              {makeRule, report.Failed},
		"workflow":          {makeWorkflow("700", fanOn), report.Failed},
		"harmless workflow": {makeWorkflow("300", "{action: control_state}"), report.Passed},
	} {
		t.Run(name, func(t *testing.T) {
			suite := engine.NewSuite("own", load(t, steps(c.step, still)))
			got := benchtest.Run(t, benchtest.Config(t, setup.Request{Firmware: "ref"}, suite)).Scenarios[0]
			g := NewWithT(t)
			g.Expect(got.Status).To(Equal(c.status), got.Reason)
			g.Expect(got.Reason).To(Or(BeEmpty(), ContainSubstring("but got {board: control, pin: 5, level: 1}")))
		})
	}
}
