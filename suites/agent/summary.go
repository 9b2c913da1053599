package agent

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// summaryLines are those of skill_list, without their ends.
func summaryLines(t *step.Trial) []string {
	return regexp.MustCompile(`(?m)^- .*`).FindAllString(console(t, "skill_list"), -1)
}

func listedAs(name, title, description string) string {
	return fmt.Sprintf("- **%s**: %s (read with: read_file %s%s)", title, description, skillsFolder, name)
}

var _ = Describe("The summary of the skills", Needs(rig.NeedConsole, rig.NeedSimulation), func() {
	BeforeEach(EachTrial(makeRoom))

	It("sums up, shows and searches skills of every shape, and no file that is none", ID("skill-shapes"),
		FunctionFailure("A skill is summed up, shown or found wrongly."),
		Trials(func(t *step.Trial) {
			Expect(console(t, "skill_list")).To(ContainSubstring("No skills"))
			title, words := strings.Repeat("T", 63), strings.Repeat("w", 200)
			long := "# " + title + "cut\n" + words + "\n" + words + "\n\nA Needle.\nA needle."
			var want []string
			for _, s := range []struct{ name, content, title, description string }{
				{"a.md", "# One  \r\nFirst\nsecond\n\nthird", "One", "First second"},
				{"needles.md", "No mark\n#1 rule\n## Steps\nfourth", "No mark", "#1 rule"},
				{"bare.md", "# Bare", "Bare", ""},
				{"long.md", long, title, words + " " + words[:54]},
			} {
				t.Flash(skillsFolder+s.name, s.content)
				want = append(want, listedAs(s.name, s.title, s.description))
			}
			t.Flash(skillsFolder+"empty.md", "")
			for _, path := range []string{skillsFolder + "b.txt", skillsFolder + "b.md.old", skillsFolder + ".md", "/spiffs/skills.md", memoryFolder + "skills/b.md"} {
				t.Flash(path, "# Needle\nneedle")
			}
			Expect(summaryLines(t)).To(ConsistOf(want))

			Expect(console(t, "skill_show", "long")).To(ContainSubstring("\n" + long + "\n"))
			found := func(word string) []string {
				return regexp.MustCompile(`(?m)^- .*|matches: \d+`).FindAllString(console(t, "skill_search", word), -1)
			}
			Expect(found("nEEDLE")).To(ConsistOf(ContainSubstring("/needles.md (matched in filename"), ContainSubstring("/long.md (matched at line 5"), "matches: 2"))
			Expect(found("third")).To(ConsistOf(ContainSubstring("/a.md (matched at line 5"), "matches: 1"))
			Expect(found("bare")).To(HaveLen(2))
			Expect(found("thirds")).To(BeEmpty())
		}))

	It("counts the cache's bytes, hits and seconds, and drops the summary when a skill is written", ID("cache-figures"),
		FunctionFailure("The cache serves a stale summary, or its figures are wrong."),
		Trials(func(t *step.Trial) {
			writeSkill := func(title string) (size int) {
				args := step.Path(skillsFolder+"a.md").With("content", "# "+title+"\nDoes.").Confirmed()
				Expect(tool(t, "write_file", args)).To(step.Return(`wrote`))
				Expect(console(t, "cache_stats")).To(MatchRegexp(`entries: +0/.*\s+Cache bytes: +0/`))
				for range 3 {
					Expect(summaryLines(t)).To(HaveExactElements(listedAs("a.md", title, "Does.")))
				}
				return len(listedAs("a.md", title, "Does.")) + 1
			}
			writeSkill("A rather long title")
			check := t.ExpectNoLeak(wire.Coordinator)
			for range 4 {
				writeSkill("A rather long title")
			}
			size := writeSkill("Short")
			check()
			Expect(console(t, "cache_stats")).To(MatchRegexp(
				`(?s)entries: +1/.*bytes: +%d/.*hits: +12\n.*misses: +6\n.*rate: +66\.6\d%% \(18 .*evictions: +0\n.*expired: +0\n.*truncated: +0`, size))

			By("letting the entry age, and using it again")
			t.Pause(3 * time.Second)
			Expect(console(t, "cache_dump")).To(MatchRegexp(`bytes=%d ttl_s=8639[56] hits=2 last_access_age_s=[34]\b`, size))
			summaryLines(t)
			Expect(console(t, "cache_dump")).To(MatchRegexp(`ttl_s=8639[56] hits=3 last_access_age_s=0\b`))
			console(t, "cache_clear")
			Expect(console(t, "cache_stats")).To(MatchRegexp(`(?s)entries: +0/.*bytes: +0/.*rate: +0\.00% \(0 `))
		}))

	It("lists what fits of more skills than the summary holds", ID("skills-overflow"), Hardening,
		CrashFailure("Too many skills overrun the summary's buffer."),
		Trials(func(t *step.Trial) {
			for i := range 70 {
				t.Flash(fmt.Sprintf("%s%02d.md", skillsFolder, i), "# Titles\nDoes.")
			}
			Expect(summaryLines(t)).To(ContainElement(listedAs("30.md", "Titles", "Does.")))
		}))
})
