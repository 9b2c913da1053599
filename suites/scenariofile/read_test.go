package scenariofile_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"meshbench/firmware/userfile"
	"meshbench/rig"
	"meshbench/suites/scenariofile"
)

func save(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o666)).To(Succeed())
	return path
}

// steps lays out a file whose first step is on line 2, at column 3.
func steps(lines ...string) string { return "steps:\n- " + strings.Join(lines, "\n- ") + "\n" }

func read(t *testing.T, text string) scenariofile.Scenario {
	t.Helper()
	scenario, err := scenariofile.Read(save(t, t.TempDir(), "s.yaml", text))
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), text)
	return scenario
}

const (
	state = "mesh: {action: control_state}"
	still = "expect_pins: []"
)

func TestMistakesArePlacedAndExplained(t *testing.T) {
	for text, want := range map[string]string{
		"":                                        "1:1: steps: list what",
		steps(state, "measure:"):                  "1:1: steps: the scenario asserts nothing",
		steps("mesh: {action: x, expect: {}}"):    "asserts nothing",
		steps("mseh: {action: x}"):                `2:3: unknown key "mseh"; did you mean "mesh"?`,
		steps(state, "expect_pins:"):              "3:3: steps[1].expect_pins: has no value",
		steps(state + "\n  " + still):             "has both mesh and expect_pins",
		steps(still):                              "no action comes before it",
		steps(state, "heal:", still):              "no fault comes before it",
		steps("reboot: {board: contorl}", still):  `2:19: steps[0].reboot.board: cannot be "contorl"; did you mean "control"?`,
		"needs: [probes]\n" + steps(state, still): `did you mean "probe"?`,
		"id: a b\n" + steps(state, still):         "may hold only letters",

		steps("wait: 5", still):                                                            "a duration with its unit",
		steps("wait: 2h", state, still):                                                    "up to 1h",
		steps("wait: 1s"):                                                                  "asserts nothing",
		steps("hold: {for: 1s, steps: [" + "{" + state + "}]}"):                            "these assert nothing",
		steps("hold: {for: 1s, steps: [{reboot: {board: sensor}}]}"):                       `unknown key "reboot"`,
		steps(state, "hold: {for: 1s, steps: [{expect_line: {text: x}}]}"):                 "the same line or message in every pass",
		steps("fault: {kind: drop, board: control}", "expect_no_line: {text: x}"):          "heal first",
		steps("expect_no_message: {}"):                                                     "give a topic, fields or text",
		steps("expect_no_line: {text: job $job}"):                                          "no earlier step captures $job",
		steps(state, "capture: {job: 'id=.+'}", still):                                     "needs one group",
		steps(state, "capture: {id: '(.+)'}", still):                                       "take another name",
		steps("tool: {name: x, args: {a: $job}}", "capture: {job: '(.+)'}", still):         "no earlier step captures $job",
		steps(state, "capture: {rule: '(.+)'}", "tool: {name: x, args: {a: $rul}}", still): `did you mean "rule"?`,
		steps(state, "capture: {c: '(.+)'}", "console: {command: $c}", still):              "cannot say what is run",
		steps(state) + "budgets: [{at_most: 40KB}]":                                        "kB (1000 bytes), KiB (1024)",
		steps(state) + "budgets: [{of: p90, at_most: 1s}]":                                 `cannot be "p90"`,
		steps(state) + "budgets: [{of: p95}]":                                              "either at_most or at_least",

		steps("mesh: {action: x, expect: {outcome: queued}}"):                 "asserts nothing",
		steps("tool: {name: x, expect: {text: '^OK:'}}"):                      `begins with "OK:"`,
		steps("tool: {name: x, expect: {text: '.*'}}"):                        "matches any text",
		steps("tool: {name: x, expect: {text: 'a(b'}}"):                       "missing closing )",
		steps("tool: {name: x, expect: {outcome: refused}}"):                  "only for the reason expected",
		steps("tool: {name: x, args: {pin: 010}}", still):                     "010 is not a number in JSON",
		steps("tool: {name: x, args: {a: " + strings.Repeat("x", 250) + "}}"): "the limit is 255",
		steps("tool:\n    name: x\n    args:\n      color:red", still):        "or JSON in quotes",
		steps("mesh: {action: x, args: {say: a, b}}", still):                  `"b" has no value`,
		steps("mesh:\n    action: x\n    args:\n      color: #f00", still):    `"color" has no value`,
		steps("console: {command: tool_exec gpio_write}", still):              "use the step tool",
		steps("expect_line:\n    text: # Greeting"):                           "text that starts with # needs quotes",
		steps("expect_line: {text: id=$command}"):                             "no earlier step sends the command",
		steps("expect_message: {topic: espagent/alerts}"):                     "leave out the mesh's prefix",
		steps(state, "expect_pins: [{level: 1}]"):                             "pin: is missing",
		steps(state, "measure:", "measure:", still):                           "already has the metric total",
		steps("fault: {kind: drop, board: control}", state, still):            "heal first",
		steps("chat: {prompt: 你好, script: [{say: x}], expect: {reply: x}}"):   "not printable ASCII",
	} {
		_, err := scenariofile.Read(save(t, t.TempDir(), "s.yaml", text))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), text)
	}
}

func TestPinsAndNeedsFollowFromTheSteps(t *testing.T) {
	for line, want := range map[string]struct {
		pins   []int
		opaque bool
		need   rig.Need
	}{
		"mesh: {action: gpio_write, args: {PIN: 7, state: 1}}":                                {pins: []int{7}, need: rig.NeedGuardian},
		"mesh: {action: control_emergency_stop, direct: true}":                                {pins: []int{4}, need: rig.NeedPublish},
		"tool: {board: sensor, name: read_environment, args: {sda_gpio: 8}}":                  {pins: []int{8}, need: rig.NeedSensor},
		`tool: {name: mesh_send_command, args: {action: gpio_write, args_json: '{"pin":9}'}}`: {pins: []int{9}, need: rig.NeedControl},
		"chat: {prompt: Turn., script: [{calls: [{tool: servo_write}]}]}":                     {pins: []int{5}, need: rig.NeedLLM},
		"publish: {topic: nodes/n/command, payload: {action: gpio_write, args: {pin: 2}}}":    {pins: []int{2}, need: rig.NeedPublish},
		"tool: {name: spawn_subagent, args: {task: x}}":                                       {need: rig.NeedLLM},
		"console: {command: heap_info}":                                                       {need: rig.NeedConsole},
		"console: {command: config_reset}":                                                    {opaque: true, need: rig.NeedConsole},
		"tool: {name: lua_run_source, args: {source: x}}":                                     {opaque: true, need: rig.NeedConsole},
		"mesh: {action: virtual_device_control, args: {device: pump}}":                        {opaque: true, need: rig.NeedControl},
		`tool: {name: gpio_write, args: '{"pin":'}`:                                           {opaque: true, need: rig.NeedConsole},
	} {
		g, scenario := NewWithT(t), read(t, steps(line, still))
		g.Expect(scenario.Pins).To(HaveExactElements(want.pins), line)
		g.Expect(scenario.Needs).To(ContainElement(want.need), line)
		g.Expect(ContainElement(rig.NeedAnyPin).Match(scenario.Needs)).To(Equal(want.opaque), line)
	}
	vouched := read(t, "pins: []\n"+steps("tool: {name: lua_run_source}", still))
	NewWithT(t).Expect(vouched.Needs).NotTo(ContainElement(rig.NeedAnyPin))
}

func TestVersionFollowsTheStepsAndNotTheirLayout(t *testing.T) {
	g := NewWithT(t)
	version := read(t, steps("mesh: {action: a, args: {x: 1, y: 2}}", still)).Version
	g.Expect(read(t, "# new\ntitle: another\n"+steps("mesh:\n    args: {\"x\": 1, y: 2}\n    action: a", still)).Version).To(Equal(version))
	for _, other := range [][]string{
		{"mesh: {action: a, args: {x: 1, y: 3}}", still},
		{"mesh: {action: a, args: {x: 1, y: 2}, safety_level: 0}", still},
		{"mesh: {action: a, args: {x: 1, y: 2}}", "measure:", still},
	} {
		g.Expect(read(t, steps(other...)).Version).NotTo(Equal(version), other[0])
	}
}

func TestLoadKeepsTheSoundFiles(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	sound := save(t, dir, "a.yaml", steps(state, still))
	save(t, dir, "b.yml", "id: a\n"+steps(state, still))
	save(t, dir, ".#a.yaml", "an editor's lock")
	scenarios, err := scenariofile.Load(dir, sound)
	g.Expect(scenarios).To(HaveExactElements(HaveField("Path", sound)))
	g.Expect(err).To(MatchError(MatchRegexp(`^\S+b.yml:1:1: \S+ has the id "a" too[^\n]*$`)))
}

func FuzzRead(f *testing.F) {
	examples, _ := filepath.Glob("../../examples/scenarios/*.yaml")
	for _, path := range examples {
		text, err := os.ReadFile(path)
		NewWithT(f).Expect(err).NotTo(HaveOccurred())
		f.Add(string(text))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		path := save(t, dir, "s.yaml", text)
		if _, err := scenariofile.Read(path); err != nil && !strings.HasPrefix(err.Error(), path+":") {
			t.Errorf("no position: %v", err)
		}
	})
}

type holder struct {
	Args scenariofile.JSON `yaml:"args"`
}

func TestMappingsBecomeJSONInTheirOrder(t *testing.T) {
	var file holder
	_, err := userfile.DecodeYAML("f", []byte("args:\n  z: 1.10\n  a: [True, ~, 0x23, 1e3, '7', a<b]\n  m: |\n    x\n"), &file)
	NewWithT(t).Expect(file.Args, err).To(BeEquivalentTo(`{"z":1.10,"a":[true,null,35,1e3,"7","a<b"],"m":"x\n"}`))

	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[ -~é中]{0,12}`)
		want, _ := json.Marshal(rapid.MapOf(text, rapid.SliceOf(text)).Draw(t, "object"))
		_, err := userfile.DecodeYAML("f", append([]byte("args: "), want...), &file)
		NewWithT(t).Expect(string(file.Args), err).To(MatchJSON(want))
	})
}
