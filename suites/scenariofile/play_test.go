package scenariofile_test

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/bench/setup"
	"meshbench/reports/report"
	"meshbench/suites/scenariofile"
)

func TestVerdicts(t *testing.T) {
	const (
		red       = "mesh: {action: set_status_light, args: {color: red}}"
		queuedRed = "mesh: {action: set_status_light, args: {color: red}, expect: {outcome: queued}}"
		badColor  = "{color: mauve}"
	)
	asking := func(call, expect string) string {
		return "chat: {prompt: Go on., script: [{calls: [" + call + "]}, {say: Done.}], expect: " + expect + "}"
	}
	cases := map[string]struct {
		text   string
		status report.Status
		reason string
	}{
		"pin-moved":   {steps(red, still), report.Failed, "pin-moved.yaml:3\nExpected no pin moving\nbut got {board: control, pin: 48, light: [255, 0, 0]}"},
		"wrong-text":  {steps("console: {command: heap_info, expect: {text: plenty}}"), report.Failed, "text matching /plenty/"},
		"block-text":  {steps("console:\n    command: heap_info\n    expect:\n      text: >\n        Total free"), report.Passed, ""},
		"no-command":  {steps("console: {command: heap, expect: {text: command}}"), report.Failed, "to know the command"},
		"no-tool":     {steps("tool: {name: water_plants, expect: {text: watered}}"), report.Skipped, "needs firmware with the tool water_plants"},
		"no-llm-tool": {steps(asking("{tool: water_plants}", "{reply: Done}")), report.Skipped, "needs firmware with the tool water_plants"},
		"wrong-reason": {
			steps("mesh: {action: set_status_light, args: {duration_ms: 30001}, expect: {outcome: blocked, text: too dark}}"),
			report.Failed, "but got blocked",
		},
		// In the next two, the Coordinator says "OK:" of a command that Control refuses.
		"ok-queued": {steps("tool: {name: mesh_send_command, args: {action: set_status_light, args: "+badColor+"}}", still), report.Failed, "but got refused"},
		"ok-in-turn": {
			steps(asking("{tool: mesh_send_command, args: {action: set_status_light, async: false, args: "+badColor+"}}", "{reply: Done}")),
			report.Failed, "but got refused",
		},
		"guarded":     {steps(asking("{tool: servo_write, args: {angle: 9}}", "{reply: Done}")), report.Failed, "Guard blocked"},
		"other-tools": {steps(asking("{tool: get_current_time}", "{tools: []}")), report.Failed, "runs the tools []"},
		"unseen":      {steps(asking("{tool: get_current_time}", "{model_sees: teatime}")), report.Failed, "the model to see"},
		"idle-fault": {
			steps("fault: {kind: drop, board: control, topic: nowhere}", "console: {command: heap_info, expect: {text: free}}"),
			report.Error, "the fault met no message",
		},
		"forwarded":  {steps("tool: {name: gpio_write, args: {pin: 6, state: 1}}", "expect_pins: [{pin: 6, level: 1}]"), report.Passed, ""},
		"unanswered": {steps("chat: {prompt: Hello., script: [{status: 400}], expect: {unanswered: true}}"), report.Passed, ""},
		"wrong-key":  {steps("mesh: {action: control_state, direct: true, signer: wrong, expect: {outcome: dropped, text: signature}}"), report.Passed, ""},
		"input": {
			steps("set_sensor: {input: {pin: 6, level: 1}}", "tool: {board: sensor, name: gpio_read, args: {pin: 6}, expect: {text: is HIGH}}"),
			report.Passed, "",
		},
		"peripheral": {
			steps("set_sensor: {peripheral: {bus: i2c, pin: 6, address: 0x48, request: 0110, reply: 0064}}",
				"mesh: {action: virtual_device_read, args: {device: bench_i2c}, expect: {text: depth=40}}"),
			report.Passed, "",
		},
		"reply-has-it":   {steps("console: {command: heap_info, expect: {without: PSRAM}}"), report.Failed, "a reply without text matching /PSRAM/"},
		"result-has-it":  {steps("mesh: {action: read_temperature_humidity, expect: {without: humidity}}"), report.Failed, "without text matching"},
		"model-sees-it":  {steps(`chat: {prompt: 'Say "tea".', script: [{say: No.}], expect: {model_never_sees: '"tea"'}}`), report.Failed, "to see no text"},
		"model-does-not": {steps(`chat: {prompt: Hi., script: [{say: No.}], expect: {model_never_sees: teatime, without: Yes}}`), report.Passed, ""},
		// In the next two, the command has only been queued when the step begins.
		"line-comes-late":     {steps(queuedRed, "expect_no_line: {board: control, text: 'executed.*$command'}"), report.Failed, "but got control: "},
		"message-comes-late":  {steps(queuedRed, "expect_no_message: {fields: {command_id: $command, status: ok}}"), report.Failed, "but got mqtt: "},
		"line-is-older":       {steps(red, passes, "expect_no_line: {text: 'executed.*$command'}"), report.Passed, ""},
		"fence-is-no-message": {steps(passes, "expect_no_message: {topic: security/decision}"), report.Passed, ""},
		"flush-prints-it":     {steps(passes, "expect_no_line: {text: WiFi connected}"), report.Error, "cannot tell whether"},
		"held":                {steps("hold: {for: 200ms, every: 50ms, steps: [{" + passes + "}, {" + still + "}, {expect_no_line: {text: Guru}}]}"), report.Passed, ""},
		"not-held":            {steps(makeWorkflow("400", fanOn), "hold: {for: 5s, every: 50ms, steps: [{"+still+"}]}"), report.Failed, "pin: 5, level: 1"},
		"waited":              {steps(makeWorkflow("200", fanOn), "wait: 1500ms", "expect_pins: [{pin: 5, level: 1}]"), report.Passed, ""},
		"nothing-to-capture":  {steps(passes, "capture: {n: 'plenty (.+)'}"), report.Failed, "for $n"},
		"captured": {
			steps(`tool: {name: write_file, args: {path: /spiffs/a.txt, content: 'a "b" \c (d $id'}}`, "tool: {name: read_file, args: {path: /spiffs/a.txt}}",
				"capture: {text: '^(a .*)'}", "tool: {name: write_file, args: {path: /spiffs/b.txt, content: <$text>}}",
				"tool: {name: read_file, args: {path: /spiffs/b.txt}, expect: {text: '^<$text>$'}}"),
			report.Passed, "",
		},
		"lenient": {
			"lenient: true\n" + steps("console: {command: heap}", "mesh: {action: set_status_light, args: "+badColor+"}", asking("{tool: water_plants}", "{}")),
			report.Passed, "",
		},
		"reboot-after-cut-off": {
			"lenient: true\n" + steps("fault: {kind: cut-off, board: sensor}", red, "heal:", "reboot: {board: sensor}"), report.Passed, "",
		},
		"lenient-expects": {"lenient: true\n" + steps("console: {command: heap_info, expect: {text: plenty}}"), report.Failed, "text matching /plenty/"},
		"leak-check":      {"leak_check: true\n" + steps(passes), report.Skipped, "needs a simulation"},
		"reboot":          {steps("reboot: {board: guardian}", "expect_line: {board: guardian, text: is ready}"), report.Passed, ""},
	}
	g, dir := NewWithT(t), t.TempDir()
	for name, c := range cases {
		save(t, dir, name+".yaml", c.text)
	}
	scenarios, err := scenariofile.Load(dir)
	g.Expect(err).NotTo(HaveOccurred())
	run := benchtest.Run(t, benchtest.Config(t, setup.Request{}, scenariofile.Suite(scenarios)))
	for i, scenario := range scenarios {
		t.Run(scenario.ID, func(t *testing.T) {
			got, want := run.Scenarios[i], cases[scenario.ID]
			NewWithT(t).Expect(string(got.Status) + ": " + got.Reason).To(And(HavePrefix(string(want.status)), ContainSubstring(want.reason)))
		})
	}
}

func TestCommandLine(t *testing.T) {
	g, dir, out := NewWithT(t), t.TempDir(), filepath.Join(t.TempDir(), "run")
	text := "labels: [mine]\n" + steps("console: {command: heap_info, expect: {text: free}}")
	file := save(t, dir, "heap.yaml", text)
	g.Expect(benchtest.Expect(t, 0, "list", "--scenarios", file).Out).To(MatchRegexp(`^scenarios/heap +mine *\n$`))
	g.Expect(benchtest.Expect(t, 0, "list", "--scenarios", dir, "--suite", "lua").Out).To(And(ContainSubstring("lua/"), ContainSubstring("scenarios/heap")))

	benchtest.Expect(t, 0, "run", "--scenarios", dir, "--rounds", "1", "--roles", "edge", "--out", out)
	g.Expect(benchtest.Expect(t, 0, "run", "--resume", out).Out).To(MatchRegexp(`scenarios +1/1`))
	save(t, dir, "heap.yaml", text+"- measure:\n")
	g.Expect(benchtest.Expect(t, 2, "run", "--resume", out).Err).To(ContainSubstring("its scenarios have changed"))
}
