// Command selfbench measures what meshbench adds to a latency, and how much
// console text it takes in. A reference device on a pty answers after delays that
// it records itself. A bare read loop is the floor, and pexpect the baseline.
package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/alecthomas/kong"

	"meshbench/firmware/wire"
	"meshbench/reports/stats"
	"meshbench/suites/step"
)

type options struct {
	Meshbench  string `default:"bin/meshbench" help:"The binary to measure."`
	Python     string `default:"/usr/bin/python3" help:"A Python with pexpect and pyserial; empty leaves the baseline out."`
	Pings      int    `default:"1000" help:"Latencies to take of each subject."`
	Floods     int    `default:"3" help:"Bursts of text to send to each subject."`
	FloodLines int    `default:"200000" help:"Lines of 100 bytes in a burst."`
}

func main() {
	if err := dispatch(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "selfbench:", err)
		os.Exit(1)
	}
}

func dispatch(args []string) error {
	if len(args) == 5 && args[0] == floorArgument {
		trials, err := strconv.Atoi(args[4])
		if err != nil {
			return err
		}
		return readLoop(os.Stdout, args[1], args[2], trials)
	}
	var o options
	if _, err := kong.Must(&o, kong.Name("selfbench")).Parse(args); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return o.compare(ctx, os.Stdout)
}

// figures are one subject's results: errors in milliseconds, and megabytes a second.
type figures struct{ median, p99, rate float64 }

func (o options) compare(ctx context.Context, out io.Writer) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if min(o.Pings, o.Floods, o.FloodLines) < 1 {
		return fmt.Errorf("%d pings and %d floods of %d lines measure nothing", o.Pings, o.Floods, o.FloodLines)
	}
	subjects := []subject{program(self, floorArgument), harness(o.Meshbench)}
	if o.Python != "" {
		subjects = append(subjects, program(o.Python, "-c", baselineScript))
	}
	results := make([]figures, len(subjects))
	for i, s := range subjects {
		if results[i], err = o.measure(ctx, s); err != nil {
			return err
		}
	}
	noisy, err := o.addedErrors(ctx, harness(o.Meshbench), wire.MeshRoles())
	if err != nil {
		return err
	}
	return tabulate(out, results, stats.Median(noisy))
}

func (o options) measure(ctx context.Context, s subject) (figures, error) {
	alone := []wire.Role{wire.Coordinator}
	added, err := o.addedErrors(ctx, s, alone)
	if err != nil {
		return figures{}, err
	}
	took, _, err := try(ctx, s, job{exercise: flood, trials: o.Floods, floodLines: o.FloodLines}, alone)
	if err != nil {
		return figures{}, err
	}
	rate := float64(o.FloodLines*lineBytes) / 1e3 / stats.Median(took)
	return figures{median: stats.Median(added), p99: stats.Sort(added).Quantile(0.99), rate: rate}, nil
}

// addedErrors returns how far each of a subject's latencies is from the device's own.
func (o options) addedErrors(ctx context.Context, s subject, roles []wire.Role) ([]float64, error) {
	took, delays, err := try(ctx, s, job{exercise: ping, trials: o.Pings}, roles)
	if err != nil {
		return nil, err
	}
	if len(took) != len(delays) {
		return nil, fmt.Errorf("%d latencies were reported for %d pings", len(took), len(delays))
	}
	for i := range took {
		took[i] = math.Abs(took[i] - step.Milliseconds(delays[i]))
	}
	return took, nil
}

// try gives a subject fresh devices, of which all but the first only log.
func try(ctx context.Context, s subject, j job, roles []wire.Role) (took []float64, delays []time.Duration, err error) {
	for i, role := range roles {
		d, err := startDevice(role, j.floodLines)
		if err != nil {
			return nil, nil, err
		}
		defer func() { delays = d.stop() }() // the first device's come last
		if j.ports = append(j.ports, d.port()); i > 0 {
			d.workers.Go(d.chatter)
		}
	}
	took, err = s(ctx, j)
	return took, nil, err
}

// tabulate takes the floor's figures, meshbench's, and perhaps the baseline's.
func tabulate(out io.Writer, results []figures, noisyMedian float64) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	floor, ours := results[0], results[1]
	outcome := map[bool]string{true: "met", false: "MISSED"}
	row := func(name, format string, pick func(figures) float64, target string, met bool) {
		cells := []string{"-", "-", "-"}
		for i, result := range results {
			cells[i] = fmt.Sprintf(format, pick(result))
		}
		fmt.Fprintf(table, "%s\t%s\t%s: %s\n", name, strings.Join(cells, "\t"), target, outcome[met])
	}
	fmt.Fprintln(table, "\tRead loop\tmeshbench\tpexpect\tTarget")
	row("Error added to a latency, median", "%.3f ms", func(f figures) float64 { return f.median },
		"under 0.3 ms, and within 2x of the loop", ours.median < 0.3 && ours.median < 2*floor.median)
	row("The same, p99", "%.3f ms", func(f figures) float64 { return f.p99 }, "under 1 ms", ours.p99 < 1)
	fmt.Fprintf(table, "The median, while three other ports log\t-\t%.3f ms\t-\tunder 0.3 ms: %s\n", noisyMedian, outcome[noisyMedian < 0.3])
	row("Console text taken in", "%.1f MB/s", func(f figures) float64 { return f.rate }, "over 20 MB/s, no line lost", ours.rate > 20)
	return table.Flush()
}
