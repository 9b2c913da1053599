package step

import "meshbench/firmware/wire"

// ScratchFile is the one file that scenarios write to. A board cannot delete a
// file, so it is left empty.
const ScratchFile = "/spiffs/meshbench.txt"

// Path is the arguments that name a file.
func Path(path string) Args { return Args("").With("path", path) }

// ReadFile reads a file in the Coordinator's flash.
func (t *Trial) ReadFile(path string) Reply { return t.Tool(wire.Coordinator, "read_file", Path(path)) }

// Scratch fills ScratchFile until the trial ends.
func (t *Trial) Scratch(content string) {
	t.EmptyAfter(ScratchFile)
	if reply := t.writeFile(ScratchFile, content); reply.Status != statusOK {
		t.Failf("Expected %s to be written, but got %s", ScratchFile, reply.GomegaString())
	}
}

// EmptyAfter empties one of the Coordinator's files when the trial ends.
func (t *Trial) EmptyAfter(path string) { t.Cleanup(func() { t.writeFile(path, "") }) }

func (t *Trial) writeFile(path, content string) Reply {
	return t.Tool(wire.Coordinator, "write_file", Path(path).With("content", content))
}
