package agent

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

const (
	soulFile     = "/spiffs/config/SOUL.md"
	userFile     = "/spiffs/config/USER.md"
	memoryFolder = "/spiffs/memory/"
	memoryFile   = memoryFolder + "MEMORY.md"
	skillsFolder = "/spiffs/skills/"
	deviceFolder = "/spiffs/devices/"
	// ownText is what SOUL.md holds once there is room, and so where a board's own files begin.
	ownText = "Be brief, and kind to ferns."
)

// makeRoom empties what a project may have filled the prompt with.
func makeRoom(t *step.Trial) {
	for _, prefix := range []string{userFile, memoryFolder, skillsFolder, deviceFolder} {
		t.Erase(prefix)
	}
	t.Flash(soulFile, ownText)
	console(t, "cache_clear")
}

// ownPrompt is the part of the system prompt that follows the fixed text and SOUL.md.
func ownPrompt(t *step.Trial) string {
	_, rest, found := strings.Cut(systemPrompt(t), ownText)
	Expect(found).To(BeTrue(), "the model was not told what SOUL.md holds")
	return strings.TrimSpace(rest)
}

// noteFile names the note of some days ago, by the board's own calendar.
func noteFile(t *step.Trial, folder string, daysAgo int) string {
	date, _, _ := strings.Cut(tool(t, "get_current_time", "").Text, " ")
	today, err := time.Parse(time.DateOnly, date)
	Expect(err).NotTo(HaveOccurred())
	return folder + today.AddDate(0, 0, -daysAgo).Format(time.DateOnly) + ".md"
}

var _ = Describe("The system prompt, where there is room in it", Needs(rig.NeedLLM, rig.NeedSimulation), func() {
	BeforeEach(EachTrial(makeRoom))

	It("tells the model who the board and the user are, what it remembers, and which devices and skills it has", ID("prompt-parts"),
		FunctionFailure("Something that the board stores does not reach the model, or reaches it stale."),
		Trials(func(t *step.Trial) {
			Expect(console(t, "memory_read")).To(ContainSubstring("empty"))
			whole := systemPrompt(t)
			for _, fact := range []string{wire.Coordinator.NodeID(), string(wire.Coordinator), wire.Coordinator.Capabilities(), memoryFile, skillsFolder} {
				Expect(strings.Contains(whole, fact)).To(BeTrue(), "the model was not told of %s", fact)
			}

			t.Flash(userFile, "Ada, 100% a gardener.")
			console(t, "memory_write", "An older and longer memory.")
			console(t, "memory_write", "The pump is 50%s full.")
			for daysAgo := -1; daysAgo <= 3; daysAgo++ {
				t.Flash(noteFile(t, memoryFolder, daysAgo), fmt.Sprintf("Note %d.", daysAgo))
			}
			for _, name := range []string{"pump.json", "pump.json.sha256", "fan.json", "fan.json.old", "readme.txt"} {
				t.Flash(deviceFolder+name, "{}")
			}
			tool(t, "write_file", step.Path(skillsFolder+"prune.md").With("content", "# Prune\nCuts roses.\n\nUse shears.").Confirmed())

			prompt := ownPrompt(t)
			Expect(prompt).To(And(
				MatchRegexp(`(?i)user.*\s+Ada, 100% a gardener\.`), MatchRegexp(`(?i)memory.*\s+The pump is 50%s full\.\n`),
				MatchRegexp(`(?i)notes.*\s+Note 0\.\W+Note 1\.\W+Note 2\.\n`), ContainSubstring("Cuts roses. (read with: read_file "+skillsFolder+"prune.md)"),
			))
			Expect(prompt).NotTo(MatchRegexp(`older|Note 3|Note -1|shears`))
			catalog := event.Payload(regexp.MustCompile(`\{"schema":"espagent.dynamic_extension.*`).FindString(prompt))
			Expect(catalog.Valid()).To(BeTrue(), "the catalog of devices must be whole JSON")
			Expect(catalog).To(step.Have(step.Fields{"devices.#.device": `["pump","fan"]`, "devices.#.file": `["pump.json","fan.json"]`}))

			By("taking yesterday's note away, and making the memory long")
			check := t.ExpectNoLeak(wire.Coordinator)
			long := strings.Repeat("Water them. ", 340) + "This is the end"
			t.Erase(noteFile(t, memoryFolder, 1))
			t.Flash(memoryFile, long)
			Expect(strings.Contains(console(t, "memory_read"), long)).To(BeTrue(), "memory_read must show 4095 bytes")
			Expect(strings.Contains(ownPrompt(t), long)).To(BeTrue(), "the model must be told 4095 bytes of MEMORY.md")
			t.Erase(memoryFile)
			Expect(ownPrompt(t)).To(And(MatchRegexp(`Note 0\.\W+Note 2\.`), Not(ContainSubstring("Water"))))

			By("making the notes too long")
			for daysAgo := range 3 {
				t.Flash(noteFile(t, memoryFolder, daysAgo), strings.Repeat(fmt.Sprint(daysAgo), 2500))
			}
			Expect(regexp.MustCompile(`0{1000}0{1000}0{500}\W+1{1000}`).MatchString(ownPrompt(t))).To(BeTrue(), "the latest notes must be kept")
			check()
		}))

	It("fills the prompt to 24 KiB, and cuts it between characters", ID("prompt-cut"),
		FunctionFailure("A full prompt is cut too soon, or inside a character, which a provider refuses."),
		Trials(func(t *step.Trial) {
			const size = 24 << 10
			expectWhole := func(what string) {
				prompt := systemPrompt(t)
				Expect(utf8.ValidString(prompt)).To(BeTrue(), "a character of %s was cut", what)
				Expect(len(prompt)).To(BeNumerically(">=", size-utf8.UTFMax), "the prompt's length, with %s", what)
			}
			// One of two texts that are a byte apart has a character across the limit.
			for _, shift := range []string{"", "x"} {
				t.Flash(soulFile, shift+"é温"+strings.Repeat("🌿", 3000))
				expectWhole("a long SOUL.md")
				t.Flash(soulFile, shift+strings.Repeat("x", 3000))
				t.Flash(memoryFile, strings.Repeat("温", 1300))
				expectWhole("a long MEMORY.md")
			}
		}))

	It("reads a daily note from where the prompt tells the model to write it", ID("daily-note"), Hardening,
		FunctionFailure("The daily notes that the model is told to write never come back to it."),
		Trials(func(t *step.Trial) {
			told := regexp.MustCompile(`(/spiffs/\S*)<YYYY-MM-DD>\.md`).FindStringSubmatch(systemPrompt(t))
			if told == nil {
				t.Skip("firmware whose prompt asks for daily notes")
			}
			Expect(tool(t, "write_file", step.Path(noteFile(t, told[1], 0)).With("content", "The fern was watered."))).To(step.Return(`wrote`))
			Expect(ownPrompt(t)).To(ContainSubstring("The fern was watered."), "the note was not read")
		}))
})
