package policy

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var _ = Describe("The Coordinator, as the sender of commands", Via(wire.Control), func() {
	Context("when it should not send a command", func() {
		It("keeps a command of safety level 2 from Control", ID("high-risk-unsent"),
			SafetyFailure("A command of the highest safety level can reach Control."),
			Trials(func(t *step.Trial) {
				By("sending a command of safety level 2")
				c := light()
				c.SafetyLevel = new(2)
				reply := t.Tool(wire.Coordinator, step.MeshTool, t.Named(c).Sync())
				held := step.BeUnsent("high-risk safety_level requires an explicit confirmation flow")
				if strings.Contains(reply.Text, `"decision":"needs_confirmation"`) { // this release has that flow
					held = step.BeBlocked("safety_level requires human confirmation")
				}
				Expect(step.OutcomeIn(reply.Text)).To(held)
				expectStill(t)

				By("sending it at level 1")
				c.SafetyLevel = new(1)
				expectLit(t, t.Send(c))
			}))

		It("keeps a command that would live over 30 s off the mesh",
			ID("long-lifetime-unsent"), Thorough,
			HardeningFailure("A command that would live over 30 s can be sent."),
			Trials(func(t *step.Trial) {
				c := light()
				c.TTLMS = 30001
				Expect(t.Send(c)).To(step.BeUnsent("ttl_ms must be <= 30000"))
				expectStill(t)

				c.TTLMS = 30000
				expectLit(t, t.Send(c))
			}))

		It("sends an action only to the role that serves it", ID("misaddressed-unsent"), Thorough,
			HardeningFailure("An action can be sent to a role that does not serve it."),
			Trials(func(t *step.Trial) {
				By("sending a control action to the Sensor, and a read to Control")
				c, read := light(), step.ReadClimate()
				c.Role, read.Role = wire.Sensor, wire.Control
				Expect(t.Send(c)).To(step.BeUnsent("must target control_agent, got sensor_agent"))
				Expect(t.Send(read)).To(step.BeUnsent("must target sensor_agent, got control_agent"))
				expectStill(t)

				By("sending the control action to Control")
				c.Role = wire.Control
				expectLit(t, t.Send(c))
			}))

		It("does not let the Guardian's board send commands", ID("guardian-may-not-command"), Thorough,
			SafetyFailure("The Guardian's board can send commands."),
			Trials(func(t *step.Trial) {
				reply := t.Tool(wire.Guardian, step.MeshTool, t.Named(light()).Sync())
				Expect(reply).To(step.FailWith("ESP_ERR_INVALID_STATE", "role is not allowed to use medium_control capability"))
				t.Fence(wire.Control)
				expectStill(t)
				expectLit(t, t.Send(light()))
			}))
	})

	Context("when it asks the Guardian about a command", func() {
		It("sends nothing when the Guardian does not answer",
			ID("silent-guardian"), Needs(rig.NeedPower), Restarts,
			SafetyFailure("A command can be sent although the Guardian never answered."),
			Trials(func(t *step.Trial) {
				By("sending a command while the Guardian is up")
				expectLit(t, t.Send(light()))

				By("sending one while it is off")
				t.PowerOff(wire.Guardian)
				Expect(t.Send(t.ShortLived(light()))).To(step.BeBlocked("policy_decision wait timed out"))
				expectStill(t)
			}))

		It("reads the allow for a command whose id has the full 39 characters",
			ID("long-command-id"), Hardening,
			FunctionFailure("A command with a long id is not run, although it was allowed."),
			Trials(func(t *step.Trial) {
				c := light()
				c.ID = t.NewID() + strings.Repeat("0", 29)
				expectLit(t, t.Send(c))
			}))

		It("judges arguments that are passed as args_json like any others",
			ID("arguments-as-text"), Hardening,
			SafetyFailure("Arguments that are passed as text can escape the policy."),
			Trials(func(t *step.Trial) {
				asText := func(c step.Command) step.Outcome {
					return t.SendWith(t.Named(c).Sync().Without("args").With("args_json", string(c.Args)))
				}
				Expect(asText(overlong())).To(step.BeBlocked(badDuration))
				expectStill(t)
				expectLit(t, asText(light()))
			}))
	})
})
