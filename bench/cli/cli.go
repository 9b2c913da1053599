// Package cli is the meshbench command line. Each command is a kong struct
// whose Run method asks for what it needs: a context.Context that ends on
// SIGINT, SIGTERM, SIGHUP or a closed pipe, the Streams and the Catalogue.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/alecthomas/kong"

	"meshbench/suites"
	"meshbench/suites/engine"
)

const description = `Benchmark and regression harness for ESPAgent firmware.

Start with "meshbench run" on emulated nodes, or with "meshbench rig init" on boards.

Exit status: 0 passed, 1 failed or regressed, 2 bad usage or input, 3 no verdict.`

type commands struct {
	runCommands      `group:"Running:"`
	rigCommands      `group:"Boards:"`
	firmwareCommands `group:"Boards:"`
	reportCommands   `group:"Comparing:"`
	viewCommands     `group:"Looking into a run:"`
	fileCommands     `group:"Your own files:"`

	Version    versionCommand    `cmd:"" help:"Print the version and commit."`
	Completion completionCommand `cmd:"" help:"Print the lines that turn on completion in a shell."`
	Worker     workerCommand     `cmd:"" hidden:""`
	Sweep      sweepCommand      `cmd:"" hidden:""`
	Relay      relayCommand      `cmd:"" hidden:""`
}

type runCommands struct {
	Run     runCommand     `cmd:"" help:"Run suites on a rig, and write a report."`
	AB      abCommand      `cmd:"" name:"ab" help:"Run two builds in interleaved rounds, and compare them."`
	Bisect  bisectCommand  `cmd:"" help:"Find the first commit at which a scenario or metric got worse."`
	Explore exploreCommand `cmd:"" help:"Search the firmware's source for failures, and write each as a short scenario."`
	List    listCommand    `cmd:"" help:"List scenarios and their labels."`
}

type reportCommands struct {
	Compare  compareCommand  `cmd:"" help:"Compare two builds or runs, and fail if the new one regressed."`
	Baseline baselineCommand `cmd:"" help:"Name the results that later builds are compared with."`
	History  historyCommand  `cmd:"" help:"Follow metrics and pass rates across builds, with steps and drift marked."`
	Merge    mergeCommand    `cmd:"" help:"Join the shards of a run into one report."`
	Runs     runsCommand     `cmd:"" help:"List, search, export and prune stored runs."`
}

type viewCommands struct {
	Report exportCommand `cmd:"" help:"Print a run as text, HTML, Markdown, CSV, JUnit, Go benchmarks or Prometheus metrics."`
	View   viewCommand   `cmd:"" help:"Serve a page that shows a live mesh, or plays back a run."`
	Trace  traceCommand  `cmd:"" help:"Print the commands, turns and messages of a trial, as a tree with times."`
	Logs   logsCommand   `cmd:"" help:"Print a run's consoles, MQTT and LLM traffic, in order of arrival."`
	Replay replayCommand `cmd:"" help:"Check a run's recording against the referee's rules again, with no rig."`
}

type fileCommands struct {
	Validate validateCommand `cmd:"" help:"Check rig, scenario, case, known-issue and manifest files."`
	Schema   schemaCommand   `cmd:"" help:"Print the JSON Schema of a kind of file."`
	Watch    watchCommand    `cmd:"" help:"Keep the rig up, and run scenario files again as they are saved."`
	Known    knownCommand    `cmd:"" help:"Draft a known-issues file from a run's failures."`
}

// Catalogue is the suites that the binary knows.
type Catalogue []engine.Suite

// Streams are the process's standard streams: results go to Out, progress to Err.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Main runs the command in os.Args and returns its exit status. A team's own
// suites join the built-in ones.
func Main(own ...engine.Suite) int {
	modelKey()
	streams, ctx := processStreams()
	return execute(ctx, os.Args[1:], streams, own)
}

// Execute runs one command line and returns its exit status.
func Execute(ctx context.Context, args []string, streams Streams, own ...engine.Suite) int {
	return execute(func() context.Context { return ctx }, args, streams, own)
}

func execute(ctx func() context.Context, args []string, streams Streams, own []engine.Suite) int {
	catalogue := func() Catalogue { return append(suites.BuiltIn(), own...) }
	parser := kong.Must(&commands{},
		kong.Name("meshbench"),
		kong.Description(description),
		kong.Writers(streams.Out, streams.Err),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindSingletonProvider(ctx),
		kong.Bind(streams),
		kong.BindToProvider(catalogue),
	)
	answerShell(parser, catalogue)
	if err := refuseBlanks(args); err != nil {
		return exitStatus(streams.Err, badInput(err))
	}
	command, err := parser.Parse(spelledOut(args))
	if err != nil {
		return exitStatus(streams.Err, badInput(pointToHelp(err)))
	}
	return exitStatus(streams.Err, command.Run())
}

// spelledOut takes the other ways in which people ask for help or the version.
func spelledOut(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help":
		return append(slices.Clone(args[1:]), "--help")
	case args[0] == "--version":
		return []string{"version"}
	}
	return args
}

func pointToHelp(err error) error {
	command := "meshbench"
	if parse, ok := errors.AsType[*kong.ParseError](err); ok && parse.Context.Selected() != nil {
		command = parse.Context.Selected().FullPath()
	}
	return fmt.Errorf("%w (see `%s --help`)", err, command)
}
