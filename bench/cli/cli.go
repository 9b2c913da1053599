// Package cli is the meshbench command line. Each command is a kong struct
// whose Run method asks for what it needs: a context.Context that ends on
// SIGINT, SIGTERM or SIGHUP, and the Streams.
package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

type commands struct {
	reportCommands
	viewCommands
	firmwareCommands
}

// Streams are the process's standard streams: results go to Out, progress to Err.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Main runs the command in os.Args and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return Execute(ctx, os.Args[1:], Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
}

// Execute runs one command line and returns its exit status.
func Execute(ctx context.Context, args []string, streams Streams) int {
	parser := kong.Must(&commands{},
		kong.Name("meshbench"),
		kong.Description("Benchmark and regression harness for ESPAgent firmware."),
		kong.Writers(streams.Out, streams.Err),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(streams),
	)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		return exitStatus(streams.Err, badInput(err))
	}
	return exitStatus(streams.Err, command.Run())
}
