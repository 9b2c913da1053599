package chip

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"meshbench/firmware/backtrace"
	"meshbench/firmware/wire"
)

const taskWatchdog = "task-watchdog"

// Defect is something that the firmware must never do, and where it did it.
type Defect struct {
	// Kind is a sanitizer's name for it, such as "heap-use-after-free", or one
	// of the port's, such as "crash", "failed-assert" or "task-watchdog".
	Kind   string
	Detail string
	Task   string
	// Role is for whoever knows which node the chip is.
	Role wire.Role
	// Fatal is set if the console shows it as a crash.
	Fatal bool
	// Stack has the firmware's own calls, innermost first.
	Stack []backtrace.Frame
}

// Place is the call to blame: the innermost that is not in a library. For a
// task that never yields, which may be anywhere in its loop, it is the outermost.
func (d Defect) Place() backtrace.Frame {
	if len(d.Stack) == 0 {
		return backtrace.Frame{Function: "unknown"}
	}
	if d.Kind == taskWatchdog {
		return d.Stack[len(d.Stack)-1]
	}
	return d.Stack[max(0, slices.IndexFunc(d.Stack, func(f backtrace.Frame) bool { return !backtrace.IsLibrary(f.File) }))]
}

// Headline names the defect, in the same words wherever it is met.
func (d Defect) Headline() string {
	if len(d.Stack) == 0 {
		return d.Kind
	}
	return d.Kind + " in " + describe(d.Place())
}

// String is the headline, the detail and the stack, a line each.
func (d Defect) String() string {
	detail, _, _ := strings.Cut(d.Detail, "\n")
	lines := []string{d.Headline(), fmt.Sprintf("in task %s: %s", cmp.Or(d.Task, "none"), detail)}
	for _, frame := range d.Stack {
		lines = append(lines, "  "+describe(frame))
	}
	return strings.Join(lines, "\n")
}

func describe(f backtrace.Frame) string {
	return fmt.Sprintf("%s at %s:%d", f.Function, f.File, f.Line)
}

// defectIn reads a report of the port's. If it cannot, the chip has failed.
func (b *boot) defectIn(c call) (_ Defect, ok bool) {
	stack, err := b.config.Program.stack(c.data)
	if err != nil {
		b.fail(fmt.Errorf("reading the firmware's symbols: %w", err))
	}
	return Defect{Kind: c.text[0], Detail: c.text[1], Task: c.text[2], Stack: stack}, err == nil
}

func (b *boot) noteDefect(c call) answer {
	defect, ok := b.defectIn(c)
	if !ok {
		return answer{}
	}
	if defect.Kind == taskWatchdog {
		b.log(c.at, 'E', "task_wdt", "Task watchdog got triggered. The following tasks/users did not reset the watchdog in time:")
		b.log(c.at, 'E', "task_wdt", " - IDLE0 (CPU 0)")
		b.log(c.at, 'E', "task_wdt", "Tasks currently running:")
		b.log(c.at, 'E', "task_wdt", "CPU 0: "+defect.Task)
		b.printBacktrace(c.at, defect)
		defect.Fatal = true
	}
	b.config.Defect(defect)
	return answer{}
}

func (b *boot) notePanic(c call) answer {
	if defect, ok := b.defectIn(c); ok {
		b.crash(c.at, defect)
	}
	return answer{}
}

func (b *boot) crash(at time.Time, defect Defect) {
	b.print(at, []byte("\n"+defect.Detail+"\n"))
	b.printBacktrace(at, defect)
	b.print(at, []byte("\nELF file SHA256: "+b.config.Program.Hash+"\n\nRebooting...\n"))
	defect.Fatal = true
	b.config.Defect(defect)
	b.restart(at, panicReset)
}

// printBacktrace names the calls, as ESP-IDF's monitor would.
func (b *boot) printBacktrace(at time.Time, defect Defect) {
	var calls []string
	for _, frame := range defect.Stack {
		calls = append(calls, describe(frame))
	}
	b.print(at, []byte("\nBacktrace: "+strings.Join(calls, ", from ")+"\n"))
}

func (b *boot) noteStuck(c call) answer {
	if defect, ok := b.defectIn(c); ok {
		defect.Kind = "the simulation is stuck: task " + defect.Task + " does not return from a library call"
		b.fail(errors.New(defect.Headline()))
	}
	return answer{}
}

// noteDeath tells of a process that ended with no word. Once it has run, a fault
// that it had no time to report is a crash; any other end is the host's doing.
func (b *boot) noteDeath(cause error) {
	cause = cmp.Or(b.link.close(), cause)
	b.link = nil
	if b.blocks > 0 && faulted(cause) {
		b.crash(time.Now(), Defect{Kind: "crash", Detail: "Guru Meditation Error: Core  0 panic'ed (Double exception)."})
		return
	}
	b.fail(fmt.Errorf("the firmware's process ended: %w", cause))
}

func faulted(end error) bool {
	exit, exited := errors.AsType[*exec.ExitError](end)
	if !exited {
		return false
	}
	status, _ := exit.Sys().(syscall.WaitStatus)
	return slices.Contains([]syscall.Signal{syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGILL}, status.Signal())
}
