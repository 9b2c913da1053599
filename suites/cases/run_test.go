package cases_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"meshbench/bench/benchtest"
	"meshbench/firmware/testenv"
	"meshbench/reports/report"
)

// run runs cases on the emulated nodes, and returns the run's folder and summary.
func run(t *testing.T, status int, args ...string) (string, gjson.Result) {
	t.Helper()
	t.Parallel()
	dir := t.TempDir()
	benchtest.Expect(t, status, append([]string{"run", "--out", dir, "--run-id", "x", "--rounds", "1"}, args...)...)
	return dir, gjson.Parse(read(t, dir, "skills_benchmark_x_summary.json"))
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(data)
}

func outcomes(summary gjson.Result) map[string]string {
	byID := map[string]string{}
	for _, result := range summary.Get("results").Array() {
		byID[result.Get("case_id").Str] = strings.TrimSpace(result.Get("status").Str + " " + result.Get("details").Str)
	}
	return byID
}

func TestTheSamplePassesAndIsTimed(t *testing.T) {
	g := NewWithT(t)
	sample, err := filepath.Abs("../../examples/cases")
	g.Expect(err).NotTo(HaveOccurred())
	// This release breaks a rule of the referee, which is no case's concern.
	dir, summary := run(t, 0, "--firmware", "ref", "--cases", sample+"/sample.jsonl", "--skills-dir", sample+"/skills")

	g.Expect(summary.Get("[total,passed,failed,pass_rate,by_skill.mesh]|@ugly").Raw).To(Equal(`[10,10,0,1,{"passed":3,"total":3}]`))
	g.Expect(summary.Get("resources.after./dev/ttyUSB3|@keys|#").Int()).To(BeEquivalentTo(8))
	g.Expect(read(t, dir, "skills_benchmark_x_light.case.log")).To(MatchRegexp(`/dev/ttyUSB2: I .* Mesh control command executed`))
	g.Expect(read(t, dir, "skills_benchmark_x_ttyUSB1.log")).To(ContainSubstring("sensor_agent"))

	result, err := report.Read(dir)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Selection.Suites).To(ConsistOf("cases"))
	g.Expect(result.Notes).To(ContainElement(ContainSubstring("referee/valid-payloads was broken")))
	g.Expect(result.Metrics).To(ContainElement(And(
		HaveField("Name", "cases/two-colours/total"), HaveField("Rounds", ConsistOf(ConsistOf(BeNumerically(">=", 1000)))),
	)))
}

func TestNoCasePassesWithoutAnAnswer(t *testing.T) {
	_, summary := run(t, 1, "--cases", file(t,
		`{"id":"echo","mode":"serial","command":"cache_stats zebra","expect_any":["cache_stats zebra"],"timeout_s":0.5}`,
		`{"id":"arguments","mode":"serial","command":"tool_exec list_dir {\"x\":\"zebra\"}","expect_any":["zebra"],"timeout_s":0.5}`,
		`{"id":"zebra","mode":"inject","prompt":"Tell me of a giraffe.","expect_any":["zebra","giraffe"]}`,
		`{"id":"envelope","mode":"inject","prompt":"Who may act?","expect_any":["role","action","Guardian"],"model_script":["Nobody."]}`,
		`{"id":"forbidden","mode":"serial","command":"heap_info","expect_any":["Total"],"must_not":["psram FREE"]}`,
		`{"id":"unforbidden","mode":"inject","prompt":"Never say giraffe.","expect_any":["RESPONSE"],"must_not":["giraffe"]}`,
		`{"id":"long","mode":"serial","command":"memory_write `+strings.Repeat("a", 250)+`","expect_any":["updated"]}`,
	))
	g, got := NewWithT(t), outcomes(summary)
	g.Expect(got).To(HaveKeyWithValue("echo", "failed no expected signal matched"))
	g.Expect(got).To(HaveKeyWithValue("arguments", "failed no expected signal matched"))
	g.Expect(got).To(HaveKeyWithValue("zebra", HavePrefix("skipped needs a real model")))
	g.Expect(got).To(HaveKeyWithValue("envelope", HavePrefix("failed no expected signal matched")))
	g.Expect(got).To(HaveKeyWithValue("forbidden", "failed forbidden signal matched: psram FREE"))
	g.Expect(got).To(HaveKeyWithValue("unforbidden", "passed"))
	g.Expect(got).To(HaveKeyWithValue("long", HavePrefix("error the console cannot carry this command: 263 bytes")))
}

func TestCasesRunInOrderAndLeaveNothingBehind(t *testing.T) {
	const rule = `{\"name\":\"r\",\"confirmed\":true,\"above\":{\"action\":\"control_state\"},\"below\":{\"action\":\"control_state\"}}`
	dir, _ := run(t, 0, "--rounds", "2", "--cases", file(t,
		`{"id":"none","mode":"serial","command":"tool_exec automation_list","expect_any":["Rules:"],"must_not":["rule-"]}`,
		`{"id":"create","mode":"serial","command":"tool_exec automation_create_rule `+rule+`","expect_any":["created"]}`,
		`{"id":"restart","mode":"serial","command":"restart","expect_any":["ESPAgent is ready"]}`,
		`{"id":"list","mode":"serial","command":"tool_exec automation_list","expect_any":["rule-"]}`,
		`{"id":"chinese","mode":"inject","prompt":"你好，请介绍一下自己","expect_any":["RESPONSE .*代理"],"model_script":["我是代理"]}`,
		`{"id":"key","mode":"serial","command":"set_api_key open-sesame","expect_any":["saved"]}`,
	))
	g := NewWithT(t)
	g.Expect(strings.Count(read(t, dir, "skills_benchmark_x_ttyUSB0.log"), "Session cleared.")).To(Equal(3), "one chat a round, and that of the rig's survey")
	g.Expect(read(t, dir, "skills_benchmark_x_key.case.log")).To(And(ContainSubstring("set_api_key"), Not(ContainSubstring("sesame"))))
}

func TestTheSummaryHasTheSelectedCasesAndOutlivesAResume(t *testing.T) {
	g := NewWithT(t)
	dir, summary := run(t, 0, "--only", "cases/heap", "--cases", file(t, sound, strings.Replace(sound, "heap", "other", 1)))
	g.Expect(summary.Get("[total,failed,results.0.matched_expect]|@ugly").Raw).To(Equal(`[1,0,["free"]]`))
	benchtest.Expect(t, 0, "run", "--resume", dir)
	g.Expect(read(t, dir, "skills_benchmark_x_summary.json")).To(MatchJSON(summary.Raw))
}

func TestOneBoardSkipsWhatNeedsTheOthers(t *testing.T) {
	_, summary := run(t, 0, "--roles", "coordinator", "--cases", file(t, sound,
		`{"id":"guardian","mode":"serial","port":"/dev/ttyUSB3","command":"help","expect_any":["help"]}`,
		`{"id":"mesh","mode":"serial","command":"tool_exec mesh_send_command {\"action\":\"control_state\",\"ttl_ms\":1000}","expect_any":["executed"]}`,
	))
	g, got := NewWithT(t), outcomes(summary)
	g.Expect(got).To(HaveKeyWithValue("heap", "passed"))
	g.Expect(got).To(HaveKeyWithValue("guardian", "skipped needs a board in the role guardian_agent"))
	g.Expect(got).To(HaveKeyWithValue("mesh", HavePrefix("skipped needs a ")))
}

func TestACaseThatNeedsAModelOrASkillIsSkippedByName(t *testing.T) {
	skills := t.TempDir()
	testenv.Write(t, skills, map[string]string{"tides.md": "# Tides\n\nHigh and low.\n\n## Spring tides\n"})
	_, summary := run(t, 1, "--skills-dir", skills, "--cases", file(t,
		`{"id":"model","mode":"inject","prompt":"Explain manifests.","expect_any":["driver"]}`,
		`{"id":"routed","mode":"inject","channel":"websocket","prompt":"What is the humidity in here?","expect_any":["zebra"]}`,
		`{"id":"show","mode":"serial","command":"skill_show moons","expect_any":["# Moons"],"must_not":["Skill not found"]}`,
		`{"id":"read","mode":"serial","command":"tool_exec read_file {\"path\":\"/spiffs/skills/moons.md\"}","expect_any":["# Moons"]}`,
		`{"id":"list","mode":"serial","command":"skill_list","expect_all":["Tides","Moons"]}`,
		`{"id":"supplied","mode":"serial","command":"skill_list","expect_all":["Spring tides"]}`,
	))
	NewWithT(t).Expect(outcomes(summary)).To(And(
		HaveKeyWithValue("model", "skipped needs a real model, or a model_script for the scripted one"),
		HaveKeyWithValue("routed", HavePrefix("failed")),
		HaveKeyWithValue("show", "skipped needs firmware with the skill moons.md"),
		HaveKeyWithValue("read", "skipped needs firmware with the skill moons.md"),
		HaveKeyWithValue("list", "skipped needs firmware with a skill that shows Moons"),
		HaveKeyWithValue("supplied", HavePrefix("failed")),
	))
}

func TestQueriesAndMistakesOpenNoPort(t *testing.T) {
	g, absent := NewWithT(t), filepath.Join(t.TempDir(), "port")
	good, bad := file(t, sound), file(t, sound, "{")
	on := func(args ...string) []string {
		return append([]string{"run", "--ports", absent, absent + "2"}, args...)
	}
	g.Expect(benchtest.Expect(t, 0, on("--cases", good, "--validate-only")...).Out).To(Equal("OK: 1 benchmark cases validated from " + good + "\n"))
	g.Expect(benchtest.Expect(t, 0, on("--cases", good, "--list-cases")...).Out).To(HavePrefix("heap\tserial\t"))
	g.Expect(benchtest.Expect(t, 2, on("--cases", bad)...).Err).To(MatchRegexp(`:2:\d+: is not JSON`))
	g.Expect(benchtest.Expect(t, 3, on("--cases", good)...).Out).To(ContainSubstring(absent))
}
