package closedloop

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// display takes the place of the display terminal, which subscribes to neither
// checks nor commands, and can ask nobody anything.
var _ = Describe("display", func() {
	It("lets a display that only subscribes follow a command from its decision to its audit", ID("display-follows"), Via(wire.Control), Needs(rig.NeedBroker), Trials(func(t *step.Trial) {
		light := t.Named(step.SetLight("blue"))
		Expect(t.Dispatch(light)).To(step.BeQueued())

		// All that a display knows of the command, it learns from the decision.
		decision := t.Past().Message(wire.Decision, step.Fields{"command_id": light.ID})
		Expect(decision).To(step.Have(step.Fields{"decision": "allow", "action": light.Action, "target_role": string(wire.Control)}))
		trace := decision.Text("trace_id")
		Expect(trace).NotTo(BeEmpty())

		result := t.Past().Message(wire.Timeline, step.Fields{"trace_id": trace, "type": "output", "event": "mesh_command_result"})
		Expect(result).To(step.Have(step.Fields{"status": "ok", "role": string(wire.Control)}))
		Expect(result.Text("summary")).To(ContainSubstring("set to blue"))

		for _, update := range []step.Fields{
			{"role": string(wire.Guardian), "last_event": "policy_decision"},
			{"role": string(wire.Coordinator), "last_event": "mesh_command_queued"},
			{"role": string(wire.Control), "last_event": "mesh_command_result"},
		} {
			update["command_id"] = light.ID
			Expect(t.Past().Message(wire.StateBoard, update)).To(step.Have(step.Fields{"last_status": "ok"}))
		}

		audit := t.Past().Message(t.EventsOf(wire.Guardian), step.Fields{"event": "guardian_audit", "trace_id": trace})
		Expect(audit).To(step.Have(step.Fields{"observed_role": string(wire.Control), "observed_status": "ok"}))
	}))
})
