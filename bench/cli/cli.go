// Package cli is the meshbench command line. Each command is a kong struct
// whose Run method asks for what it needs: a context.Context that ends on
// SIGINT, SIGTERM or SIGHUP, the Streams and the Catalogue.
package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"meshbench/suites"
	"meshbench/suites/spec"
)

type commands struct {
	runCommands
	reportCommands
	viewCommands
	rigCommands
	firmwareCommands
	Completion completionCommand `cmd:"" help:"Print the lines that turn on completion in a shell."`
	Sweep      sweepCommand      `cmd:"" hidden:""`
}

// Streams are the process's standard streams: results go to Out, progress to Err.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Main runs the command in os.Args and returns its exit status. A team's own
// suites join the built-in ones.
func Main(own ...spec.Suite) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	modelKey()
	return Execute(ctx, os.Args[1:], Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}, own...)
}

// Execute runs one command line and returns its exit status.
func Execute(ctx context.Context, args []string, streams Streams, own ...spec.Suite) int {
	catalogue := func() Catalogue { return append(suites.BuiltIn(), own...) }
	parser := kong.Must(&commands{},
		kong.Name("meshbench"),
		kong.Description("Benchmark and regression harness for ESPAgent firmware."),
		kong.Writers(streams.Out, streams.Err),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(streams),
		kong.BindToProvider(catalogue),
	)
	answerShell(parser, catalogue)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		return exitStatus(streams.Err, badInput(err))
	}
	return exitStatus(streams.Err, command.Run())
}
