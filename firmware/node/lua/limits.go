package lua

import (
	"cmp"
	"context"
	"errors"
	"time"

	glua "github.com/yuin/gopher-lua"
)

//nolint:staticcheck // the firmware's words, which start with a name
var (
	errTimeout  = errors.New("Lua script timeout")
	errStopped  = errors.New("Lua script stop requested")
	errNoMemory = errors.New("not enough memory")
)

const (
	// stepsPerCheck bounds what a script can allocate unnoticed.
	stepsPerCheck = 32
	// stepsPerHook is the period of the firmware's own hook, to the nearest check.
	stepsPerHook = 312 * stepsPerCheck
)

// stepper is the interpreter's instruction hook. gopher-lua has none, but it
// asks its context for Done before each instruction.
type stepper struct {
	context.Context
	step func()
}

func (s stepper) Done() <-chan struct{} {
	s.step()
	return nil
}

// step counts one instruction, or a like amount of work in a library function.
// An abort is raised again at every step, so pcall cannot outlast it.
func (r *run) step() {
	if r.steps++; r.abort != nil || r.steps%stepsPerCheck == 0 {
		r.checkLimits()
	}
}

func (r *run) checkLimits() {
	// A script that is over its quota would keep what it has if it could catch the error.
	if r.abort == nil && !r.memory.fits(0) {
		r.abort = errNoMemory
	}
	r.checkAbort()
	// Only the hook's error can be caught, so no other release may raise it, even if the deadline has just passed.
	if r.Release.AbortIsCatchable && r.steps%stepsPerHook == 0 {
		r.raise(r.overdue())
	}
}

func (r *run) checkAbort() {
	r.abort = cmp.Or(r.abort, context.Cause(r.caller))
	if r.abort == nil && !r.Release.AbortIsCatchable {
		r.abort = r.overdue()
	}
	r.raise(r.abort)
}

func (r *run) overdue() error {
	if r.unwatched {
		return nil
	}
	if r.stop.Err() != nil {
		return errStopped
	}
	if time.Until(r.deadline) <= 0 {
		return errTimeout
	}
	return nil
}

// reserve counts a step, and raises an error unless the script may take that many more bytes.
func (r *run) reserve(bytes int) {
	r.step()
	if !r.memory.fits(bytes) {
		r.raise(errNoMemory)
	}
}

// raise gives no position, like Lua's own memory error.
func (r *run) raise(err error) {
	if err != nil {
		r.state.Error(glua.LString(err.Error()), 0)
	}
}
