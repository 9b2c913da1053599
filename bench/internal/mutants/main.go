// Command mutants measures the suites: it puts bugs into the firmware's source or the
// emulated node, one at a time, and prints what caught each.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"syscall"

	"meshbench/bench/runner"

	"github.com/alecthomas/kong"
)

type options struct {
	Root      string `default:"." type:"existingdir" help:"The checkout."`
	Meshbench string `default:"bin/meshbench" type:"path" help:"The harness."`
	Jobs      int    `default:"${cores}" help:"Mutants to try at a time."`
	Out       string `type:"path" placeholder:"DIR" help:"Keep the nodes and their runs in a new folder under this one."`

	Written writtenCommand `cmd:"" default:"withargs" help:"Try the Go node's mutants. All must be caught."`
	Source  sourceCommand  `cmd:"" help:"Try mutants of the firmware's own C."`
	Build   buildCommand   `cmd:"" help:"Build the node with one written mutant in it."`
}

func (o options) Validate() error {
	if o.Jobs < 1 {
		return fmt.Errorf("--jobs is %d, and must be at least 1", o.Jobs)
	}
	return nil
}

func main() {
	// A simulated run starts its workers from this program.
	if slices.Equal(os.Args[1:], []string{runner.WorkerArgument}) {
		if err := harness().Work(); err != nil {
			log.Fatal(err)
		}
		return
	}
	var o options
	command := kong.Parse(&o, kong.Name("mutants"), kong.Vars{"cores": strconv.Itoa(runtime.GOMAXPROCS(0))})
	command.FatalIfErrorf(o.run(command))
}

func (o options) run(command *kong.Context) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	dir, err := os.MkdirTemp(o.Out, "mutants-")
	if err != nil {
		return err
	}
	if o.Out == "" {
		defer os.RemoveAll(dir)
	}
	command.BindTo(ctx, (*context.Context)(nil))
	return command.Run(&workshop{root: o.Root, meshbench: o.Meshbench, dir: dir, jobs: o.Jobs, out: os.Stdout})
}
