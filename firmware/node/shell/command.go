// Package shell is the serial console: the prompt and the commands.
package shell

import (
	"context"
	"fmt"
	"io"
	"strings"

	"meshbench/firmware/node/idf"
)

// Command is one console command.
type Command struct {
	Name string
	// Hint lists the arguments, as in "<chat_id> [max_events]". Those in angle
	// brackets are required, so Run may index them.
	Hint string
	Help string
	// Argtable marks a command that the firmware parses with argtable. It names
	// a missing or surplus argument; the others print a usage line.
	Argtable bool
	// Run gets the arguments after the name, and reports success. Its context
	// ends with the boot. A log line may land between two writes to out.
	Run func(ctx context.Context, out io.Writer, args []string) bool
}

// Status prints "<command> status: <ERR>", then each line, and reports success.
func Status(out io.Writer, command string, status idf.Err, lines ...string) bool {
	fmt.Fprintln(out, strings.Join(append([]string{command + " status: " + status.String()}, lines...), "\n"))
	return status == idf.OK
}

// Call checks the arguments against the hint, then runs the command.
func (c Command) Call(ctx context.Context, out io.Writer, args []string) bool {
	if problems := c.usageError(args); problems != "" {
		fmt.Fprint(out, problems)
		return false
	}
	return c.Run(ctx, out, args)
}

func (c Command) usageError(args []string) string {
	var problems strings.Builder
	slots := strings.Fields(c.Hint)
	for _, missing := range slots[min(len(args), len(slots)):] {
		switch {
		case !strings.HasPrefix(missing, "<"):
		case c.Argtable:
			fmt.Fprintf(&problems, "%s: missing option %s\n", c.Name, missing)
		default:
			return fmt.Sprintf("Usage: %s %s\n", c.Name, c.Hint)
		}
	}
	for i, arg := range args {
		switch {
		case !c.Argtable:
		case len(arg) > 1 && arg[0] == '-':
			fmt.Fprintf(&problems, "%s: invalid option \"%s\"\n", c.Name, arg[:2])
		case i == len(slots):
			fmt.Fprintf(&problems, "%s: excess option %s\n", c.Name, arg)
		case i > len(slots):
			fmt.Fprintf(&problems, "%s: unexpected argument \"%s\"\n", c.Name, arg)
		}
	}
	return problems.String()
}
