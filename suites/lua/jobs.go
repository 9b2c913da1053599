package lua

import (
	"regexp"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

const (
	// waitScript runs until it is stopped.
	waitScript = scripts + "bench_wait.lua"
	pollGap    = 2 * time.Millisecond
)

var _ = Describe("A background Lua job", Needs(rig.NeedConsole), FunctionFailure("A background job does not run, or is not reported, as it should."), func() {
	Context("when it is started", func() {
		It("runs a script in the background and keeps its output", ID("job"), Needs(rig.NeedFixtures), Trials(func(t *step.Trial) {
			job := start(t, greetScript, withArgs(step.Args("").With("name", t.ID)))
			t.Past().Log(wire.Coordinator, regexp.MustCompile("^Lua script completed: "+greetScript))
			ended := job.end()
			Expect(ended).To(step.Have(step.Fields{
				"0.job_id": job.id, "0.state": "done", "0.path": greetScript, "0.timeout_ms": "5000", "0.output": "greeting " + t.ID + "\ndone",
			}))
			Expect(ended.JSON().Get("0.finished_ms").Int()).To(BeNumerically(">=", ended.JSON().Get("0.started_ms").Int()))
			Expect(t.Tool(wire.Coordinator, "lua_list_jobs", "")).
				To(step.Have(step.Fields{`jobs.#(job_id=="` + job.id + `").state`: "done"}))
		}))

		It("checks a job's path and timeout at its start, and its file only later",
			ID("job-start-checks"), Trials(func(t *step.Trial) {
				const absent = scripts + "absent.lua"
				refused := step.FailWith("ESP_ERR_INVALID_ARG", "Lua async start failed: ESP_ERR_INVALID_ARG")
				Expect(tryToStart(t, outsideScript, withTimeout(longTimeout))).To(refused)
				Expect(tryToStart(t, absent, withTimeout(5001))).To(refused)
				Expect(start(t, absent, withTimeout(longTimeout)).end()).
					To(step.Have(step.Fields{"0.state": "failed", "0.output": "Error: Lua script not found: " + absent}))
			}))
	})

	Context("when it does not end by itself", Needs(rig.NeedFixtures), func() {
		It("fails a job that outruns its timeout", ID("job-timeout"), Risky,
			HardeningFailure("A background job can outrun its timeout."),
			Trials(func(t *step.Trial) {
				ended := start(t, scripts+"bench_spin.lua", withTimeout(shortTimeout)).end()
				Expect(ended).To(step.Have(step.Fields{"0.state": "failed"}))
				Expect(ended.JSON().Text("0.output")).To(HaveSuffix(timedOut))
			}))

		It("keeps answering while a job runs, and stops it when that is confirmed", ID("job-stop"),
			FunctionFailure("A background job blocks the console, or cannot be stopped."),
			Trials(func(t *step.Trial) {
				job := start(t, waitScript, withTimeout(longTimeout))

				By("asking for a stop without confirming it")
				Expect(t.Tool(wire.Coordinator, "lua_stop_job", job.args())).To(step.FailWith("ESP_ERR_INVALID_STATE", unconfirmed))
				expectStillAnswering(t)
				Expect(job.show()).To(step.Have(step.Fields{"0.state": "running", "0.output": ""}))

				By("confirming the stop")
				Expect(job.stop()).To(give("OK: stop requested for Lua job " + job.id))
				ended := job.end()
				Expect(ended).To(step.Have(step.Fields{"0.state": "stopped"}))
				Expect(ended.JSON().Text("0.output")).To(HaveSuffix("Lua script stop requested"))
				Expect(job.stop()).To(give("OK: Lua job " + job.id + " is already stopped"))
			}))

		It("lets neither a pcall nor a tool that is under way outlast a stop",
			ID("job-stop-in-pcall"), Hardening,
			HardeningFailure("A background job can carry on after it was stopped."),
			Trials(func(t *step.Trial) {
				By("stopping a job that catches errors")
				job := start(t, waitScript, withArgs(`{"catch":true}`))
				Expect(job.stop()).To(step.Return("stop requested"))
				Expect(job.end()).To(step.Have(step.Fields{"0.state": "stopped"}))

				By("stopping a job that is waiting for a tool")
				job = start(t, callScript, calling("lua_run_source", withTimeout(longTimeout).With("source", "repeat until nil")))
				t.Past().Log(wire.Coordinator, regexp.MustCompile("^Executing tool: lua_run_source$"))
				asked := job.stop()
				ended := job.end()
				Expect(ended).To(step.Have(step.Fields{"0.state": "stopped"}))
				Expect(asked.Through(ended).Took()).To(BeNumerically("<", runawayTime))
			}))
	})

	Context("at the limits of the job table", Needs(rig.NeedFixtures), func() {
		It("keeps the first 767 bytes of a job's output", ID("job-output-size"), Trials(func(t *step.Trial) {
			ended := start(t, callScript, calling("read_file", step.Path(scripts+"bench_8192.lua"))).end()
			Expect(ended).To(step.Have(step.Fields{"0.state": "done"}))
			Expect(ended.JSON().Text("0.output")).To(HaveLen(767))
		}))

		It("forgets first the job that ended longest ago, and shows a job's output unescaped",
			ID("job-history"), Trials(func(t *step.Trial) {
				By("running six jobs, one after another")
				var ended []job
				for range 6 {
					j := start(t, greetScript, withArgs(`{"name":"<&>"}`))
					Expect(j.end()).To(step.Return("greeting <&>"))
					ended = append(ended, j)
					// Jobs that end in the same millisecond have no order.
					Expect(run(t, busyFor(1))).To(give("OK: Lua source completed"))
				}

				By("checking that only the last four are kept")
				for _, j := range ended[:2] {
					Expect(j.show()).To(step.FailWith("ESP_ERR_NOT_FOUND", "Lua job not found"))
				}
				for _, j := range ended[2:] {
					Expect(j.show()).To(step.Have(step.Fields{"0.state": "done"}))
				}
			}))

		It("runs four jobs at once, and a fifth when one has ended", ID("job-slots"), Trials(func(t *step.Trial) {
			By("starting four jobs, and trying a fifth")
			var running []job
			for range 4 {
				running = append(running, start(t, waitScript, withTimeout(longTimeout)))
			}
			Expect(tryToStart(t, waitScript, withTimeout(longTimeout))).To(step.FailWith("ESP_ERR_NO_MEM", "Lua async start failed"))

			By("stopping one, and starting the fifth in its place")
			running[1].stop()
			running[1].end()
			fifth := start(t, greetScript, withArgs(`{"name":"fifth"}`))
			// At a board's pace, the others are not far from their timeout.
			for _, other := range []job{running[0], running[2], running[3]} {
				Expect(other.stop()).To(step.Return("stop requested"))
			}
			Expect(fifth.end()).To(step.Have(step.Fields{"0.state": "done"}))
			Expect(running[1].show()).To(step.FailWith("ESP_ERR_NOT_FOUND", "Lua job not found: "+running[1].id))
		}))
	})
})

// calling is the arguments with which caller runs a tool.
func calling(tool string, input step.Args) step.Args {
	return withArgs(step.Args("").With("tool", tool).With("input", string(input)))
}

// job is a background script on the Coordinator.
type job struct {
	t  *step.Trial
	id string
}

func tryToStart(t *step.Trial, path string, args step.Args) step.Reply {
	return t.Tool(wire.Coordinator, "lua_run_script_async", args.With("path", path))
}

// start begins a job that ends with the trial, at the latest.
func start(t *step.Trial, path string, args step.Args) job {
	reply := tryToStart(t, path, args)
	Expect(reply).To(step.Return(`"schema":"espagent.lua_async_started.v1","job_id":"lua-[0-9a-f]{8}"`))
	j := job{t: t, id: reply.JSON().Text("job_id")}
	t.Cleanup(func() {
		j.stop()
		j.end()
	})
	return j
}

func (j job) args() step.Args { return step.Args("").With("job_id", j.id) }

func (j job) show() step.Reply { return j.t.Tool(wire.Coordinator, "lua_get_job", j.args()) }

func (j job) stop() step.Reply {
	return j.t.Tool(wire.Coordinator, "lua_stop_job", j.args().Confirmed())
}

// end polls the job until it has ended, since the firmware announces only success.
func (j job) end() (last step.Reply) {
	Eventually(func() string {
		last = j.show()
		return last.JSON().Text("0.state")
	}).WithContext(j.t.Context()).WithTimeout(j.t.Rig.Dialect.Patience).WithPolling(pollGap).ShouldNot(Equal("running"))
	return last
}
