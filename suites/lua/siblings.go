package lua

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// evalScript runs the source in args.source, so that a file can do whatever inline source does.
const evalScript = "/spiffs/skills/bench_eval.lua"

func writeScript(t *step.Trial, path, source string) {
	Expect(t.Tool(wire.Coordinator, "write_file", step.Path(path).With("content", source).Confirmed())).To(step.Return("^OK"))
}

// runner runs evalScript's work in one of the three ways. It returns the output, and whether the script succeeded.
type runner struct {
	name string
	run  func(t *step.Trial, call step.Args) (output string, ok bool)
}

const evalSource = "return load(args.source)()"

var runners = []runner{
	{"inline", func(t *step.Trial, call step.Args) (string, bool) {
		reply := runWith(t, evalSource, call)
		return reply.Text, reply.Status == "ESP_OK"
	}},
	{"from a file", func(t *step.Trial, call step.Args) (string, bool) {
		reply := runFile(t, evalScript, call)
		return reply.Text, reply.Status == "ESP_OK"
	}},
	{"as a job", func(t *step.Trial, call step.Args) (string, bool) {
		ended := start(t, evalScript, call).end().JSON()
		return ended.Text("0.output"), ended.Text("0.state") == "done"
	}},
}

// Scripts that are written stay in flash.
var _ = Describe("The three ways to run a script", Needs(rig.NeedConsole, rig.NeedSimulation), FunctionFailure("What holds for inline source does not hold for a file or a job."), func() {
	BeforeEach(EachTrial(func(t *step.Trial) { writeScript(t, evalScript, evalSource) }))

	It("gives each the same arguments, timeouts and errors, and frees what each took", ID("three-ways"), Trials(func(t *step.Trial) {
		calling := func(source string) step.Args { return step.Args(`{"confirmed":true}`).With("args.source", source) }
		sleeping := func(ms int) step.Args { return calling(fmt.Sprintf("espagent.delay_ms(%d) return 'woke'", ms)) }
		const tooLong = "exceeds remaining timeout"
		for _, way := range runners {
			way.run(t, calling(""))
			checkHeap := t.ExpectNoLeak(wire.Coordinator)
			for _, row := range []struct {
				call   step.Args
				output string
				ok     bool
			}{
				{calling("return 1").With("args_json", `{"source":"return 'text'"}`), "text", true},
				{calling("print(7) return 8"), "7\n8", true},
				{calling("error('late',0)"), "Lua failed: late", false},
				{sleeping(950), "woke", true},
				{sleeping(1001), tooLong, false},
				{sleeping(950).WithInt("timeout_ms", 0), "woke", true},
				{sleeping(1001).WithInt("timeout_ms", 0), tooLong, false},
				{sleeping(1200).WithInt("timeout_ms", 1250), "woke", true},
				{calling("espagent.delay_ms(300) espagent.delay_ms(300)").WithInt("timeout_ms", 500), tooLong, false},
			} {
				output, ok := way.run(t, row.call)
				Expect(output).To(HaveSuffix(row.output), "%s %s", row.call, way.name)
				Expect(ok).To(Equal(row.ok), "the success of %s %s", row.call, way.name)
			}
			checkHeap()
		}
	}))

	// Only a model can send this much: a console line holds 255 bytes.
	It("gives a job its long arguments whole, as it does a file, or does not start it", ID("job-long-arguments"),
		Needs(rig.NeedLLM, rig.NeedToolRounds), Hardening,
		HardeningFailure("A job with long arguments is started without them."),
		Trials(func(t *step.Trial) {
			call := withArgs(step.Args("").With("source", "return 'whole' "+strings.Repeat("-", 400))).With("path", evalScript)
			results := t.Ask("Run it both ways.", llm.Use("lua_run_script", call), llm.Use("lua_run_script_async", call), llm.Say("Done.")).ToolResults()
			Expect(results).To(HaveExactElements("whole", Or(HavePrefix("Error"), ContainSubstring("job_id"))))
			if id := event.Payload(results[1]).Text("job_id"); id != "" {
				Expect(job{t, id}.end().JSON().Text("0.output")).To(Equal("whole"))
			}
		}))

	It("tells a script and a job the time, and a tool's status, and finds modules in both folders", ID("bridge"), Needs(rig.NeedFixtures), Trials(func(t *step.Trial) {
		By("timing a sleep")
		const sleep = 700 * time.Millisecond
		reply := run(t, "local t=espagent.now_ms() espagent.delay_ms(700) return 'elapsed='..espagent.now_ms()-t")
		Expect(strconv.Atoi(strings.TrimPrefix(reply.Text, "elapsed="))).To(BeNumerically("~", sleep.Milliseconds(), 20))
		Expect(reply.Took()).To(BeNumerically("~", sleep, sleep/3))

		By("timing a job that takes the place of stopped ones")
		for range 4 {
			stopped := start(t, waitScript, withTimeout(longTimeout))
			stopped.stop()
			Expect(stopped.end()).To(step.Have(step.Fields{"0.state": "stopped"}))
		}
		began := t.UptimeMS(wire.Coordinator, t.Rig.Recorder.Now())
		j := start(t, evalScript, withArgs(`{"source":"espagent.delay_ms(700) for i=1,30000 do end"}`))
		Expect(j.show()).To(step.Have(step.Fields{"0.state": "running", "0.finished_ms": "0", "0.output": ""}))
		ended := j.end().JSON().Get("0")
		Expect(ended.Get("state").Str).To(Equal("done"))
		Expect(ended.Get("started_ms").Int()).To(BeNumerically("~", began, 500))
		Expect(ended.Get("finished_ms").Int() - ended.Get("started_ms").Int()).To(BeNumerically("~", sleep.Milliseconds(), 200))
		Expect(t.Tool(wire.Coordinator, "lua_list_jobs", "").JSON().Get("jobs.#.state").Array()).To(ConsistOf(
			HaveField("Str", "done"), HaveField("Str", "stopped"), HaveField("Str", "stopped"), HaveField("Str", "stopped")))

		By("stopping a job that has ended, or that never was")
		Expect(j.stop()).To(step.Return("already done"))
		Expect(job{t, j.id[:len(j.id)-1]}.stop()).To(step.FailWith("ESP_ERR_NOT_FOUND", "not found"))
		Expect(job{t, ""}.stop()).To(step.FailWith("ESP_ERR_INVALID_ARG", "job_id is required"))

		By("calling a tool that succeeds, and one that does not exist")
		const callTool = "local ok,text,code=espagent.call_capability('%s') print(ok,code,#text>0)"
		Expect(run(t, fmt.Sprintf(callTool, "lua_runtime_info"))).To(printed("true", "0", "true"))
		Expect(run(t, fmt.Sprintf(callTool, "no_tool"))).To(printed("false", "261", "true"))

		By("requiring and listing a module in each place")
		for i, path := range []string{scripts + "m0/init.lua", "/spiffs/skills/m1.lua", "/spiffs/skills/m2/init.lua"} {
			writeScript(t, path, fmt.Sprint("return ", i))
			Expect(run(t, fmt.Sprintf("return (require 'm%d')", i))).To(give(strconv.Itoa(i)))
			Expect(t.Tool(wire.Coordinator, "lua_list_scripts", "")).To(step.Have(step.Fields{fmt.Sprintf(`scripts.#(path==%q).size`, path): "8"}))
		}
	}))
})
