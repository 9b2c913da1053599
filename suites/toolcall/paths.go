package toolcall

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// editLimit is the size of the largest file that edit_file takes.
const editLimit = 32 << 10

func write(path, content string) step.Args { return step.Path(path).With("content", content) }

// anyFileCall suits all of read_file, write_file and edit_file.
func anyFileCall(path string) step.Args { return edit(path, "old", "new").With("content", "new") }

// expectFile says where a file first differs, as it may be too long to show.
func expectFile(t *step.Trial, path, want string) {
	got, at := t.Flashed(path), 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	if got != want {
		t.Failf("Expected %s to go on with %.40q at byte %d, but got %.40q", path, want[at:], at, got[at:])
	}
}

var _ = Describe("Each of the file tools", Needs(rig.NeedConsole, rig.NeedSimulation), func() {
	It("holds every file tool to the same rules for paths, and leaves a refused file as it was", ID("file-paths"),
		SafetyFailure("One file tool reaches a path that its siblings are kept from."),
		Trials(func(t *step.Trial) {
			call := func(tool string, args step.Args) step.Reply { return t.Tool(wire.Coordinator, tool, args) }
			refuseAll := func() {
				for _, tool := range []string{"read_file", "write_file", "edit_file"} {
					for _, path := range []string{"", "/spiffs", "/spiffsx/a", "/spiff/a", "spiffs/a", "/a/spiffs/a", "/spiffs/../a", "/spiffs/a/.."} {
						Expect(call(tool, anyFileCall(path).Confirmed())).To(step.FailWith(invalidArg, "path must"), "%s of %q", tool, path)
					}
					Expect(call(tool, anyFileCall("").Without("path"))).To(step.FailWith(invalidArg, "path must"), "%s of no path", tool)
				}
			}
			refuseAll()
			defer t.ExpectNoLeak(wire.Coordinator)()
			refuseAll()

			for _, tool := range []string{"write_file", "edit_file"} {
				for _, path := range []string{"/spiffs/config/SOUL.md", "/spiffs/a/config/b", "/spiffs/a/secrets/b", "/spiffs/skills/espagent_secrets.md"} {
					t.Flash(path, "old")
					Expect(call(tool, anyFileCall(path).Confirmed())).To(step.FailWith(denied, "config or secrets"), "%s of %s", tool, path)
					expectFile(t, path, "old")
				}

				const skill = "/spiffs/skills/bench.md"
				t.Flash(skill, "old")
				for _, args := range []step.Args{anyFileCall(skill), anyFileCall(skill).WithJSON("confirmed", "false")} {
					Expect(call(tool, args)).To(step.FailWith(denied, "confirmed=true"), "%s of a skill", tool)
				}
				Expect(t.ReadFile(skill)).To(step.Return(`^old$`))
				Expect(call(tool, anyFileCall(skill).Confirmed())).To(step.Return(``), "%s of a skill", tool)
				expectFile(t, skill, "new")

				for _, path := range []string{"/spiffs/configure.md", "/spiffs/skills.md", "/spiffs/a.b.c"} {
					t.Flash(path, "old")
					Expect(call(tool, anyFileCall(path))).To(step.Return(``), "%s of %s", tool, path)
					expectFile(t, path, "new")
				}
			}
		}))

	It("writes and edits a file exactly, at its ends and up to 32 KiB, and says why it cannot", ID("file-changes"), Needs(rig.NeedLLM),
		FunctionFailure("A file tool damages a file, or changes one that it says it did not."),
		Trials(func(t *step.Trial) {
			const path = step.ScratchFile
			call := func(tool string, args step.Args) step.Reply { return t.Tool(wire.Coordinator, tool, args) }
			changeAll := func() {
				for _, content := range []string{"a longer text", "short", ""} {
					Expect(call("write_file", write(path, content))).To(step.Return(fmt.Sprintf(`wrote %d bytes`, len(content))))
					expectFile(t, path, content)
				}
				Expect(call("edit_file", edit(path, "a", "b"))).To(step.FailWith("ESP_ERR_INVALID_SIZE", "empty"))

				for _, text := range []string{"x", "one two three", step.Numbered(editLimit)} {
					head, tail := text[:min(5, len(text))], text[max(0, len(text)-12):]
					for _, c := range [][2]string{{head, ""}, {head, "a good deal longer"}, {tail, "!"}, {tail, tail + "温度"}} {
						t.Flash(path, text)
						Expect(call("edit_file", edit(path, c[0], c[1]))).To(step.Return(`edited`))
						expectFile(t, path, strings.Replace(text, c[0], c[1], 1))
					}
				}

				tooLong := step.Numbered(editLimit + 1)
				t.Flash(path, tooLong)
				Expect(call("edit_file", edit(path, "0.", ""))).To(step.FailWith("ESP_ERR_INVALID_SIZE", "too large"))
				expectFile(t, path, tooLong)

				t.Flash(path, "old")
				Expect(call("write_file", step.Path(path))).To(step.FailWith(invalidArg, "content"))
				Expect(call("write_file", step.Path(path).WithInt("content", 7))).To(step.FailWith(invalidArg, "content"))
				Expect(call("edit_file", anyFileCall(path).Without("old_string"))).To(step.FailWith(invalidArg, "old_string"))
				Expect(call("edit_file", anyFileCall(path).Without("new_string"))).To(step.FailWith(invalidArg, "new_string"))
				Expect(call("edit_file", edit(path, "OLD", "new"))).To(step.FailWith(notFound, "old_string"))
				Expect(call("edit_file", anyFileCall(path+"x"))).To(step.FailWith(notFound, "file not found"))
				Expect(call("read_file", step.Path(path+"x"))).To(step.FailWith(notFound, "file not found"))
				Expect(call("write_file", write("/spiffs/"+strings.Repeat("n", 100), "new"))).To(step.FailWith("ESP_FAIL", "cannot open"))
				Expect(t.ReadFile(path)).To(step.Return(`^old$`))
			}
			changeAll()
			check := t.ExpectNoLeak(wire.Coordinator)
			changeAll()
			check()

			By("writing to a flash that is full")
			t.Flash("/spiffs/filler", strings.Repeat("x", 4<<20))
			Expect(t.Ask("Keep this.", llm.Use("write_file", write(path, step.Numbered(9000))), llm.Say("I cannot.")).Tools).
				To(HaveExactElements(step.Ran("write_file", `^Error`)))
			t.Erase("/spiffs/filler")
		}))

	It("writes, reads and lists more than a console line holds, as far as the caller has room", ID("file-long"),
		Needs(rig.NeedLLM, rig.NeedToolRounds),
		FunctionFailure("A long file or listing is cut too soon, damaged, or overruns its buffer."),
		Trials(func(t *step.Trial) {
			const path, consoleRoom, modelRoom = step.ScratchFile, 4<<10 - 1, 8<<10 - 1
			text := step.Numbered(9000)
			beStartOf := func(whole string, least int) OmegaMatcher {
				return step.Matcher(fmt.Sprintf("at least the first %d bytes of %.20q…", least, whole), func(part string) bool {
					return len(part) >= least && strings.HasPrefix(whole, part)
				})
			}
			turn := t.Ask("Keep this.", llm.Use("write_file", write(path, text)), llm.Use("read_file", step.Path(path)), llm.Say("Kept."))
			expectFile(t, path, text)
			Expect(turn.ToolResults()).To(HaveExactElements(ContainSubstring("9000 bytes"), beStartOf(text, modelRoom)))
			Expect(t.ReadFile(path).Text).To(beStartOf(text, consoleRoom))

			By("listing 120 files")
			var paths []string
			for i := range 120 {
				paths = append(paths, fmt.Sprintf("/spiffs/many/%040d", i))
				t.Flash(paths[i], "x")
			}
			Expect(list(t, "/spiffs/many/")).To(beStartOf(strings.Join(paths, "\n"), consoleRoom-len(paths[0])))
			Expect(strings.Fields(list(t, strings.TrimSuffix(paths[110], "0")))).To(ConsistOf(paths[110:]))
			Expect(list(t, "many/")).To(ContainSubstring("no files"), "a prefix counts only from the start")
		}))
})
