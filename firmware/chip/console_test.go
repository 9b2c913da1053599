package chip_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

const prompt = "test> "

func TestConsoleRunsCommands(t *testing.T) {
	const refused = "Command returned non-zero error code: 0x102 (ESP_ERR_INVALID_ARG)\n"
	firmware{file: "console.c", sanitized: true}.run(t, func(b *bench) {
		b.Expect(b.await(prompt)).To(And(ContainSubstring("history features are disabled"), Not(ContainSubstring("FAILED"))))
		for _, c := range []struct{ line, prints string }{
			{"", ""},
			{"absent", "Unrecognized command\n"},
			{`count a\ b "" "c 中d"`, "4, the last [c d]\n"},
			{"count" + strings.Repeat(" a", 30) + " b", "31, the last [a]\n"},
			{"count " + strings.Repeat("a", 249), "2, the last [" + strings.Repeat("a", 249) + "]\n"},
			{"proxy h 010", "h:10 kind= quiet=0\n"},
			{"proxy h --quiet 0x2kb socks", "h:2048 kind=socks quiet=1\n"},
			{"proxy -q -- -h -1", "-h:-1 kind= quiet=1\n"},
			{"proxy", "proxy: missing option <host>\nproxy: missing option <port>\n" + refused},
			{"proxy h p", "proxy: missing option <port>\n" + refused},
			{"proxy h 1 k x y", "proxy: excess option x\nproxy: unexpected argument \"y\"\n" + refused},
			{"proxy -abc", "proxy: invalid option \"-a\"\nproxy: too many errors to display\n" + refused},
			{"proxy --loud", "proxy: invalid option \"--loud\"\n" + refused},
			{"help proxy", "proxy  <host> <port> [<kind>] [-q]\n  Set it\n        <host>  Its name\n   -q, --quiet  Say less\n\n"},
			{"help -v 0", "help  [<string>] [-v <0|1>]\n\nproxy  <host> <port> [<kind>] [-q]\n\n"},
			{"help -v x", "help: invalid argument \"x\" to option -v|--verbose=<0|1>\nCommand returned non-zero error code: 0x1 (ERROR)\n"},
		} {
			fmt.Fprintln(b, c.line)
			b.Expect(b.await(prompt)).To(Equal(c.line + "\n" + c.prints + prompt))
		}
		b.Expect(b.defects).To(BeEmpty())
	})
}

func TestConsoleEditsForATerminalThatAnswersItsProbe(t *testing.T) {
	firmware{file: "console.c"}.run(t, func(b *bench) {
		b.await("\x1b[5n")
		fmt.Fprint(b, "noise\x1b[0n")
		b.Expect(b.await("\x1b[6n")).NotTo(ContainSubstring("disabled"))
		fmt.Fprint(b, "\x1b[5;1R\x1b[5;80R")
		b.await(prompt)
		for _, keys := range []string{"cou", "\t", " x\n"} {
			time.Sleep(time.Second)
			fmt.Fprint(b, keys)
		}
		b.await("2, the last [x]\n")
	})
}
