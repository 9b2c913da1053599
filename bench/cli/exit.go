package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"meshbench/bench/plan"
	"meshbench/bench/runner"
	"meshbench/reports/compare"
	"meshbench/reports/report"
	"meshbench/rig/docker"
)

// The exit statuses that users' scripts rely on.
const (
	exitPassed    = 0
	exitFailed    = 1
	exitBadInput  = 2
	exitNoVerdict = 3
)

// exitError ends a command with a given status. Any other error is the rig's
// or the host's, and so means no verdict.
type exitError struct {
	status int
	cause  error
}

func (e exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("exit status %d", e.status)
	}
	return e.cause.Error()
}

func (e exitError) Unwrap() error { return e.cause }

// These end a command that has already printed its verdict.
var (
	errFailed    = exitError{status: exitFailed}
	errNoVerdict = exitError{status: exitNoVerdict}
)

// badInput marks an error as the user's to mend. It passes nil through, and
// what only shows that a sound request can get no verdict.
func badInput(err error) error {
	if err == nil || errors.Is(err, plan.ErrNothingSelected) || errors.Is(err, docker.ErrNoEngine) || errors.Is(err, context.Canceled) {
		return err
	}
	return exitError{status: exitBadInput, cause: err}
}

// exitStatus prints what err has to say and returns the status for it.
func exitStatus(stderr io.Writer, err error) int {
	if err == nil {
		return exitPassed
	}
	if _, ok := errors.AsType[runner.RequestError](err); ok {
		err = badInput(err)
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		exit = exitError{status: exitNoVerdict, cause: err}
	}
	if exit.cause != nil {
		fmt.Fprintln(stderr, "meshbench:", err)
	}
	return exit.status
}

// verdictOf ends a command with the exit status of a run.
func verdictOf(result *report.Report) error {
	switch result.Verdict().Outcome {
	case report.RunPassed:
		return nil
	case report.RunFailed:
		return errFailed
	}
	return errNoVerdict
}

// gateError ends a command with the exit status of a comparison.
func gateError(verdict compare.Verdict) error {
	switch verdict {
	case compare.Pass:
		return nil
	case compare.Regressed:
		return errFailed
	}
	return errNoVerdict
}
