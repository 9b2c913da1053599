package agent

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var _ = Describe("An edge board, which plays every role alone", FunctionFailure("An edge board cannot play every role by itself."), func() {
	It("lets an edge board run the tools of every role",
		ID("edge-every-role"), Needs(rig.NeedEdge), Pins(step.PresencePin), Trials(func(t *step.Trial) {
			Expect(t.Tool(wire.Edge, "read_presence", step.Presence())).To(step.Return(`present=`))
			Expect(t.Tool(wire.Edge, "set_status_light", `{"color":"blue","local":true}`)).To(step.Return(`set to blue`))
			Expect(t.Tool(wire.Edge, "write_file", "")).To(step.FailWith(invalidArg, "path must start with /spiffs/"))
			Expect(t.Tool(wire.Edge, "read_presence", "")).
				To(step.FailWith("ESP_ERR_INVALID_STATE", "requires explicit confirmed=true"))
		}))

	It("has an edge board act on a prompt itself, with no other board to send it to",
		ID("edge-acts-alone"), Needs(rig.NeedLLM, rig.NeedEdge), Hardening, Trials(func(t *step.Trial) {
			turn := unrouted(t, "Make the LED green.", llm.Use("set_status_light", `{"color":"green"}`), llm.Say("Done."))
			Expect(turn.Tools).To(HaveExactElements(step.Ran("set_status_light", `^OK: status light`)))
			Expect(t.Effects()).To(HaveExactElements(step.Light(0, 255, 0).On(wire.Coordinator)))
		}))
})
