package shell

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"meshbench/firmware/board/repl"
	"meshbench/firmware/wire"
)

// The REPL adds a space to the prompt that the firmware gives it.
const prompt = "ESPAgent>  "

// Shell is one boot's console.
type Shell struct {
	terminal *repl.Terminal
	out      io.Writer
}

// Open asks the terminal what it is, for as long as probe, and greets it.
func Open(ctx context.Context, in <-chan byte, out io.Writer, probe time.Duration) *Shell {
	terminal := repl.NewTerminal(in, out)
	if probe > 0 {
		terminal.Probe(ctx, probe)
	}
	fmt.Fprint(out, terminal.Greeting())
	return &Shell{terminal: terminal, out: out}
}

// Serve runs commands until ctx ends, or returns io.EOF when the input does.
func (s *Shell) Serve(ctx context.Context, commands []Command) error {
	commands = withHelp(commands)
	ask := repl.Prompt{Text: prompt, MaxBytes: wire.MaxLineBytes}
	for _, c := range commands {
		ask.Commands = append(ask.Commands, c.Name)
	}
	for ctx.Err() == nil {
		line, err := s.terminal.ReadLine(ctx, ask)
		if err != nil {
			return err
		}
		run(ctx, s.out, commands, wire.SplitArgs(line))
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
