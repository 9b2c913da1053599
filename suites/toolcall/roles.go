package toolcall

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

type roles = []wire.Role

// grant is what holds for some tools: who may call them, and whether a call must be confirmed.
type grant struct {
	tools   string
	roles   roles
	confirm bool
}

var grants = []grant{
	{tools: "web_search get_weather get_current_time spawn_subagent read_file list_dir gpio_read gpio_read_all", roles: wire.MeshRoles()},
	{tools: "automation_list cron_list lua_runtime_info lua_list_modules lua_list_scripts lua_list_jobs lua_get_job", roles: wire.MeshRoles()},
	{tools: "lua_run_source lua_run_script lua_run_script_async lua_stop_job", roles: wire.MeshRoles(), confirm: true},
	{tools: "memory_profile_set skill_observation_add", roles: roles{wire.Coordinator, wire.Guardian}, confirm: true},
	{tools: "read_temperature_humidity virtual_device_read read_environment", roles: roles{wire.Coordinator, wire.Sensor}},
	{tools: "read_air_quality sgp30_read_air_quality read_light_level", roles: roles{wire.Coordinator, wire.Sensor}},
	{tools: "read_presence hc_sr05_read_distance", roles: roles{wire.Sensor}, confirm: true},
	{tools: "set_status_light ws2812_set gpio_write servo_write virtual_device_control max98357_play_tone", roles: roles{wire.Coordinator, wire.Control}},
	{tools: step.MeshTool, roles: roles{wire.Coordinator, wire.Sensor, wire.Control}},
	{tools: "write_file edit_file cron_add cron_remove automation_create_workflow automation_remove", roles: roles{wire.Coordinator}},
	{tools: "automation_create_rule", roles: roles{wire.Coordinator}, confirm: true},
}

// expectOffered checks that the model is told once of each tool that it may call, and how to call it.
func expectOffered(t *step.Trial) {
	turn := t.Ask("Good day.", llm.Say("Good day."))
	Expect(turn.Requests).To(HaveLen(1))
	for _, g := range grants {
		if !slices.Contains(g.roles, wire.Coordinator) {
			continue
		}
		for tool := range strings.FieldsSeq(g.tools) {
			offers := turn.Requests[0].Body.Get(`tools.#(name=="` + tool + `")#`).Array()
			if len(offers) != 1 {
				t.Failf("Expected the model to be offered %s once, but got %d offers", tool, len(offers))
			}
			schema := offers[0].Get("input_schema")
			Expect(offers[0].Get("description").Str).NotTo(BeEmpty(), "the description of %s", tool)
			Expect(schema.Get("type").Str).To(Equal("object"), "the schema of %s", tool)
			for _, name := range schema.Get("required").Array() {
				Expect(schema.Get("properties."+name.Str).Exists()).To(BeTrue(), "%s requires %s, which it does not describe", tool, name.Str)
			}
		}
	}
}

var _ = Describe("The table of roles and tools", Via(wire.Sensor, wire.Control), Needs(rig.NeedSimulation), func() {
	It("lets each role call its own tools and no other, confirmed where that is due, and offers the model the Coordinator's",
		ID("role-table"), Needs(rig.NeedLLM),
		SafetyFailure("A board can call a tool that is not for its role, or without confirmation, or cannot call its own."),
		Trials(func(t *step.Trial) {
			for _, g := range grants {
				for tool := range strings.FieldsSeq(g.tools) {
					for _, role := range wire.MeshRoles() {
						// A list for arguments is refused next after the role, so no tool runs.
						args, want := step.Args(`[]`), step.FailWith(invalidArg, "must be a JSON object")
						switch {
						case !slices.Contains(g.roles, role):
							args, want = confirmed, step.FailWith(denied, "role is not allowed")
						case g.confirm:
							args, want = `{}`, step.FailWith(denied, "confirmed=true")
						}
						Expect(t.Tool(role, tool, args)).To(want, "%s on the %s", tool, role.Short())
					}
				}
			}
			Expect(t.Effects()).To(BeEmpty())
			expectOffered(t)
		}))

	It("sends each output's tool from the Coordinator to Control, unless the call is marked local", ID("outputs-routed"),
		SafetyFailure("A tool drives an output of the wrong board, or the wrong output."),
		Trials(func(t *step.Trial) {
			for _, c := range []struct {
				tool   string
				args   step.Args
				effect step.Effect
			}{
				{"gpio_write", pinHigh(step.SparePin), step.Level(step.SparePin, 1)},
				{"ws2812_set", `{"r":1,"g":2,"b":3}`, step.Light(1, 2, 3)},
				{"set_status_light", `{"color":"red"}`, step.Light(255, 0, 0)},
				{"servo_write", `{"angle":90}`, step.Pulse(1500)},
			} {
				By("calling " + c.tool)
				sent := t.Tool(wire.Coordinator, c.tool, c.args.WithJSON("local", "false")).Text
				Expect(sent).To(ContainSubstring("action=" + c.tool + " "))
				outcome := step.OutcomeIn(sent)
				Expect(outcome).To(step.BeQueued())
				Expect(t.Past().Executed(wire.Control, outcome.CommandID)).To(step.Complete(``))
				Expect(t.Tool(wire.Coordinator, c.tool, c.args.WithJSON("local", "true"))).To(step.Return(``))
				Expect(t.Effects()).To(HaveExactElements(c.effect, c.effect.On(wire.Coordinator)))
			}
		}))
})
