package agent

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// stepEnded matches the report of a workflow's step, which is often cut short of the workflow's id.
var stepEnded = step.Fields{"event": "automation_workflow_step"}

// about matches a delay as the board's own clock has it.
func about(delay time.Duration) OmegaMatcher {
	return step.Matcher(fmt.Sprint("a delay of ", delay), func(d time.Duration) bool {
		return delay-20*time.Millisecond <= d && d <= delay+400*time.Millisecond
	})
}

func delayed(delay time.Duration, s step.Args) step.Args {
	return s.WithInt("delay_ms", int(delay.Milliseconds()))
}

var _ = Describe("A workflow over time", Via(wire.Sensor, wire.Control), Needs(rig.NeedLLM, rig.NeedSimulation),
	FunctionFailure("A workflow's steps do not run when, where or as they were asked to."), func() {
		It("runs eight steps of every kind, each on its board and after its own delay, and then is gone",
			ID("workflow-steps"), Pins(step.SparePin, wire.ServoPin), Trials(func(t *step.Trial) {
				control := t.Board(wire.Control).Identity().NodeID
				rows := []struct {
					delay time.Duration
					args  step.Args
					topic wire.Topic
				}{
					{4 * time.Second, light("red"), wire.RoleCommand(wire.Control)},
					{0, step.ReadClimate().Async().Without("target_role"), wire.RoleCommand(wire.Sensor)},
					{2 * time.Second, `{"action":"ws2812_set","args_json":"{\"r\":1,\"g\":2,\"b\":3,\"brightness\":255}"}`, wire.RoleCommand(wire.Control)},
					{0, `{"action":"servo_write","args":{"angle":90}}`, wire.RoleCommand(wire.Control)},
					{0, step.WritePin(step.SparePin, 1).Async().With("target_node", control), wire.NodeCommand(control)},
					{0, step.WritePin(step.SparePin, 0).Async(), wire.RoleCommand(wire.Control)},
					{0, `{"action":"read_temperature_humidity","target_role":"sensor_agent"}`, wire.RoleCommand(wire.Sensor)},
					{0, light("off"), wire.RoleCommand(wire.Control)},
				}
				var steps []string
				for _, row := range rows {
					steps = append(steps, delayed(row.delay, row.args).String())
				}
				defer t.UsingMesh("set_status_light")()
				id := removeAfter(t, byModel(t, "automation_create_workflow", step.Args(`{"name":"tour","steps":[`+strings.Join(steps, ",")+`]}`)))
				Expect(listAutomations(t)).To(ContainSubstring(id + " [tour] steps=8 enabled=yes"))

				mesh := t.Past().Within(rows[0].delay)
				last := mesh.Message(wire.Timeline, step.Fields{"event": "automation_workflow_created", "command_id": id})
				for i, row := range rows {
					Expect(stamp(mesh.Message(row.topic, nil))-stamp(last)).To(about(row.delay), "before step %d", i+1)
					last = mesh.Message(wire.Timeline, stepEnded)
					Expect(last).To(step.Have(step.Fields{"status": "ok"}), "step %d", i+1)
				}
				Expect(t.Effects()).To(HaveExactElements(step.Light(255, 0, 0), step.Light(1, 2, 3), step.Pulse(1500),
					step.Level(step.SparePin, 1), step.Level(step.SparePin, 0), step.Light(0, 0, 0)))
				Expect(listAutomations(t)).NotTo(ContainSubstring(id))
			}))

		It("keeps workflows apart as they end, are removed, or take one another's place", ID("workflows-apart"), Trials(func(t *step.Trial) {
			defer t.UsingMesh("set_status_light")()
			By("asking for workflows that are refused")
			Expect(tool(t, "automation_create_workflow", `{"steps":[{"action":"x"}]}`)).To(step.FailWith(invalidArg, "name"))
			Expect(tool(t, "automation_create_workflow", `{"name":"b","steps":{"action":"x"}}`)).To(step.FailWith(invalidArg, "steps"))
			Expect(createWorkflow(t, light("white"), `7`).Reply).To(step.FailWith(invalidArg, "action"))
			Expect(listAutomations(t)).NotTo(ContainSubstring("wf-"))

			By("removing one during its first step, and giving its place to another")
			slow := createWorkflow(t, delayed(9*time.Second, light("green")))
			removed := createWorkflow(t, light("yellow"), delayed(3*time.Second, light("red")))
			t.Past().Message(wire.PolicyCheck, nil)
			Expect(remove(t, removed.ID)).To(step.Return(`removed`))
			heir := createWorkflow(t, delayed(10*time.Second, light("blue")))
			t.Past().Message(wire.Timeline, step.Fields{"event": "automation_workflow_canceled", "command_id": removed.ID})
			Expect(automationID.FindAllString(listAutomations(t), -1)).To(ConsistOf(slow.ID, heir.ID))
			t.Past().Effect(step.Light(0, 0, 255))
			Expect(t.Effects()).To(HaveExactElements(step.Light(255, 180, 0), step.Light(0, 255, 0), step.Light(0, 0, 255)))

			By("running a step whose arguments are not JSON")
			t.Drain()
			expectHalt(t, `{"action":"set_status_light","args_json":"red"}`)
		}))
	})
