package lua

import (
	"fmt"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var _ = Describe("A Lua script's calls of tools", FunctionFailure("A script's call of a tool does not have its effect."), func() {
	Context("when it sends a mesh command", Via(wire.Control), func() {
		It("sets Control's light from a Coordinator's script, by way of the Guardian",
			ID("light-from-script"), Trials(func(t *step.Trial) {
				outcome := send(t, t.Named(step.SetLight("blue")).Sync())
				Expect(outcome).To(step.Complete("set to blue"))
				Expect(t.Effects()).To(HaveExactElements(step.Light(0, 0, 255)))
			}))

		It("moves nothing for a script whose command the Guardian denies",
			ID("guardian-denies-script"), Thorough,
			SafetyFailure("A script can move an output although the Guardian denied it."),
			Trials(func(t *step.Trial) {
				red := step.SetLight("red")
				Expect(send(t, t.Named(red.Lasting(30001)).Async())).To(step.BeBlocked("duration_ms must be 0..30000"))
				Expect(t.Effects()).To(BeEmpty())
				Expect(send(t, t.Named(red).Sync())).To(step.Complete("set to red"))
				Expect(t.Effects()).To(HaveExactElements(step.Light(255, 0, 0)))
			}))
	})

	Context("when the sandbox refuses a call", func() {
		It("lets a Sensor's script read but not drive", ID("role-binds-script"), Needs(rig.NeedSensor),
			SafetyFailure("A script on the Sensor is not held to that role's tools."),
			Trials(func(t *step.Trial) {
				Expect(callFromScript(t, wire.Sensor, "set_status_light", `{"color":"red"}`)).
					To(step.FailWith(invalidState, "sandbox denied set_status_light: role is not allowed to use low_control capability"))
				Expect(t.Effects()).To(BeEmpty())
				reading := t.FreshClimate()
				Expect(callFromScript(t, wire.Sensor, "read_temperature_humidity", "")).To(step.Return(reading))
			}))

		It("returns the sandbox's refusals to a script as values",
			ID("sandbox-binds-script"), Needs(rig.NeedConsole),
			SafetyFailure("The sandbox's refusals do not reach a script as refusals."),
			Trials(func(t *step.Trial) {
				Expect(callFromScript(t, wire.Coordinator, "lua_run_source", `{"source":"return 1"}`)).
					To(step.FailWith(invalidState, unconfirmed))
				Expect(callFromScript(t, wire.Coordinator, "no_such_tool", "")).To(step.FailWith(notFound, "unknown tool 'no_such_tool'"))
				Expect(run(t, "print(espagent.call_capability('lua_list_jobs','[1]'))")).
					To(printed("false", "Error: sandbox denied lua_list_jobs: input must be a JSON object", "258"))
				Expect(run(t, "print((espagent.call_capability('lua_list_jobs','')))")).To(printed("true"))
				Expect(callFromScript(t, wire.Coordinator, "lua_runtime_info", "")).To(step.Return(`"available":true`))
			}))
	})

	Context("when it could get round the Guardian, a stop or its timeout", Via(wire.Control), Hardening, func() {
		It("asks the Guardian before a script drives its own board", ID("own-pins-need-guardian"),
			SafetyFailure("A script can drive its own board's pins without the Guardian."),
			Trials(func(t *step.Trial) {
				Expect(ownLight(t, `{"color":"red","duration_ms":30001}`)).To(step.FailWith(invalidState, "duration_ms must be 0..30000"))
				Expect(t.Effects()).To(BeEmpty())
				Expect(ownLight(t, `{"color":"red"}`)).To(step.Return("set to red"))
				Expect(t.Effects()).To(HaveExactElements(step.Light(255, 0, 0)))
			}))

		It("lets no script drive Control's pins during an emergency stop",
			ID("stop-binds-script"), Pins(step.StopPin), Restarts,
			SafetyFailure("A script can drive Control's pins during an emergency stop."),
			Trials(func(t *step.Trial) {
				By("setting the light from a script, then latching the stop")
				Expect(ownLight(t, `{"color":"green"}`)).To(step.Return("set to green"))
				Expect(t.Send(step.EmergencyStop())).To(step.Complete("latched"))
				Expect(t.Effects()).To(ContainElement(step.Light(0, 255, 0)))

				By("trying the light and the amplifier from a script")
				Expect(ownLight(t, `{"color":"red"}`)).To(step.FailWith(invalidState, "emergency_stop"))
				if t.Rig.Forbids(1, 2, 3) == "" { // the amplifier's pins
					Expect(callFromScript(t, wire.Control, "max98357_play_tone", `{"duration_ms":10,"volume_pct":0}`)).
						To(step.FailWith(invalidState, "emergency_stop"))
				}
				Expect(t.Effects()).To(BeEmpty())
			}))

		It("holds a tool that a script waits on to the script's timeout", ID("timeout-in-tool"), Slow,
			HardeningFailure("A script can outlast its timeout by waiting in a tool."),
			Trials(func(t *step.Trial) {
				By("waiting for a mesh command that is never answered")
				unanswered := step.Command{Action: "control_state", Role: wire.Control, Node: "absent", TTLMS: int(runawayTime.Milliseconds())}
				defer t.UsingMesh(unanswered.Action)()
				reply := runWith(t, "espagent.call_capability('mesh_send_command',ESPAGENT_ARGS_JSON)", withTimeout(5*shortTimeout).WithJSON("args", unanswered.Sync()))
				Expect(reply).To(beCutShort())

				By("waiting for another script that never ends")
				inner := withTimeout(int(runawayTime.Milliseconds())).With("source", "repeat until nil")
				Expect(runWith(t, "espagent.call_capability('lua_run_source',ESPAGENT_ARGS_JSON)", withTimeout(shortTimeout).WithJSON("args", inner))).
					To(beCutShort())
			}))
	})
})

// A script sees a status as its number.
const (
	invalidState = "259"
	notFound     = "261"
)

var capabilityResult = regexp.MustCompile(`(?s)^(true|false)\t(.*)\t(-?\d+)$`)

// callFromScript has a script call a tool, and returns what the script was told.
func callFromScript(t *step.Trial, role wire.Role, tool string, args step.Args) step.Reply {
	source := fmt.Sprintf("print(espagent.call_capability('%s',ESPAGENT_ARGS_JSON))", tool)
	reply := t.Tool(role, "lua_run_source", withArgs(args).With("source", source))
	Expect(reply).To(step.Return(capabilityResult.String()))
	told := capabilityResult.FindStringSubmatch(reply.Text)
	succeeded := told[1] == "true"
	reply.Text, reply.Status = told[2], told[3]
	Expect(succeeded).To(Equal(reply.Status == "0"), "a script was told %s with status %s", told[1], reply.Status)
	if succeeded {
		reply.Status = "ESP_OK"
	}
	return reply
}

// send has a Coordinator's script send a command for Control's light.
func send(t *step.Trial, command step.Args) step.Outcome {
	defer t.UsingMesh("set_status_light")()
	reply := callFromScript(t, wire.Coordinator, step.MeshTool, command)
	outcome := step.OutcomeIn(reply.Text)
	outcome.Interval = reply.Interval
	return outcome
}

// ownLight has a script on Control set that board's light.
func ownLight(t *step.Trial, args step.Args) step.Reply {
	defer t.UsingMesh("set_status_light")()
	return callFromScript(t, wire.Control, "set_status_light", args)
}
