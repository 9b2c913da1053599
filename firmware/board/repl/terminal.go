// Package repl is the input side of ESP-IDF's console: the terminal probe, the
// greeting, the prompt and line editing.
package repl

import (
	"context"
	"io"
	"slices"
	"time"
)

const (
	backspace = 0x08
	escape    = 0x1b
	rubout    = 0x7f
	// probePoll is how often the probe takes a byte.
	probePoll = 10 * time.Millisecond
)

// Terminal is whatever is at the other end of the wire, for one boot.
type Terminal struct {
	in  <-chan byte
	out io.Writer
	// unsent is echo that is held for as long as more input is at hand.
	unsent []byte
	// smart is whether it answered the probe.
	smart   bool
	history []string
}

// Prompt is how to ask for a line.
type Prompt struct {
	Text     string
	MaxBytes int
	// Commands are the names that TAB completes.
	Commands []string
}

// NewTerminal returns a terminal that is taken to know no escape sequences.
func NewTerminal(in <-chan byte, out io.Writer) *Terminal { return &Terminal{in: in, out: out} }

// Probe asks for the terminal's status, and loses what else it reads meanwhile.
// A terminal that answers in time gets line editing.
func (t *Terminal) Probe(ctx context.Context, patience time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	t.print("\x1b[5n")
	t.flush()
	for answered := 0; answered < len("\x1b[0n"); {
		b, err := t.next(ctx)
		if err != nil {
			return
		}
		if answered > 0 || b == escape {
			answered++
		}
		// A poll that falls on the deadline must not race with it.
		if deadline, _ := ctx.Deadline(); time.Until(deadline) <= probePoll {
			<-ctx.Done()
			return
		}
		select {
		case <-time.After(probePoll):
		case <-ctx.Done():
			return
		}
	}
	t.smart = true
}

// Greeting is what the console prints before its first prompt.
func (t *Terminal) Greeting() string {
	const greeting = "\r\nType 'help' to get the list of commands.\r\n" +
		"Use UP/DOWN arrows to navigate through command history.\r\n" +
		"Press TAB when typing command name to auto-complete.\r\n"
	if t.smart {
		return greeting
	}
	return greeting + "\r\nYour terminal application does not support escape sequences.\n\n" +
		"Line editing and history features are disabled.\n\n" +
		"On Windows, try using Windows Terminal or Putty instead.\r\n"
}

// ReadLine returns the printable ASCII of the next line, or io.EOF if the input has ended.
func (t *Terminal) ReadLine(ctx context.Context, prompt Prompt) (string, error) {
	var line []byte
	var err error
	if t.smart {
		line, err = (&editor{Terminal: t, Prompt: prompt}).readLine(ctx)
	} else {
		line, err = t.readPlain(ctx, prompt)
	}
	return string(slices.DeleteFunc(line, func(b byte) bool { return b < ' ' || b > '~' })), err
}

func (t *Terminal) print(text string) { t.unsent = append(t.unsent, text...) }

func (t *Terminal) echo(b byte) { t.unsent = append(t.unsent, b) }

func (t *Terminal) flush() {
	if len(t.unsent) > 0 {
		_, _ = t.out.Write(t.unsent) // a UART cannot fail
		t.unsent = t.unsent[:0]
	}
}

func (t *Terminal) next(ctx context.Context) (byte, error) {
	if len(t.in) == 0 {
		t.flush()
	}
	select {
	case b, open := <-t.in:
		if !open {
			return 0, io.EOF
		}
		return b, nil
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
}

// readPlain reads a line from a terminal that knows no escape sequences. The
// byte after the limit ends the line, so the rest becomes another command.
func (t *Terminal) readPlain(ctx context.Context, prompt Prompt) ([]byte, error) {
	t.print(prompt.Text)
	t.flush()
	defer t.flush()
	var line []byte
	for len(line) <= prompt.MaxBytes {
		b, err := t.next(ctx)
		if err != nil {
			return nil, err
		}
		if endsLine(b) {
			break
		}
		switch erases := b == backspace || b == rubout; {
		case erases && len(line) > 0:
			line = line[:len(line)-1]
			t.print("\b ")
			t.echo(b)
		case !erases && b >= ' ':
			line = append(line, b)
			t.echo(b)
		}
	}
	t.print("\n")
	return line[:min(len(line), prompt.MaxBytes)], nil
}

func endsLine(b byte) bool { return b == '\n' || b == '\r' }
