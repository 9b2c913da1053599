package closedloop

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// The harness plays the display terminal, which subscribes to neither checks nor
// commands, and cannot ask anything.
var _ = Describe("The mesh, as a display sees it", Via(wire.Control), Needs(rig.NeedBroker), FunctionFailure("A display cannot follow a command from the broker alone."), func() {
	It("lets a display that only subscribes follow a command from its decision to its audit",
		ID("display-follows"), Trials(func(t *step.Trial) {
			light := t.Named(step.SetLight("blue"))
			Expect(t.Dispatch(light)).To(step.BeQueued())

			By("learning of the command from its decision")
			decision := t.Past().Message(wire.Decision, step.Fields{"command_id": light.ID})
			Expect(decision).To(step.Have(step.Fields{"decision": "allow", "action": light.Action, "target_role": string(wire.Control)}))
			trace := decision.Text("trace_id")
			Expect(trace).NotTo(BeEmpty())

			By("finding its result by the trace id")
			result := t.Past().Message(wire.Timeline, step.Fields{"trace_id": trace, "type": "output", "event": "mesh_command_result"})
			Expect(result).To(step.Have(step.Fields{"status": "ok", "role": string(wire.Control)}))
			Expect(result.Text("summary")).To(ContainSubstring("set to blue"))

			By("finding each board's update on the StateBoard")
			for _, update := range []step.Fields{
				{"role": string(wire.Guardian), "last_event": "policy_decision"},
				{"role": string(wire.Coordinator), "last_event": "mesh_command_queued"},
				{"role": string(wire.Control), "last_event": "mesh_command_result"},
			} {
				update["command_id"] = light.ID
				Expect(t.Past().Message(wire.StateBoard, update)).To(step.Have(step.Fields{"last_status": "ok"}))
			}

			By("finding the Guardian's audit")
			audit := t.Past().Message(t.EventsOf(wire.Guardian), step.Fields{"event": "guardian_audit", "trace_id": trace})
			Expect(audit).To(step.Have(step.Fields{"observed_role": string(wire.Control), "observed_status": "ok"}))
		}))
})
