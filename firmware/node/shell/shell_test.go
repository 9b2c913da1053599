package shell_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"pgregory.net/rapid"

	"meshbench/firmware/node/shell"
	"meshbench/firmware/wire"
)

// converse types input at a new shell, and returns what it printed after its greeting.
func converse(t *testing.T, probe time.Duration, input string) string {
	return serve(t, probe, input, func(out io.Writer, args []string) { fmt.Fprintf(out, "%q\n", args) })
}

// heard types input at a new shell, and returns the arguments of each "say" that ran.
func heard(t testingT, probe time.Duration, input string) (calls [][]string) {
	serve(t, probe, input, func(_ io.Writer, args []string) { calls = append(calls, args) })
	return calls
}

// testingT is what tests and property tests share.
type testingT interface {
	types.GomegaTestingT
	Context() context.Context
}

func serve(t testingT, probe time.Duration, input string, say func(io.Writer, []string)) string {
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
			say(out, args)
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
		"\x7fsay x\n":         "say x\n[\"x\"]\n",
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

// jsonValue draws the text of any JSON value, with white space between its parts.
func jsonValue(t *rapid.T, depth int) string {
	text := func() string {
		quoted, _ := json.Marshal(rapid.OneOf(rapid.StringN(0, 8, -1), rapid.StringMatching(`[a "\\']{0,8}`)).Draw(t, "text"))
		return string(quoted)
	}
	list := func(item func() string) string {
		items := make([]string, rapid.IntRange(0, depth).Draw(t, "items"))
		for i := range items {
			items[i] = item()
		}
		return strings.Join(items, " ,\n")
	}
	switch rapid.SampledFrom([]string{"object", "array", "string", "scalar"}).Draw(t, "kind") {
	case "object":
		return "{ " + list(func() string { return text() + ": " + jsonValue(t, depth-1) }) + "}"
	case "array":
		return "[\t" + list(func() string { return jsonValue(t, depth-1) }) + "]"
	case "string":
		return text()
	}
	return rapid.StringMatching(`null|true|false|-?[1-9]\d{0,20}(\.\d\d)?([eE][+-]?\d)?`).Draw(t, "scalar")
}

func TestAnyJSONArrivesWholeOrIsRefusedForItsLength(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, value := gomega.NewWithT(t), jsonValue(t, 4)
		arg, err := wire.JSONArg(value)
		g.Expect(err).To(gomega.Succeed())
		line := "say " + arg
		if err := wire.CheckLine(line); len(line) > 255 {
			g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring("the limit is 255")))
		} else {
			g.Expect(err).To(gomega.Succeed())
			g.Expect(heard(t, 0, line+"\n")).To(gomega.HaveExactElements(gomega.HaveExactElements(gomega.MatchJSON(value))))
		}
	})
}

// Whatever is typed, in either mode, a command gets only what fits a line of
// printable ASCII, and gets all of a line that the harness would send.
func FuzzTyping(f *testing.F) {
	for _, seed := range []string{`a "b c" d\ e`, "x\x7f\x08\t\x1b[A\r\nsay y", "中" + strings.Repeat("say ", 80)} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, typed string, smart bool) {
		g, line := gomega.NewWithT(t), "say first "+typed
		input, probe := line+"\n", time.Duration(0)
		if smart {
			input, probe = "\x1b[0n\x1b[5;1R\x1b[5;80R"+input, time.Minute
		}
		calls := heard(t, probe, input)
		for _, args := range calls {
			g.Expect(strings.Join(args, "")).To(gomega.MatchRegexp(`^[ -~]{0,251}$`))
		}
		if wire.CheckLine(line) == nil {
			g.Expect(calls).To(gomega.HaveExactElements(gomega.Equal(wire.SplitArgs(line)[1:])))
		}
	})
}
