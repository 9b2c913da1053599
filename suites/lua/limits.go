package lua

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/rig"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var _ = Describe("A Lua script's size limits", HardeningFailure("A script's source or output is not held to its stated size."), func() {
	It("runs a file of 8192 bytes, and none longer",
		ID("file-size"), Needs(rig.NeedConsole, rig.NeedFixtures), Trials(func(t *step.Trial) {
			Expect(runFile(t, scripts+"bench_8192.lua", withTimeout(longTimeout))).To(give("loaded"))
			Expect(runFile(t, scripts+"bench_8193.lua", withTimeout(longTimeout))).
				To(step.FailWith("ESP_ERR_INVALID_SIZE", "Lua script too large: 8193 > 8192"))
		}))

	// Only a model can send this much: a console line holds 255 bytes.
	It("runs 8192 bytes of inline source, and no more",
		ID("source-size"), Needs(rig.NeedLLM, rig.NeedToolRounds), Trials(func(t *step.Trial) {
			padded := func(size int) llm.Response {
				const source = "return 'ran' "
				return llm.Use("lua_run_source", withTimeout(longTimeout).With("source", source+strings.Repeat("-", size-len(source))))
			}
			turn := t.Ask("Run both scripts.", padded(8192), padded(8193), llm.Say("One was too long."))
			Expect(turn.ToolResults()).To(HaveExactElements("ran", "Error: Lua source size must be 1..8192 bytes"))
		}))

	It("cuts long output to the console's buffer", ID("output-size"), Needs(rig.NeedConsole), Trials(func(t *step.Trial) {
		Expect(run(t, "return ('x'):rep(4095)")).To(give(strings.Repeat("x", 4095)))
		reply := run(t, "for i=1,50 do print(('x'):rep(100)) end")
		Expect(reply).To(step.Return(`^x{100}\n`))
		Expect(reply.Text).To(HaveLen(4095))
		Expect(run(t, "error(('x'):rep(5000))")).To(And(raise("xxx"), HaveField("Text", HaveLen(4095))))
	}))

	It("says so when it has cut a script's output",
		ID("output-marker"), Needs(rig.NeedConsole), Hardening,
		HardeningFailure("A script's output is cut with no sign that it was."),
		Trials(func(t *step.Trial) {
			Expect(run(t, "print(('x'):rep(5000))")).To(step.Return(`x\n\[output truncated\]$`))
		}))
})

var _ = Describe("A Lua script's timeout", Needs(rig.NeedConsole), HardeningFailure("A script's timeout is not held to its stated range."), func() {
	It("accepts a timeout of up to 5000 ms", ID("timeout-range"), Needs(rig.NeedFixtures), Trials(func(t *step.Trial) {
		tooLong := step.FailWith("ESP_ERR_INVALID_ARG", "timeout_ms must be <= 5000")
		Expect(runWith(t, "return 1", withTimeout(5001))).To(tooLong)
		Expect(runWith(t, "return 1", withTimeout(-1))).To(tooLong)
		Expect(runFile(t, greetScript, withTimeout(5001))).To(tooLong)
		Expect(runWith(t, "return 1", withTimeout(5000))).To(give("1"))
	}))

	Context("when the script runs past it", func() {
		It("ends an endless loop at its timeout, neither before nor long after",
			ID("endless-loop"), Risky,
			CrashFailure("An endless loop is not ended at its timeout."),
			Trials(func(t *step.Trial) {
				By("checking that the script does not end early")
				// A shorter one would be over before a board's console has carried the reply.
				const timeout = 100
				reply := runWith(t, "while true do end", withTimeout(timeout))
				Expect(reply).To(raise(timedOut))
				Expect(reply.Took().Milliseconds()).To(BeNumerically(">=", timeout))

				By("checking that it does not end late")
				// Only the board's own clock shows lateness fairly. The last loop gives its hook a turn.
				late := busyFor(timeout*3/2) + " for i=1,30000 do end return 'still running'"
				Expect(runWith(t, late, withTimeout(timeout))).To(raise(timedOut))
				expectStillAnswering(t)
			}))

		It("lets no pcall swallow the timeout", ID("timeout-in-pcall"), Hardening, Risky,
			HardeningFailure("A script can catch its own timeout, and carry on."),
			Trials(func(t *step.Trial) {
				By("catching the timeout, then returning")
				Expect(runWith(t, "pcall(function() while true do end end) return 'survived'", withTimeout(shortTimeout))).
					To(raise(timedOut))

				By("catching it, then calling a tool")
				runWith(t, "pcall(function() while true do end end) espagent.call_capability('lua_list_jobs')", withTimeout(shortTimeout))
				Expect(callsOf(t, "lua_list_jobs")).To(BeZero(), "a script called a tool after its timeout")

				By("catching it in the last statement")
				Expect(runWith(t, "return pcall(function() while true do end end)", withTimeout(shortTimeout))).To(raise(timedOut))

				By("catching it, then computing")
				lingering := "pcall(function() while true do end end) " + busyFor(runawayTime.Milliseconds())
				Expect(runWith(t, lingering, withTimeout(shortTimeout))).To(beCutShort())

				By("catching an ordinary error")
				Expect(run(t, "pcall(error) return 'survived'")).To(give("survived"))
			}))

		It("holds a finalizer to the script's timeout", ID("timeout-in-finalizer"), Hardening,
			HardeningFailure("A script's finalizer can run on after the timeout."),
			Trials(func(t *step.Trial) {
				const source = "setmetatable({},{__gc=function() %s espagent.call_capability('lua_list_jobs') end})"
				Expect(run(t, fmt.Sprintf(source, ""))).To(give("OK: Lua source completed"))
				Expect(callsOf(t, "lua_list_jobs")).To(Equal(1))
				runWith(t, fmt.Sprintf(source, busyFor(4*shortTimeout)), withTimeout(shortTimeout))
				Expect(callsOf(t, "lua_list_jobs")).To(Equal(1), "a finalizer called a tool after the timeout")
			}))

		// About three million steps: a board that does not stop it still ends before its task watchdog.
		It("holds a backtracking string pattern, or a long search for a module, to the timeout",
			ID("timeout-in-pattern"), Hardening, Risky,
			HardeningFailure("A string pattern or a search for a module can outlast a script's timeout."),
			Trials(func(t *step.Trial) {
				Expect(run(t, "print(('a'):rep(6):find('.-.-.-.-b'))")).To(printed("nil"))
				Expect(runWith(t, "print(('a'):rep(48):find('.-.-.-.-b'))", withTimeout(1))).To(raise(timedOut))
				Expect(runWith(t, "print(package.searchpath('x',('?;'):rep(99999)))", withTimeout(1))).To(raise(timedOut))
			}))
	})

	Context("when the script sleeps", func() {
		It("sleeps for as long as a script asks", ID("delay"),
			FunctionFailure("A script does not sleep for as long as it asks."),
			Trials(func(t *step.Trial) {
				// A board sleeps in ticks of 10 ms, and may be part-way through the first.
				Expect(run(t, "local t=espagent.now_ms() print(espagent.delay_ms(20),espagent.now_ms()-t>=10)")).To(printed("true", "true"))
			}))

		It("refuses at once a sleep that would pass the timeout", ID("delay-bounds"),
			HardeningFailure("A script can start a sleep that would pass its timeout."),
			Trials(func(t *step.Trial) {
				Expect(runWith(t, "espagent.delay_ms(1001)", `{"confirmed":true}`)).To(raise("delay_ms exceeds remaining timeout"))
				Expect(run(t, "espagent.delay_ms(5001)")).To(raise("delay_ms must be 0..5000"))
				Expect(run(t, "espagent.delay_ms(-1)")).To(raise("delay_ms must be 0..5000"))
				Expect(run(t, "print(espagent.delay_ms(0))")).To(printed("true"))
			}))
	})
})

var _ = Describe("A Lua script's memory limit", Needs(rig.NeedConsole), HardeningFailure("A script can take memory that the board needs."), func() {
	It("keeps a script from taking a megabyte of the shared heap",
		ID("memory-quota"), Hardening, Slow,
		HardeningFailure("A script can take a megabyte of the heap that the whole board shares."),
		Trials(func(t *step.Trial) {
			Expect(run(t, "return #('x'):rep(32768)")).To(give("32768"))
			Expect(run(t, "return #('x'):rep(1048576)")).To(raise(noMemory))
			for _, greedy := range []string{
				"local t={} for i=1,32 do t['k'..i]=s:upper() end",
				"local t={} for i=1,32 do t[i]=s end return #table.concat(t)",
				"return #s:sub(1,32):gsub('.',s)",
				"s=s:rep(8) return #(s..s..s..s)",
				"return select(2,package.searchpath(s,('?'):rep(32)))",
			} {
				Expect(run(t, "local s=('x'):rep(32768) "+greedy)).To(raise(noMemory), "from %s", greedy)
			}
			Expect(run(t, "print(load(('x={} '):rep(90000)))")).To(printed("nil", noMemory))
		}))

	It("survives a string that doubles without end", ID("string-bomb"), Risky,
		CrashFailure("A string that grows without end is not stopped cleanly."),
		Trials(func(t *step.Trial) {
			Expect(run(t, "local s='x' while true do s=s..s end")).To(raise(noMemory))
			Expect(run(t, "local s='x' for i=1,15 do s=s..s end return #s")).To(give("32768"))
		}))

	It("survives a script that keeps all it makes, and lets one drop as much", ID("hoard"), Risky,
		CrashFailure("A script that keeps allocating is not stopped cleanly, or its garbage is not freed."),
		Trials(func(t *step.Trial) {
			Expect(run(t, "local s,t=('x'):rep(30000),{} for i=1,9999 do t[i]=s:upper() end")).To(raise(noMemory))
			Expect(run(t, "local s,t=('x'):rep(30000),{} for i=1,40 do t[1]=s..i end return #t[1]")).To(give("30002"))
			Expect(run(t, "local s=('x'):rep(30000) for i=1,40 do table.concat({s,i}) end return 'ok'")).To(give("ok"))
		}))

	It("spends no memory on the gap below a huge index", ID("huge-index"),
		HardeningFailure("One huge index in a table costs memory for the gap below it."),
		Trials(func(t *step.Trial) {
			Expect(run(t, "local t={} for i=1,9 do t[i]={[60000000]=i} end return t[9][60000000]")).To(give("9"))
		}))

	It("survives recursion without end", ID("recursion"), Risky,
		CrashFailure("Recursion without end is not stopped cleanly."),
		Trials(func(t *step.Trial) {
			const count = "local function f(n) if n==0 then return 0 end return 1+f(n-1) end "
			Expect(run(t, count+"return f(-1)")).To(Or(raise("stack overflow"), raise(noMemory)))
			Expect(run(t, count+"return f(100)")).To(give("100"))
		}))
})
