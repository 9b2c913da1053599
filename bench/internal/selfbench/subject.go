package main

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"meshbench/reports/report"
	"meshbench/rig/record"
	"meshbench/suites/step"
)

// floorArgument makes this program the bare read loop, in a process of its own
// like the other subjects.
const floorArgument = "floor"

//go:embed baseline.py
var baselineScript string

// job is trials of one exercise on the first of the ports.
type job struct {
	exercise
	ports  []string
	trials int
	// floodLines is how many lines each trial brings.
	floodLines int
}

// subject is something that times a job, and returns milliseconds in order.
type subject func(context.Context, job) ([]float64, error)

// program is a subject that takes a job as arguments, and prints its figures.
func program(command ...string) subject {
	return func(ctx context.Context, j job) ([]float64, error) {
		output, err := run(ctx, slices.Concat(command, []string{j.ports[0], j.command, j.signal, strconv.Itoa(j.trials)})...)
		if err != nil {
			return nil, err
		}
		var took []float64
		for field := range strings.FieldsSeq(output) {
			ms, err := strconv.ParseFloat(field, 64)
			if err != nil {
				return nil, err
			}
			took = append(took, ms)
		}
		return took, nil
	}
}

func run(ctx context.Context, command ...string) (string, error) {
	var output, complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = &output, &complaint
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", command[0], err, &output, &complaint)
	}
	return output.String(), nil
}

// readLoop does nothing but write, and read until the prompt, which comes in one
// piece with the signal.
func readLoop(out io.Writer, port, command string, trials int) error {
	fd, err := syscall.Open(port, syscall.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		return err
	}
	link := os.NewFile(uintptr(fd), port) // blocking, so that Go's poller stays out of it
	defer link.Close()
	line, buffer, took := []byte(command+"\n"), make([]byte, 64<<10), make([]time.Duration, trials)
	for i := range took {
		sent := time.Now()
		_, err := link.Write(line)
		for tail := []byte(nil); err == nil && string(tail) != prompt; {
			var n int
			n, err = link.Read(buffer)
			tail = append(tail, buffer[max(0, n-len(prompt)):n]...)
			tail = tail[max(0, len(tail)-len(prompt)):]
		}
		if took[i] = time.Since(sent); err != nil {
			return err
		}
	}
	for _, d := range took {
		fmt.Fprintln(out, step.Milliseconds(d))
	}
	return nil
}

// harness is meshbench as users call it, with its recording.
func harness(binary string) subject {
	return func(ctx context.Context, j job) ([]float64, error) {
		dir, err := os.MkdirTemp("", "selfbench-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		rigFile, caseFile, out := filepath.Join(dir, "rig.yaml"), filepath.Join(dir, "cases.jsonl"), filepath.Join(dir, "run")
		for path, text := range map[string]string{
			rigFile:  "boards:\n  - port: " + strings.Join(j.ports, "\n  - port: ") + "\n",
			caseFile: fmt.Sprintf(`{"id":%q,"mode":"serial","command":%[1]q,"expect_all":[%q],"timeout_s":600}`, j.command, j.signal),
		} {
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				return nil, err
			}
		}
		if _, err := run(ctx, binary, "run", "--rig", "hil", "--config", rigFile, "--cases", caseFile, "--no-auto-skill-cases",
			"--rounds", "1", "--samples", strconv.Itoa(j.trials), "--out", out); err != nil {
			return nil, err
		}
		if err := checkRecording(out, j); err != nil {
			return nil, err
		}
		return totals(out, "cases/"+j.command+"/"+report.Total)
	}
}

func totals(dir, name string) ([]float64, error) {
	result, err := report.Read(dir)
	if err != nil {
		return nil, err
	}
	if metric := result.Index()[name]; metric != nil {
		return metric.Samples(), nil
	}
	return nil, fmt.Errorf("the report has no metric %s", name)
}

// checkRecording finds every line of every flood, whole and in order.
func checkRecording(dir string, j job) error {
	found := 0
	for e, err := range record.Events(os.DirFS(dir)) {
		if err != nil {
			return err
		}
		if e.Line == nil || e.Line.Tag != floodTag {
			continue
		}
		if want := appendLog(nil, floodTag, found%j.floodLines); e.String()+"\r\n" != string(want) {
			return fmt.Errorf("the recording has %q in place of %q", e, want)
		}
		found++
	}
	if want := j.trials * j.floodLines; found != want {
		return fmt.Errorf("the recording has %d lines of %d", found, want)
	}
	return nil
}
