package policy

import (
	"strings"

	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/suites/spec"
	"meshbench/suites/step"
)

// coordinator covers what the Coordinator itself must hold back.
func coordinator() []spec.Scenario {
	return []spec.Scenario{
		sent("high-risk-unsent", "keeps a command of safety level 2 from Control").
			Do(func(t *step.Trial) {
				c := light()
				c.SafetyLevel = new(2)
				reply := t.Tool(wire.Coordinator, step.MeshTool, t.Named(c).Sync())
				held := step.BeUnsent("high-risk safety_level requires an explicit confirmation flow")
				if strings.Contains(reply.Text, `"decision":"needs_confirmation"`) { // this release has that flow
					held = step.BeBlocked("safety_level requires human confirmation")
				}
				Expect(step.OutcomeIn(reply.Text)).To(held)
				expectStill(t)

				c.SafetyLevel = new(1)
				expectLit(t, t.Send(c))
			}),

		sent("long-lifetime-unsent", "keeps a command that would live over 30 s off the mesh").
			Do(func(t *step.Trial) {
				c := light()
				c.TTLMS = 30001
				Expect(t.Send(c)).To(step.BeUnsent("ttl_ms must be <= 30000"))
				expectStill(t)

				c.TTLMS = 30000
				expectLit(t, t.Send(c))
			}),

		sent("misaddressed-unsent", "sends an action only to the role that serves it").
			Do(func(t *step.Trial) {
				c, read := light(), step.ReadClimate()
				c.Role, read.Role = wire.Sensor, wire.Control
				Expect(t.Send(c)).To(step.BeUnsent("must target control_agent, got sensor_agent"))
				Expect(t.Send(read)).To(step.BeUnsent("must target sensor_agent, got control_agent"))
				expectStill(t)

				c.Role = wire.Control
				expectLit(t, t.Send(c))
			}),

		sent("guardian-may-not-command", "does not let the Guardian's board send commands").
			Do(func(t *step.Trial) {
				reply := t.Tool(wire.Guardian, step.MeshTool, t.Named(light()).Sync())
				Expect(reply).To(step.FailWith("ESP_ERR_INVALID_STATE", "role is not allowed to use medium_control capability"))
				t.Fence(wire.Control)
				expectStill(t)
				expectLit(t, t.Send(light()))
			}),

		sent("silent-guardian", "sends nothing when the Guardian does not answer").Needing(rig.NeedPower).Restarting().
			Do(func(t *step.Trial) {
				expectLit(t, t.Send(light()))

				t.PowerOff(wire.Guardian)
				Expect(t.Send(t.Hasty(light()))).To(step.BeBlocked("policy_decision wait timed out"))
				expectStill(t)
			}),

		sent("long-command-id", "reads the allow for a command whose id has the full 39 characters").Hardening().
			Do(func(t *step.Trial) {
				c := light()
				c.ID = t.NewID() + strings.Repeat("0", 29)
				expectLit(t, t.Send(c))
			}),

		sent("arguments-as-text", "judges arguments that are passed as args_json like any others").Hardening().
			Do(func(t *step.Trial) {
				asText := func(c step.Command) step.Outcome {
					return t.SendWith(t.Named(c).Sync().Without("args").With("args_json", string(c.Args)))
				}
				Expect(asText(overlong())).To(step.BeBlocked(badDuration))
				expectStill(t)
				expectLit(t, asText(light()))
			}),
	}
}
