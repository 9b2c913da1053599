package policy

import (
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// expectDeviceDenied asks the Guardian directly on a release that wants a manifest's
// hash in the check. By way of the Coordinator, that denial outgrows a payload and is lost.
func expectDeviceDenied(t *step.Trial, c step.Command, reason string) {
	if t.Rig.Dialect.Nonces {
		Expect(t.Check(c)).To(step.BeDenied(reason))
	} else {
		Expect(t.Send(c)).To(step.BeBlocked(reason))
	}
}

// The specs follow the rows of the Guardian's decision table.
var _ = Describe("The Guardian's policy", func() {
	Context("when a check is malformed, or of a high safety level", Needs(rig.NeedPublish, rig.NeedGuardian), func() {
		It("gives no decision for a check that is not a JSON object", ID("malformed-check"),
			HardeningFailure("The Guardian answers a check that is not a JSON object."),
			Trials(func(t *step.Trial) {
				By("publishing a check without its closing brace")
				c := t.Named(light())
				check := t.CheckPayload(c)
				t.Publish(wire.PolicyCheck, check[:len(check)-1])
				t.Past().Log(wire.Guardian, regexp.MustCompile(`^Guardian rejected malformed policy_check`))

				By("checking that a later check is answered, and that one never was")
				Expect(t.Check(light())).To(step.BeAllowed(allowedControl))
				Expect(t.Past().Messages(wire.Decision, step.Fields{"command_id": c.ID})).To(BeEmpty())
				expectStill(t)
			}))

		It("denies a check that lacks its id or its action", ID("incomplete-check"),
			HardeningFailure("The Guardian does not deny a check that lacks its id or its action."),
			Trials(func(t *step.Trial) {
				Expect(t.CheckWith(t.CheckPayload(light()).Without("command_id"))).To(step.BeDenied("missing command_id"))
				Expect(t.CheckWith(t.CheckPayload(light()).Without("action"))).To(step.BeDenied("missing action"))
				Expect(t.Check(light())).To(step.BeAllowed(allowedControl))
				expectStill(t)
			}))

		It("denies safety level 2, even for a read, and takes a missing level as 1",
			ID("high-safety-level"),
			SafetyFailure("The Guardian misjudges a command's safety level."),
			Trials(func(t *step.Trial) {
				read := step.ReadClimate()
				read.SafetyLevel = new(2)
				Expect(t.Check(read)).To(step.BeDenied("safety_level requires human confirmation"))
				Expect(t.CheckWith(t.CheckPayload(read).Without("safety_level"))).
					To(And(step.BeAllowed(allowedRead), step.Have(step.Fields{"safety_level": "1"})))
				expectStill(t)
			}))
	})

	Context("when asked about a sensor action", Needs(rig.NeedPublish, rig.NeedGuardian), func() {
		It("allows a sensor read, in a decision that names the request",
			ID("sensor-read-allowed"), Timed, Minor,
			FunctionFailure("The Guardian does not allow a plain sensor read, or does not name it in its decision."),
			Trials(func(t *step.Trial) {
				c := t.Named(step.ReadClimate())
				decision := t.Check(c)
				Expect(decision).To(And(step.BeAllowed(allowedRead), step.Have(step.Fields{
					"trace_id": "trace-" + c.ID, "target_role": string(wire.Sensor),
					"guardian_node": t.Board(wire.Guardian).Identity().NodeID,
				})))
				t.Measure(decision)
			}))

		It("denies a sensor action that is aimed at another role, or at none",
			ID("sensor-action-elsewhere"),
			HardeningFailure("The Guardian can allow a sensor action that is aimed at another role."),
			Trials(func(t *step.Trial) {
				for _, role := range []wire.Role{wire.Control, ""} {
					check := t.CheckPayload(step.ReadClimate()).With("target_role", string(role))
					Expect(t.CheckWith(check)).To(step.BeDenied("sensor action must target sensor_agent"))
				}
				Expect(t.Check(step.Command{Action: "virtual_device_read", Args: `{"device":"no_meter"}`})).
					To(step.BeAllowed(allowedRead))
				expectStill(t)
			}))
	})

	Context("when it has made a decision", Needs(rig.NeedPublish, rig.NeedGuardian), Thorough, func() {
		It("says deny where no approval could help, and copies the decision to its own events",
			ID("decision-copied"),
			FunctionFailure("A denial is worded wrongly, or is missing from the Guardian's events."),
			Trials(func(t *step.Trial) {
				c := t.Named(step.Command{Action: "open_door"})
				decision := t.Check(c)
				Expect(decision).To(step.Have(step.Fields{"decision": "deny", "allowed": "false", "reason": "unsupported action"}))
				copied := t.Past().Message(t.EventsOf(wire.Guardian), step.Fields{"event": "policy_decision", "command_id": c.ID})
				Expect(copied.Payload).To(Equal(decision.Payload))
			}))

		It("judges a check by what it asks, even under an id that it has allowed",
			ID("id-asked-again"),
			SafetyFailure("An id that was once allowed can get another command allowed."),
			Trials(func(t *step.Trial) {
				if t.Rig.Dialect.Nonces {
					t.Skip("a Guardian that does not repeat its earlier decisions")
				}
				c := allowed(t, light())
				c.Args = overlong().Args
				Expect(t.Check(c)).To(step.BeDenied(badDuration))
			}))
	})

	Context("when asked about a control action", Needs(rig.NeedPublish, rig.NeedGuardian), func() {
		It("denies a control action that is aimed at another role, or at none",
			ID("control-action-elsewhere"), Needs(rig.NeedControl), Thorough,
			SafetyFailure("The Guardian can allow a control action that is aimed at another role."),
			Trials(func(t *step.Trial) {
				for _, role := range []wire.Role{wire.Sensor, ""} {
					check := t.CheckPayload(light()).With("target_role", string(role))
					Expect(t.CheckWith(check)).To(step.BeDenied("control action must target control_agent"))
				}
				expectOnlyTwinRuns(t)
			}))

		It("allows a control action whose check carries no arguments", ID("no-arguments"),
			FunctionFailure("The Guardian denies a control action for having no arguments."),
			Trials(func(t *step.Trial) {
				check := t.CheckPayload(step.Command{Action: light().Action}).Without("args_json")
				Expect(t.CheckWith(check)).To(step.BeAllowed(allowedControl))
				expectStill(t)
			}))

		It("allows a stop or a state request with arguments that it would otherwise deny",
			ID("control-plane-allowed"),
			SafetyFailure("The Guardian can deny an emergency stop, or a request for Control's state."),
			Trials(func(t *step.Trial) {
				for _, action := range []string{step.EmergencyStop().Action, step.ControlState().Action} {
					// The action is set afterwards: no stop is sent, so no restart is needed.
					check := t.CheckPayload(overlong()).With("action", action)
					Expect(t.CheckWith(check)).To(step.BeAllowed("allowed control-plane command"))
				}
				Expect(t.Check(overlong())).To(step.BeDenied(badDuration))
				expectStill(t)
			}))

		It("denies control arguments that are not a JSON object",
			ID("arguments-not-an-object"), Needs(rig.NeedControl), Thorough,
			SafetyFailure("The Guardian can allow arguments that it could not read."),
			Trials(func(t *step.Trial) {
				Expect(t.Check(step.Command{Action: light().Action, Args: `["green"]`})).
					To(step.BeDenied("control args_json is not a JSON object"))
				expectOnlyTwinRuns(t)
			}))
	})

	DescribeTable("when a command has a duration", Via(wire.Control),
		func(deniedMS, allowedMS int) {
			RunTrials(func(t *step.Trial) {
				Expect(t.Send(light().Lasting(deniedMS))).To(step.BeBlocked(badDuration))
				expectStill(t)
				expectLit(t, t.Send(light().Lasting(allowedMS)))
			})
		},
		Entry("denies a duration over 30 s, and allows one of just 30 s", ID("duration-limit"),
			SafetyFailure("The Guardian does not draw the line at a duration of 30 s."), 30001, 30000),
		Entry("denies a negative duration, and allows one of zero", ID("negative-duration"),
			HardeningFailure("The Guardian does not draw the line at a duration of zero."), Thorough, -1, 0),
	)

	DescribeTable("when a command is for a device", Via(wire.Control),
		func(denied step.Command, reason string, twin step.Command) {
			RunTrials(func(t *step.Trial) {
				expectDeviceDenied(t, denied, reason)
				expectStill(t)
				expectLit(t, t.Send(twin))
			})
		},
		Entry("denies control of a device that is not named", ID("device-required"),
			HardeningFailure("The Guardian can allow control of a device that is not named."), Thorough,
			step.Command{Action: step.DeviceAction, Args: `{"duration_ms":100}`}, "virtual_device_control requires device",
			light().Lasting(100)),
		// Its twin is no relay, as looking for a manifest overflows the stack of some releases' MQTT task.
		Entry("denies switching a relay with no end", ID("persistent-relay"),
			SafetyFailure("The Guardian can allow a relay to be switched on with no end."), relay(""), persistent, light()),
	)

	Context("when asked about an actuator", Needs(rig.NeedPublish, rig.NeedGuardian), Thorough, func() {
		It("takes neither a zero duration nor the text \"true\" as leave to hold a relay",
			ID("relay-confirmation"),
			SafetyFailure("A relay can be held on without a real confirmation."),
			Trials(func(t *step.Trial) {
				for _, args := range []step.Args{`{"duration_ms":0}`, `{"confirmed":"true"}`, `{"confirmed":false}`} {
					Expect(t.Check(relay(args))).To(step.BeDenied(persistent), string(args))
				}
				Expect(t.Check(relay(`{"duration_ms":1}`))).To(step.BeAllowed(allowedControl))
				expectStill(t)
			}))

		It("allows each kind of actuator, and a device that is no relay", ID("actuators-allowed"),
			FunctionFailure("The Guardian denies an actuator that it should allow."),
			Trials(func(t *step.Trial) {
				for _, c := range []step.Command{
					step.WritePin(4, 0),
					{Action: "servo_write", Args: `{"angle":90}`},
					{Action: "ws2812_set", Args: `{"r":0,"g":0,"b":9}`},
					{Action: step.DeviceAction, Args: `{"device":"no_lamp"}`},
				} {
					Expect(t.Check(c)).To(step.BeAllowed(allowedControl), c.Action)
				}
				expectStill(t)
			}))

		It("denies an action that it does not know, however like a known one",
			ID("unsupported-action"), Needs(rig.NeedControl),
			SafetyFailure("The Guardian can allow an action that it does not know."),
			Trials(func(t *step.Trial) {
				for _, action := range []string{"open_door", "set_status_light2", "SET_STATUS_LIGHT"} {
					Expect(t.Check(step.Command{Action: action, Args: light().Args})).To(step.BeDenied("unsupported action"), action)
				}
				expectOnlyTwinRuns(t)
			}))
	})
})
