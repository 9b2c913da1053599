package chip_test

import (
	"io"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/board/wiring"
	"meshbench/firmware/chip"
	"meshbench/firmware/wire"
)

func TestRunEndsWithItsConsoleOrSaysWhyNot(t *testing.T) {
	g := NewWithT(t)
	const missing = "/no/such/program"
	g.Expect(wiring.Run(t.Context(), wire.NodeEnv{Program: missing}, strings.NewReader(""), io.Discard, chip.Run)).To(Succeed())

	console, keyboard := io.Pipe()
	defer keyboard.Close()
	for complaint, env := range map[string]wire.NodeEnv{
		missing:            {Program: missing},
		"http://host:port": {Program: missing, LLMURL: "https://127.0.0.1:1"},
	} {
		g.Expect(wiring.Run(t.Context(), env, console, io.Discard, chip.Run)).To(MatchError(ContainSubstring(complaint)))
	}
}
