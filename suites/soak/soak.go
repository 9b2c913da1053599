// Package soak is the scenario that keeps a mesh at work for hours, without a
// restart, to find what grows or slows.
package soak

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/suites/engine"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// Name is the suite's name.
const Name = "soak"

const (
	// mostCheckpoints bounds memory: past it, every other one is dropped.
	mostCheckpoints = 256
	progressEvery   = time.Minute
)

// Length is when a soak ends: at whichever of its limits, other than zero, comes first.
type Length struct {
	Duration time.Duration
	Commands int
}

// Suite declares the soak. It tells progress how far it is, once a minute.
func Suite(length Length, progress io.Writer) engine.Suite {
	return engine.NewSuite(Name, func() {
		It("keeps its heap and its pace through a long mixed workload", ID("mixed"), Via(wire.Sensor, wire.Control), Slow, Lasts(length.onBoards()),
			FunctionFailure("Over a long workload, a board loses heap, slows down or fails a command."),
			Trials(func(t *step.Trial) { (&soak{t: t, stride: 1}).run(length, progress) }))
	})
}

// onBoards is about how long the soak takes at a board's pace.
func (l Length) onBoards() time.Duration {
	const perCommand = 2 * time.Second
	return cmp.Or(l.Duration, time.Duration(l.Commands)*perCommand)
}

type soak struct {
	t        *step.Trial
	commands int
	// A checkpoint is taken every stride laps.
	stride      int
	checkpoints []checkpoint
	// latencies are the sensor reads since the last checkpoint.
	latencies []float64
}

type checkpoint struct {
	commands  int
	latencyMS float64
	// freeHeap is by board, in the rig's order.
	freeHeap []float64
}

func (s *soak) run(length Length, progress io.Writer) {
	began := time.Now()
	over := func() bool {
		return length.Commands > 0 && s.commands >= length.Commands || length.Duration > 0 && time.Since(began) >= length.Duration
	}
	// Hours of readings are worth most when a crash or Ctrl-C ends the soak.
	defer func() {
		s.t.Notef("%d commands in %s.", s.commands, time.Since(began).Round(time.Second))
		s.report()
	}()
	for lap, told := 1, began; !over(); lap++ {
		commands, read := workload(s.t, lap)
		s.commands, s.latencies = s.commands+commands, append(s.latencies, step.Milliseconds(read))
		if lap%s.stride == 0 {
			s.checkpoint()
		}
		s.t.Lap()
		if time.Since(told) > progressEvery {
			told = time.Now()
			fmt.Fprintf(progress, "soak: %d commands in %s\n", s.commands, time.Since(began).Round(time.Second))
		}
	}
	s.judge()
}

func (s *soak) checkpoint() {
	point := checkpoint{commands: s.commands, latencyMS: step.Median(s.latencies)}
	for _, board := range s.t.Rig.Boards() {
		figures, err := s.t.Rig.Heap(s.t.Context(), board)
		i := slices.IndexFunc(figures, func(f rig.HeapFigure) bool { return f.Name == rig.TotalFree })
		if i < 0 {
			s.t.Failf("Expected the %s to tell its free heap, but got %v, %v", board, figures, err)
		}
		point.freeHeap = append(point.freeHeap, figures[i].Bytes)
	}
	s.checkpoints, s.latencies = append(s.checkpoints, point), s.latencies[:0]
	if len(s.checkpoints) == mostCheckpoints {
		for i := range mostCheckpoints / 2 {
			s.checkpoints[i] = s.checkpoints[2*i+1]
		}
		s.checkpoints, s.stride = s.checkpoints[:mostCheckpoints/2], 2*s.stride
	}
}

func (s *soak) judge() {
	if len(s.checkpoints) < fewestReadings {
		s.t.Skip(fmt.Sprintf("a longer soak: a trend takes %d readings, and there are %d", fewestReadings, len(s.checkpoints)))
	}
	s.t.Notef("no resets.")
	var leaks []string
	for i, board := range s.t.Rig.Boards() {
		if used := s.heapUse(i); used.leaks() {
			leaks = append(leaks, fmt.Sprintf("the %s leaks %s", board.Identity().Role.Short(), inBytes(used)))
		}
	}
	if len(leaks) > 0 {
		s.t.Failf("Expected no leak, but %s", strings.Join(leaks, ", and "))
	}
}

// report gives the readings so far and their trends, if there are enough.
func (s *soak) report() {
	if len(s.checkpoints) < fewestReadings {
		return
	}
	readTime := func(c checkpoint) float64 { return c.latencyMS }
	latency := s.trendOf(readTime)
	percent := 100 * latency.span / latency.level
	s.t.Notef("a sensor read took %.2f ms, and drifted by %+.1f%% (%+.1f%% to %+.1f%%).",
		latency.level, percent*latency.slope, percent*latency.low, percent*latency.high)
	s.t.Report(step.Value{Name: "sensor-read", Unit: "ms", Samples: s.series(readTime)})

	for i, board := range s.t.Rig.Boards() {
		role, used := board.Identity().Role.Short(), s.heapUse(i)
		growth := inBytes(used)
		if used.leaks() {
			growth += ", which is a leak"
		}
		s.t.Notef("the %s's heap use grew by %s.", role, growth)
		free := s.series(func(c checkpoint) float64 { return c.freeHeap[i] })
		s.t.Report(step.Value{Name: "free-heap-" + role, Unit: "bytes", HigherIsBetter: true, Samples: free})
	}
}

func (s *soak) heapUse(board int) trend {
	return s.trendOf(func(c checkpoint) float64 { return -c.freeHeap[board] })
}

func inBytes(used trend) string {
	return fmt.Sprintf("%.2f bytes a command (%.2f to %.2f)", used.slope, used.low, used.high)
}

func (s *soak) series(level func(checkpoint) float64) []float64 {
	levels := make([]float64, len(s.checkpoints))
	for i, point := range s.checkpoints {
		levels[i] = level(point)
	}
	return levels
}

func (s *soak) trendOf(level func(checkpoint) float64) trend {
	readings := make([]reading, len(s.checkpoints))
	for i, point := range s.checkpoints {
		readings[i] = reading{commands: float64(point.commands), level: level(point)}
	}
	return fit(readings)
}
