package load

import (
	"fmt"
	"time"

	"meshbench/suites/step"
)

// maxSlip is the share of the schedule by which results may fall behind it.
const maxSlip = 0.05

// command is the times of one command on the run's clock. Zero means never.
type command struct {
	id string
	// The sender sets these,
	due, written, prompted time.Duration
	queued                 bool
	// and the collector these.
	checked, decided, answered time.Duration
	succeeded                  bool
}

// rateRun is the commands that were offered at one rate.
type rateRun struct {
	commands []command
	hold     time.Duration
	// overrun is set if the harness could not read events as fast as they came.
	overrun bool
}

// latencies count from when each command was due, so that a stall cannot hide.
func (s rateRun) latencies() []float64 {
	var latencies []float64
	for _, c := range s.commands {
		if c.succeeded {
			latencies = append(latencies, step.Milliseconds(c.answered-c.due))
		}
	}
	return latencies
}

// trouble says how the mesh failed to keep up, or returns "". Lost is set if
// commands that were sent came to nothing.
func (s rateRun) trouble() (trouble string, lost bool) {
	latencies := s.latencies()
	sent := 0
	for _, c := range s.commands {
		if c.written > 0 {
			sent++
		}
	}
	switch {
	case s.overrun:
		return "results were missed", false
	case len(latencies) < sent:
		return fmt.Sprintf("%d of %d commands were refused or went unanswered", sent-len(latencies), sent), true
	case sent < len(s.commands):
		return fmt.Sprintf("only %d of %d commands could be sent in time", sent, len(s.commands)), false
	}
	// A queue that grows shows as latency that grows. Medians pass over one stall.
	third := len(latencies) / 3
	first, last := step.Median(latencies[:third]), step.Median(latencies[len(latencies)-third:])
	if apart := step.Milliseconds(s.hold * 2 / 3); last-first > maxSlip*apart {
		return fmt.Sprintf("a backlog grew, and latency with it from %.0f ms to %.0f ms", first, last), false
	}
	return "", false
}

// limit names what held the rate down. The Coordinator's console takes one
// command at a time and is busy until the Guardian has decided, so if the sender
// never had to wait for the schedule, it matters where its time went.
func (s rateRun) limit() string {
	var harness, console, mesh, free time.Duration
	for _, c := range s.commands {
		if c.written == 0 {
			break
		}
		deciding := max(0, c.decided-c.checked)
		if !c.queued {
			deciding = c.prompted - c.written
		}
		harness += c.written - max(c.due, free)
		console, mesh, free = console+c.prompted-c.written-deciding, mesh+deciding, c.prompted
	}
	saturated := harness+console+mesh > (free-s.commands[0].due)*9/10
	switch {
	case s.overrun || saturated && harness > max(console, mesh):
		return "The harness was the limit, not the mesh."
	case saturated && console > mesh:
		return "The Coordinator's console, which takes one command at a time, was the limit; the mesh may take more."
	}
	return "The mesh was the limit."
}
