package console

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/rig/internet"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// needArguments are the commands that take some, each with one too few.
var needArguments = []string{
	"set_wifi greenhouse", "set_feishu_creds cli_lab", "set_api_key", "set_model", "set_model_provider", "set_search_key",
	"set_tavily_key", "set_amap_key", "set_amap_location Chaoyang", "set_proxy proxy.bench", "proactive_set_target websocket",
	"feishu_send oc_lab", "memory_write", "session_clear", "skill_show", "skill_search", "tool_exec", "inject_msg system lab",
	"web_search", "trace_show", "task_tree", "approval_confirm", "approval_deny", "ota_update",
}

// typeLine returns all that a line made the Coordinator print, and whether its command said that it failed.
func typeLine(t *step.Trial, line string) (text string, failed bool) {
	watch := t.FromNow()
	text = t.ConsoleWithin(0, wire.Coordinator, line).Text
	if strings.Contains(text, "Unrecognized command") {
		t.Skip("firmware with the command " + strings.Fields(line)[0])
	}
	return text, len(watch.Events(func(e *event.Event) bool {
		return e.Line != nil && strings.HasPrefix(e.Line.Text, "Command returned non-zero")
	})) > 0
}

// expectSearches checks that web_search asks for just what was typed, and says how that went.
func expectSearches(t *step.Trial) {
	const query = `a "quoted" C:\path & 100%`
	web := t.Internet()
	search := func() step.Reply { return t.Console(wire.Coordinator, "web_search", query) }
	Expect(search()).To(step.FailWith("ESP_ERR_INVALID_STATE", "key"))

	run(t, "set_search_key", t.NewSecret(20))
	web.Answer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"web":{"results":[{"title":"Ferns"}]}}`)
	}))
	Expect(search()).To(step.Return(`Ferns`))
	defer t.ExpectNoLeak(wire.Coordinator)()
	for range 8 {
		search()
	}
	Expect(web.Requests()).To(HaveEach(WithTransform(func(r internet.Request) string { return r.URL.Query().Get("q") }, Equal(query))))
}

var _ = Describe("The console's commands", Needs(rig.NeedLLM, rig.NeedSimulation), func() {
	It("refuses a command with an argument that is missing, spare or wrong, and changes nothing", ID("bad-arguments"),
		HardeningFailure("A mistyped command is carried out, or is not refused."),
		Trials(func(t *step.Trial) {
			run(t, "set_model", "kept")
			run(t, "memory_write", "Kept.")
			before, help := shown(t, wire.Coordinator), run(t, "help")
			expectRefused := func(line, why string) {
				text, failed := typeLine(t, line)
				Expect(text).To(MatchRegexp(why), line)
				Expect(failed).To(BeTrue(), "%s must return an error", line)
			}
			for _, line := range needArguments {
				expectRefused(line, `(?i)usage|missing`)
				Expect(help).To(MatchRegexp(`(?m)^%s\b`, strings.Fields(line)[0]))
			}
			expectRefused("set_model two words", `unexpected|excess`)
			expectRefused("memory_write two words", `unexpected|excess`)
			expectRefused("set_proxy proxy.bench eighty", `invalid|missing`)
			expectRefused("set_proxy proxy.bench 80 socks4", `(?i)proxy type`)
			expectRefused("set_amap_location Chaoyang 11010", `INVALID_ARG`)
			for _, name := range []string{`""`, "..", "a..b", "a/b", `a\\b`} {
				expectRefused("skill_show "+name, `(?i)invalid`)
			}
			for _, line := range []string{"skill_show none", "trace_show none", "approval_confirm none", "approval_deny none", "tool_exec none"} {
				expectRefused(line, ``)
			}
			expectShown(t, before, "after commands that were refused")
			Expect(run(t, "memory_read")).To(ContainSubstring("\nKept.\n"))
		}))

	It("gives back the memory and the files that each command took", ID("commands-leak-nothing"), Needs(rig.NeedFixtures),
		CrashFailure("A console command leaks memory or open files, so the board goes down in time."),
		Trials(func(t *step.Trial) {
			id := t.Ask("What is the date?", llm.Use("get_current_time", ""), llm.Say("Today.")).Chat.ID
			lines := []string{
				"config_show", "config_reset", "memory_write note", "memory_read", "session_list", "session_clear none",
				"cache_clear", "skill_list", "cache_stats", "cache_dump", "skill_show bench-greeting", "skill_search ferns",
				"trace_show " + id + " 2", "trace_index", "task_tree " + id + " 3", "stateboard_show", "approval_list",
				"proactive_status", "wifi_status", "heap_info", "tool_exec list_dir " + wire.TextArg(`{"prefix":"/spiffs/s"}`),
			}
			typeAll := func() {
				for _, line := range lines {
					_, failed := typeLine(t, line)
					Expect(failed).To(BeFalse(), "%s must succeed", line)
				}
			}
			typeAll()
			defer t.ExpectNoLeak(wire.Coordinator)()
			for range 4 {
				typeAll()
			}
		}))

	It("passes on a message's words, a query, a tool's arguments and the heap's figures as they are", ID("words-passed-on"),
		FunctionFailure("A console command alters what it passes on."),
		Trials(func(t *step.Trial) {
			c := t.Chat(step.SystemChannel)
			c.ID += strings.Repeat("0", 85) // the longest that a message holds
			c.Say = func(prompt string) time.Duration {
				return t.Console(wire.Coordinator, "inject_msg", append([]string{c.Channel, c.ID}, strings.Fields(prompt)...)...).From
			}
			for _, prompt := range []string{"One", "Two words", "A b c d e f."} {
				Expect(c.Ask(prompt, llm.Say("Yes.")).Requests).To(HaveExactElements(WithTransform(llm.Request.Prompt, Equal(prompt))))
			}

			By("injecting the fixed request for a search")
			c.ID, c.Say = "debug", func(string) time.Duration { return t.Console(wire.Coordinator, "inject_search_zh").From }
			Expect(c.Ask("ESP-IDF", llm.Say("Found."))).To(step.Answer("Found."))

			By("searching the web")
			expectSearches(t)

			By("running a tool with no arguments")
			t.Scratch("listed")
			Expect(t.Tool(wire.Coordinator, "list_dir", "")).To(step.Return(step.ScratchFile))

			By("reading the heap")
			figures := run(t, "heap_info")
			free := func(kind string) float64 { return step.Number(kind+` free: +(\d+)`, figures) }
			Expect(free("Internal")).To(BeNumerically("<", 512<<10), "the chip's own RAM")
			Expect(free("Total")).To(BeNumerically("~", free("Internal")+free("PSRAM"), 16<<10), "the total")
		}))
})
