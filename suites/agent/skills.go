package agent

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

const (
	greetingFile = "/spiffs/skills/bench-greeting.md"
	wateringFile = "/spiffs/skills/bench-watering.md"
	greetingLine = "- **Bench greeting**: Greets whoever opens the lab, in one short sentence."
	greetingBody = "greet them with the day of the week"
)

// lookups are the cache's counters.
type lookups struct{ Hits, Misses int }

func cacheLookups(t *step.Trial) lookups {
	stats := console(t, "cache_stats")
	return lookups{int(step.Number(`Cache hits: +(\d+)`, stats)), int(step.Number(`Cache misses: +(\d+)`, stats))}
}

func renameSkill(t *step.Trial, from, to string) step.Reply {
	return tool(t, "edit_file", step.Path(greetingFile).With("old_string", from).With("new_string", to).Confirmed())
}

// requireRoom skips the spec if the user's own skills have crowded the bench's out of the summary.
func requireRoom(t *step.Trial, summary string) {
	const size, longestLine = 2048, 400
	if len(summary) > size-longestLine && (!strings.Contains(summary, greetingFile) || !strings.Contains(summary, wateringFile)) {
		t.Skip("room for the bench's skills in the board's 2 KiB summary")
	}
}

var _ = Describe("The agent's skills", Needs(rig.NeedConsole, rig.NeedFixtures), FunctionFailure("A skill is not listed, found or cached as it should be."), func() {
	Context("when they are listed or read", func() {
		It("sums up each skill in flash by its title and opening lines",
			ID("skill-list"), Timed, Minor, Trials(func(t *step.Trial) {
				console(t, "cache_clear")
				reply := t.Console(wire.Coordinator, "skill_list")
				requireRoom(t, reply.Text)
				Expect(reply.Text).To(ContainSubstring(greetingLine))
				Expect(reply.Text).To(MatchRegexp(`- \*\*浇水提醒\*\*: 根据空气湿度判断盆栽是否需要浇水。 +\(read with: read_file /spiffs/skills/bench-watering.md\)`))
				t.Measure(reply)
			}))

		It("prints a skill by its name, and no file outside the skills", ID("skill-show"),
			HardeningFailure("Showing a skill fails, or can print a file outside the skills."),
			Trials(func(t *step.Trial) {
				Expect(console(t, "skill_show", "bench-greeting")).To(ContainSubstring(greetingBody))
				Expect(console(t, "skill_show", "bench-greeting.md")).To(ContainSubstring(greetingBody))
				Expect(console(t, "skill_show", "bench-nothing")).To(ContainSubstring("Skill not found: /spiffs/skills/bench-nothing.md"))
				Expect(console(t, "skill_show", "../skills/bench-greeting")).To(ContainSubstring("Invalid skill name."))
			}))

		It("finds a skill by a word in its text or its name", ID("skill-search"), Trials(func(t *step.Trial) {
			Expect(console(t, "skill_search", "ferns")).To(ContainSubstring("bench-watering.md (matched at line 4)\nTotal matches: 1"))
			Expect(console(t, "skill_search", "bench-greet")).To(ContainSubstring(greetingFile + " (matched in filename)"))
			Expect(console(t, "skill_search", t.NewID())).To(ContainSubstring("No skills matched"))
		}))

		It("shows the model a skill's summary, and its text only when asked",
			ID("skill-on-demand"), Needs(rig.NeedLLM, rig.NeedToolRounds), Hardening,
			FunctionFailure("The model is not shown a skill's summary first, and its text on request."),
			Trials(func(t *step.Trial) {
				requireRoom(t, console(t, "skill_list"))
				turn := t.Ask("Good morning.", llm.Use("read_file", step.Path(greetingFile)), llm.Say("Happy Monday."))
				Expect(turn.ToolResults()).To(HaveExactElements(ContainSubstring(greetingBody)))
				Expect(turn.Requests[0].System()).NotTo(ContainSubstring(greetingBody))
				Expect(turn.Requests[0].System()).To(ContainSubstring(greetingLine), "the model was not told")
			}))
	})

	Context("when their summary is cached", func() {
		It("builds the skills' summary once, and serves it from the cache until that is cleared",
			ID("cache-hits"), Trials(func(t *step.Trial) {
				By("listing the skills twice, from an empty cache")
				console(t, "cache_clear")
				built := console(t, "skill_list")
				Expect(console(t, "skill_list")).To(Equal(built))
				Expect(cacheLookups(t)).To(Equal(lookups{Hits: 1, Misses: 1}))
				Expect(console(t, "cache_dump")).To(MatchRegexp(`key=prompt:skills_summary bytes=\d+ ttl_s=86\d\d\d hits=1 `))

				By("clearing the cache")
				console(t, "cache_clear")
				Expect(cacheLookups(t)).To(BeZero())
				Expect(console(t, "cache_dump")).To(ContainSubstring("(cache empty)"))
			}))

		It("looks the summary up once a turn, and caches no answer",
			ID("cache-in-turns"), Needs(rig.NeedLLM), Trials(func(t *step.Trial) {
				console(t, "cache_clear")
				Expect(t.Ask("Pick a number.", llm.Say("One."))).To(step.Answer("One."))
				Expect(t.Ask("Pick a number.", llm.Say("Two."))).To(step.Answer("Two."))
				requireFullTurns(t)
				Expect(cacheLookups(t)).To(Equal(lookups{Hits: 1, Misses: 1}))
			}))

		It("drops the summary when a skill changes, but not when another file does",
			ID("cache-invalidation"), Trials(func(t *step.Trial) {
				requireRoom(t, console(t, "skill_list"))

				By("writing a file that is no skill")
				t.Scratch("not a skill")
				Expect(console(t, "cache_dump")).To(ContainSubstring("key=prompt:skills_summary"))

				By("changing a skill's title")
				title := t.NewID()
				t.Cleanup(func() { renameSkill(t, title, "Bench greeting") })
				Expect(renameSkill(t, "Bench greeting", title)).To(step.Return(`edited`))
				Expect(console(t, "skill_list")).To(ContainSubstring("- **" + title + "**"))
			}))
	})
})
