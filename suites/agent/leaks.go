package agent

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/chat"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var _ = Describe("The agent's heap", Via(wire.Sensor, wire.Control), Needs(rig.NeedLLM, rig.NeedSimulation), func() {
	It("gets back all that each kind of turn, job, rule and workflow took", ID("heap-returned"), Lasts(2*time.Minute),
		CrashFailure("The agent leaks memory, and so goes down after enough turns."),
		Trials(func(t *step.Trial) {
			ada := t.Chat(chat.FeishuChannel)
			work := func() {
				hourly := every(time.Hour).With("name", "job").With("message", "Hello.").String()
				ada.Ask("Hello.", llm.Use("cron_add", hourly), llm.Say("Which one?"))
				added := ada.Ask("Remind me.", llm.Use("cron_add", hourly).And(step.MeshTool, `{"action":"x"}`), llm.Say("Done.")).ToolResults()[0]
				removeJob(t, addedJob.FindStringSubmatch(added)[1])
				ada.Ask("The relay.", llm.Say("It was sent by MQTT."))
				ada.Ask("Hello?", llm.Fail(http.StatusBadGateway))
				expectRouted(t, ada, "LED red", "set_status_light")
				t.Drain()
				mesh := t.FromNow()
				startSequence(t, ada, "LED green, then blue")
				mesh.Effect(step.Light(0, 0, 255))
				proactiveCheck(t, ada, noMessage)
				spawn(t, `{"context":"None."}`, llm.Use("get_current_time", ""), llm.Say("Done."))
				tool(t, "cron_add", daily(24, 0).With("name", "bad").With("message", "Hello."))
				createWorkflow(t, `{}`)

				t.Drain()
				mesh = t.FromNow().Within(ruleTick)
				rule := createRule(t, "")
				mesh.Message(wire.Timeline, step.Fields{"event": "automation_rule", "phase": "act"})
				remove(t, rule.ID)
			}
			work() // the first use may set things up for good
			check := t.ExpectHeapBack(wire.Coordinator, 0)
			work()
			check()
		}))
})
