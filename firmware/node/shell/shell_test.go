package shell_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"meshbench/firmware/node/shell"
)

// converse types input at a new shell, and returns what it printed after its greeting.
func converse(t *testing.T, probe time.Duration, input string) string {
	in := make(chan byte, len(input))
	for _, b := range []byte(input) {
		in <- b
	}
	close(in)
	var out strings.Builder
	repl := shell.Open(t.Context(), in, &out, probe)
	out.Reset()
	err := repl.Serve(t.Context(), []shell.Command{{
		Name: "say", Hint: "<text>", Help: "Repeat the arguments",
		Run: func(_ context.Context, out io.Writer, args []string) bool {
			fmt.Fprintf(out, "%q\n", args)
			return true
		},
	}})
	gomega.NewWithT(t).Expect(err).To(gomega.MatchError(io.EOF))
	return out.String()
}

func TestPlainTerminal(t *testing.T) {
	long := strings.Repeat("a", 251)
	for input, want := range map[string]string{
		"say x\\ y \"z w\"\n": "say x\\ y \"z w\"\n[\"x y\" \"z w\"]\n",
		"say x\r\n":           "say x\n[\"x\"]\nESPAgent>  \n",
		"say xy\x7f\t\n":      "say xy\b \x7f\n[\"x\"]\n",
		"say 中x\n":            "say 中x\n[\"x\"]\n",
		"Say\n":               "Say\nUnrecognized command\n",
		"say\n":               "say\nUsage: say <text>\nCommand returned non-zero error code: 0x1 (ERROR)\n",
		"help say\n":          "help say\nsay <text>\n  Repeat the arguments\n\n",
		"say " + long + "\n":  "say " + long + "\n[\"" + long + "\"]\n",
		// Byte 256 is lost, and the rest is a command of its own.
		"say " + long + "bsay c\n": "say " + long + "b\n[\"" + long + "\"]\nESPAgent>  say c\n[\"c\"]\n",
	} {
		gomega.NewWithT(t).Expect(converse(t, 0, input)).To(gomega.Equal("ESPAgent>  " + want + "ESPAgent>  "))
	}
}

func TestTerminalThatAnswersTheProbe(t *testing.T) {
	g := gomega.NewWithT(t)
	out := converse(t, time.Minute, "\x1b[0n\x1b[5;1R\x1b[5;80Rsay x\n")
	g.Expect(out).To(gomega.HavePrefix("\x1b[6n\x00\x1b[999C\x00\x1b[6n\x00\x1b[79DESPAgent>  "))
	g.Expect(out).To(gomega.HaveSuffix("\r\x1b[0KESPAgent>  say x\r\x1b[16C\n[\"x\"]\n\x1b[6n\x00"))

	// With no cursor report, input is swallowed up to an R.
	g.Expect(converse(t, time.Minute, "\x1b[0nsay x\n")).To(gomega.Equal("\x1b[6n\x00"))
	g.Expect(converse(t, time.Minute, "\x1b[0nsay x\nRsay y\n")).To(gomega.ContainSubstring(`["y"]`))
}
