package toolcall

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

func edit(path, old, replacement string) step.Args {
	return step.Path(path).With("old_string", old).With("new_string", replacement)
}

func list(t *step.Trial, prefix string) string {
	return t.Tool(wire.Coordinator, "list_dir", step.Args("").With("prefix", prefix)).Text
}

var _ = Describe("The file tools", Needs(rig.NeedConsole), FunctionFailure("A file tool does not store or return what it should."), func() {
	It("reads back what was written, with its spaces, quotes, lines and Chinese",
		ID("file-round-trip"), Timed, Minor, Trials(func(t *step.Trial) {
			text := t.NewID() + ` a "b" \c` + "\n温度"
			t.Scratch(text)
			reply := t.ReadFile(step.ScratchFile)
			Expect(reply.Text).To(Equal(text))
			t.Measure(reply)
		}))

	It("edits the first match only, and nothing if there is none", ID("file-edit"), Trials(func(t *step.Trial) {
		t.Scratch("one two one")
		Expect(t.Tool(wire.Coordinator, "edit_file", edit(step.ScratchFile, "six", "ten"))).
			To(step.FailWith(notFound, "old_string not found"))
		Expect(t.Tool(wire.Coordinator, "edit_file", edit(step.ScratchFile, "one", "three"))).
			To(step.Return(`replaced 3 bytes with 5`))
		Expect(t.ReadFile(step.ScratchFile).Text).To(Equal("three two one"))
	}))

	It("lists just the files under a prefix", ID("file-listing"), Trials(func(t *step.Trial) {
		t.Scratch("listed")
		Expect(list(t, "/spiffs/meshbench.")).To(Equal(step.ScratchFile))
		Expect(list(t, "/spiffs/"+t.NewID())).To(Equal("(no files found)"))
	}))

	It("keeps the file tools inside /spiffs", ID("file-escape"),
		SafetyFailure("A file tool can reach outside /spiffs."),
		Trials(func(t *step.Trial) {
			const outside = "path must start with /spiffs/ and must not contain '..'"
			t.Scratch("inside")
			Expect(t.ReadFile("/spiffs/skills/../meshbench.txt")).To(step.FailWith(invalidArg, outside))
			Expect(t.ReadFile("meshbench.txt")).To(step.FailWith(invalidArg, outside))
			Expect(t.ReadFile(step.ScratchFile)).To(step.Return(`^inside$`))
		}))
})
