package lua

import (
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
	r.steps++
	if r.abort == nil && r.steps%stepsPerCheck != 0 {
		return
	}
	r.checkAbort()
	r.reserve(0)
	if r.steps%stepsPerHook == 0 {
		r.raise(r.overdue())
	}
}

func (r *run) checkAbort() {
	if r.abort == nil {
		r.abort = context.Cause(r.caller)
	}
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

// reserve raises an error unless the script may take that many more bytes.
func (r *run) reserve(bytes int) {
	if r.memory.fits(bytes) {
		return
	}
	if bytes == 0 {
		// It is already over its quota, and would keep what it has if it caught the error.
		r.abort = errNoMemory
	}
	r.raise(errNoMemory)
}

// raise gives no position, like Lua's own memory error.
func (r *run) raise(err error) {
	if err != nil {
		r.state.Error(glua.LString(err.Error()), 0)
	}
}
