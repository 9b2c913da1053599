package shell

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"meshbench/firmware/wire"
)

// The REPL adds a space to the prompt that the firmware gives it.
const prompt = "ESPAgent>  "

// Shell is one boot's console.
type Shell struct {
	terminal terminal
	smart    bool
}

// Open asks the terminal what it is, for as long as probe, and greets it. A
// terminal that answers gets line editing until the next boot.
func Open(ctx context.Context, in <-chan byte, out io.Writer, probe time.Duration) *Shell {
	s := &Shell{terminal: terminal{in: in, out: out}}
	s.smart = probe > 0 && s.terminal.answersProbe(ctx, probe)
	fmt.Fprint(out, "\r\nType 'help' to get the list of commands.\r\n"+
		"Use UP/DOWN arrows to navigate through command history.\r\n"+
		"Press TAB when typing command name to auto-complete.\r\n")
	if !s.smart {
		fmt.Fprint(out, "\r\nYour terminal application does not support escape sequences.\n\n"+
			"Line editing and history features are disabled.\n\n"+
			"On Windows, try using Putty instead.\r\n")
	}
	return s
}

// Serve runs commands until ctx ends, or returns io.EOF when the input does.
func (s *Shell) Serve(ctx context.Context, commands []Command) error {
	commands = withHelp(commands)
	readLine := s.terminal.readPlain
	if s.smart {
		readLine = (&editor{terminal: &s.terminal, commands: commands}).readLine
	}
	for ctx.Err() == nil {
		line, err := readLine(ctx)
		if err != nil {
			return err
		}
		run(ctx, s.terminal.out, commands, wire.SplitArgs(printable(line)))
	}
	return context.Cause(ctx)
}

func run(ctx context.Context, out io.Writer, commands []Command, args []string) {
	if len(args) == 0 {
		return
	}
	i := slices.IndexFunc(commands, func(c Command) bool { return c.Name == args[0] })
	switch {
	case i < 0:
		fmt.Fprintln(out, "Unrecognized command")
	case !commands[i].Call(ctx, out, args[1:]):
		fmt.Fprintln(out, "Command returned non-zero error code: 0x1 (ERROR)")
	}
}

func printable(line []byte) string {
	return string(slices.DeleteFunc(line, func(b byte) bool { return b < ' ' || b > '~' }))
}

func withHelp(commands []Command) []Command {
	help := Command{Name: "help", Hint: "[command]", Help: "Describe every command, or the one named"}
	help.Run = func(_ context.Context, out io.Writer, args []string) bool {
		var text strings.Builder
		for _, c := range commands {
			if len(args) == 0 || args[0] == c.Name {
				fmt.Fprintf(&text, "%s %s\n  %s\n\n", c.Name, c.Hint, c.Help)
			}
		}
		if text.Len() == 0 {
			fmt.Fprintf(out, "help: Unrecognized option '%s'. Please use correct command as argument "+
				"or type 'help' only to print help for all commands\n", args[0])
			return false
		}
		fmt.Fprint(out, text.String())
		return true
	}
	commands = append([]Command{help}, commands...)
	return commands
}
