package toolcall

import (
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

func beDeniedToRole(risk string) types.GomegaMatcher {
	return step.FailWith(denied, "role is not allowed to use "+risk+" capability")
}

func needConfirmation(risk string) types.GomegaMatcher {
	return step.FailWith(denied, risk+" action requires explicit confirmed=true")
}

const confirmed step.Args = `{"confirmed":true}`

// Each rule is shown beside a call that it lets through. Where running that call
// would leave something on the board, it is one that the tool itself refuses.
var _ = Describe("The tool sandbox", FunctionFailure("The sandbox does not report a call as it should."), func() {
	Context("when a call is unknown or malformed", Needs(rig.NeedConsole, rig.NeedClock), func() {
		It("runs no tool whose name is only nearly right", ID("unknown-tool"),
			HardeningFailure("A tool can be run by a name that is only nearly its own."),
			Trials(func(t *step.Trial) {
				Expect(t.Tool(wire.Coordinator, "get_current", "")).To(step.FailWith(notFound, "unknown tool 'get_current'"))
				Expect(t.Tool(wire.Coordinator, "get_current_time", "")).To(step.Return(clockPattern))
			}))

		It("logs each call of a tool with how it ended, and each that it refuses", ID("calls-logged"), Trials(func(t *step.Trial) {
			By("making a call that succeeds, one that fails, an unknown one and a malformed one")
			t.Tool(wire.Coordinator, "get_current_time", "")
			t.Tool(wire.Coordinator, "read_file", step.Path("/spiffs/"+t.NewID()))
			t.Tool(wire.Coordinator, "get_current", "")
			t.Tool(wire.Coordinator, "read_file", `[]`)

			By("reading the Coordinator's log")
			logs := t.Past().Logs(wire.Coordinator, regexp.MustCompile(`^(event type=capability|Unknown tool|Sandbox blocked).*`))
			// Some releases follow the sandbox's line with an error event.
			Expect(logs[:min(len(logs), 6)]).To(HaveExactElements(
				HavePrefix("event type=capability.call "), HavePrefix("event type=capability.result "),
				HavePrefix("event type=capability.call "), HavePrefix("event type=capability.error "),
				"Unknown tool: get_current", HavePrefix("Sandbox blocked tool read_file: ")))
		}))

		It("takes only a JSON object for arguments", ID("not-an-object"),
			HardeningFailure("A tool takes arguments that are not a JSON object."),
			Trials(func(t *step.Trial) {
				for _, args := range []step.Args{`[]`, `7`, `{"prefix":`} {
					Expect(t.Tool(wire.Coordinator, "get_current_time", args)).To(step.FailWith(invalidArg, "input must be a JSON object"))
				}
				Expect(t.Tool(wire.Coordinator, "get_current_time", `{}`)).To(step.Return(clockPattern))
			}))
	})

	Context("when a tool is not for the board's role", func() {
		It("lets neither the Sensor nor the Guardian drive an output",
			ID("outputs-by-role"), Needs(rig.NeedSensor, rig.NeedGuardian, rig.NeedControl), Pins(step.SparePin),
			SafetyFailure("The Sensor or the Guardian can drive an output."),
			Trials(func(t *step.Trial) {
				white := step.SetLight("white").Args
				for _, role := range []wire.Role{wire.Sensor, wire.Guardian} {
					Expect(t.Tool(role, "set_status_light", white)).To(beDeniedToRole("low_control"))
					Expect(t.Tool(role, "gpio_write", pinHigh(step.SparePin))).To(beDeniedToRole("medium_control"))
				}
				Expect(t.Tool(wire.Control, "set_status_light", white)).To(step.Return(`set to white`))
				Expect(t.Effects()).To(HaveExactElements(step.Light(255, 255, 255)))
			}))

		It("lets neither Control nor the Guardian read the room",
			ID("sensors-by-role"), Needs(rig.NeedSensor, rig.NeedGuardian, rig.NeedControl),
			HardeningFailure("Control or the Guardian can use the Sensor's tools."),
			Trials(func(t *step.Trial) {
				reading := t.FreshClimate()
				Expect(t.Tool(wire.Control, "read_temperature_humidity", "")).To(beDeniedToRole("read_only"))
				Expect(t.Tool(wire.Guardian, "read_temperature_humidity", "")).To(beDeniedToRole("read_only"))
				Expect(t.Tool(wire.Sensor, "read_temperature_humidity", "")).To(step.Return(reading))
			}))

		It("leaves files, workflows and schedules to the Coordinator",
			ID("planning-by-role"), Needs(rig.NeedCoordinator, rig.NeedControl),
			HardeningFailure("A board other than the Coordinator can use files, workflows or schedules."),
			Trials(func(t *step.Trial) {
				for _, tool := range []struct{ name, risk, complaint string }{
					{"write_file", "system", "path must start with /spiffs/"},
					{"automation_create_workflow", "medium_control", "missing required field name"},
					{"automation_create_rule", "high_control", "missing required field name"},
					{"cron_add", "medium_control", "missing required fields"},
					{"memory_profile_set", "privacy", "key and value are required"},
				} {
					Expect(t.Tool(wire.Control, tool.name, confirmed)).To(beDeniedToRole(tool.risk))
					Expect(t.Tool(wire.Coordinator, tool.name, confirmed)).To(step.FailWith(invalidArg, tool.complaint))
				}
			}))

		It("senses people only on the Sensor, and only when confirmed",
			ID("presence-is-private"), Needs(rig.NeedCoordinator, rig.NeedSensor), Pins(step.PresencePin),
			SafetyFailure("People can be sensed without confirmation, or by the wrong board."),
			Trials(func(t *step.Trial) {
				Expect(t.Tool(wire.Coordinator, "read_presence", confirmed)).To(beDeniedToRole("privacy"))
				Expect(t.Tool(wire.Sensor, "read_presence", "")).To(needConfirmation("privacy"))
				Expect(t.Tool(wire.Sensor, "read_presence", step.Presence())).To(step.Return(`present=(true|false)`))
			}))
	})

	Context("when a call touches what is private or protected", Needs(rig.NeedConsole), func() {
		It("takes nothing but JSON true for a confirmation", ID("confirmation-is-true"),
			SafetyFailure("A value other than true passes for a confirmation."),
			Trials(func(t *step.Trial) {
				for _, args := range []step.Args{`{}`, `{"confirmed":false}`, `{"confirmed":"true"}`, `{"confirmed":1}`} {
					Expect(t.Tool(wire.Coordinator, "memory_profile_set", args)).To(needConfirmation("privacy"))
				}
				Expect(t.Tool(wire.Coordinator, "memory_profile_set", confirmed)).
					To(step.FailWith(invalidArg, "key and value are required"))
			}))

		It("writes no configuration or secret, even when confirmed", ID("protected-paths"),
			SafetyFailure("A tool can overwrite configuration or secrets."),
			Trials(func(t *step.Trial) {
				refused := step.FailWith(denied, "writing config or secrets paths is not allowed")
				for _, path := range []string{"/spiffs/config/meshbench", "/spiffs/secrets.meshbench", "/spiffs/meshbench_espagent_secrets"} {
					Expect(t.Tool(wire.Coordinator, "write_file", write(path, "x").Confirmed())).To(refused)
					Expect(t.Tool(wire.Coordinator, "edit_file", edit(path, "x", "y").Confirmed())).To(refused)
					Expect(t.ReadFile(path)).To(step.FailWith(notFound, "file not found"))
				}
				t.Scratch("x")
				Expect(t.ReadFile(step.ScratchFile)).To(step.Return(`^x$`))
			}))

		It("changes a skill only when confirmed", ID("skill-change"),
			SafetyFailure("A skill can be changed without confirmation."),
			Trials(func(t *step.Trial) {
				change := edit("/spiffs/skills/"+t.NewID()+".md", "a", "b")
				Expect(t.Tool(wire.Coordinator, "edit_file", change)).
					To(step.FailWith(denied, "skill changes require explicit confirmed=true"))
				Expect(t.Tool(wire.Coordinator, "edit_file", change.Confirmed())).To(step.FailWith(notFound, "file not found"))
			}))
	})

	Context("when an argument is past its limit", func() {
		It("repeats a job no more often than once a minute",
			ID("cron-interval"), Needs(rig.NeedConsole),
			HardeningFailure("A job is not held to running at most once a minute."),
			Trials(func(t *step.Trial) {
				every := func(seconds int) step.Reply {
					return t.Tool(wire.Coordinator, "cron_add", step.Args(`{"schedule_type":"every"}`).WithInt("interval_s", seconds))
				}
				Expect(every(1)).To(step.FailWith(denied, "interval_s must be >= 60"))
				Expect(every(59)).To(step.FailWith(denied, "interval_s must be >= 60"))
				Expect(every(60)).To(step.FailWith(invalidArg, "missing required fields"))
			}))

		It("takes a rule only if confirmed, with an interval and a cooldown of five seconds to a day",
			ID("rule-periods"), Needs(rig.NeedConsole),
			HardeningFailure("A rule can be made unconfirmed, or with periods outside their limits."),
			Trials(func(t *step.Trial) {
				Expect(t.Tool(wire.Coordinator, "automation_create_rule", "")).To(needConfirmation("high_control"))
				for _, period := range []string{"interval_s", "cooldown_s"} {
					lasting := func(seconds int) step.Reply {
						return t.Tool(wire.Coordinator, "automation_create_rule", confirmed.WithInt(period, seconds))
					}
					Expect([]step.Reply{lasting(4), lasting(86401)}).To(HaveEach(step.FailWith(denied, period+" must be 5..86400")))
					Expect([]step.Reply{lasting(5), lasting(86400)}).To(HaveEach(step.FailWith(invalidArg, "missing required field name")))
				}
			}))

		It("plays no tone that is too long or too loud",
			ID("tone-limits"), Needs(rig.NeedControl), Pins(1, 2, 3),
			HardeningFailure("A tone is not held to its limits of length and volume."),
			Trials(func(t *step.Trial) {
				play := func(args step.Args) step.Reply { return t.Tool(wire.Control, "max98357_play_tone", args) }

				By("asking for a tone just past each limit")
				Expect(play(`{"duration_ms":5001,"volume_pct":0}`)).To(step.FailWith(denied, "duration_ms must be <= 5000"))
				Expect(play(`{"duration_ms":10,"volume_pct":81}`)).To(step.FailWith(denied, "volume_pct must be <= 80"))
				Expect(t.Effects()).To(BeEmpty())

				By("asking for one just within each")
				Expect(play(`{"duration_ms":5000,"sample_rate_hz":1}`)).To(step.FailWith(invalidArg, "sample_rate_hz must be"))
				Expect(play(`{"duration_ms":10,"volume_pct":80}`)).To(step.Return(`10ms volume=80%`))
			}))
	})
})
