package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"
)

// errReaderGone interrupts a command whose output is no longer read, as under head.
var errReaderGone = errors.New("the reader of the output has gone")

// processStreams returns the process's streams, and a function that makes a context
// which ends on a signal or a closed pipe. It is called only for a command that takes
// a context. Any other command is killed by those, as a process is by default.
func processStreams() (Streams, func() context.Context) {
	ctx, interrupt := context.WithCancelCause(context.Background())
	streams := Streams{In: os.Stdin, Out: watchPipe(os.Stdout, interrupt), Err: watchPipe(os.Stderr, interrupt)}
	return streams, func() context.Context {
		// Writes then fail instead of killing the process. Ignoring the signal would pass on to hooks.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
		// Asking for the signal would undo nohup.
		if !signal.Ignored(syscall.SIGHUP) {
			signals = append(signals, syscall.SIGHUP)
		}
		ctx, _ := signal.NotifyContext(ctx, signals...) // it lasts as long as the process
		return ctx
	}
}

// watchPipe leaves a terminal as it is, so that renderers can tell it for one.
func watchPipe(file *os.File, interrupt context.CancelCauseFunc) io.Writer {
	if term.IsTerminal(int(file.Fd())) {
		return file
	}
	return pipe{file, interrupt}
}

// pipe is a standard stream. Once its reader has gone it interrupts the command,
// and drops the text, so that files, hooks and the exit status do not depend on it.
type pipe struct {
	file      *os.File
	interrupt context.CancelCauseFunc
}

func (p pipe) Write(text []byte) (int, error) {
	n, err := p.file.Write(text)
	if errors.Is(err, syscall.EPIPE) {
		p.interrupt(errReaderGone)
		return len(text), nil
	}
	return n, err
}
