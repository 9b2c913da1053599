package shell

import (
	"context"
	"io"
	"time"

	"meshbench/firmware/wire"
)

const (
	backspace = 0x08
	escape    = 0x1b
	rubout    = 0x7f
)

// terminal is whatever is at the other end of the wire.
type terminal struct {
	in  <-chan byte
	out io.Writer
	// unsent is echo that is held for as long as more input is at hand.
	unsent []byte
}

func (t *terminal) print(text string) { t.unsent = append(t.unsent, text...) }

func (t *terminal) echo(b byte) { t.unsent = append(t.unsent, b) }

func (t *terminal) flush() {
	if len(t.unsent) > 0 {
		_, _ = t.out.Write(t.unsent) // a UART cannot fail
		t.unsent = t.unsent[:0]
	}
}

func (t *terminal) next(ctx context.Context) (byte, error) {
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

// answersProbe asks for the terminal's status. Whatever comes meanwhile is lost.
func (t *terminal) answersProbe(ctx context.Context, patience time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	t.print("\x1b[5n")
	t.flush()
	for i := range len("\x1b[0n") {
		if b, err := t.next(ctx); err != nil || i == 0 && b != escape {
			return false
		}
	}
	return true
}

// readPlain reads a line from a terminal that knows no escape sequences. The
// byte after the limit ends the line, so the rest becomes another command.
func (t *terminal) readPlain(ctx context.Context) ([]byte, error) {
	t.print(prompt)
	t.flush()
	defer t.flush()
	var line []byte
	for len(line) <= wire.MaxLineBytes {
		b, err := t.next(ctx)
		if err != nil {
			return nil, err
		}
		if endsLine(b) {
			break
		}
		switch {
		case b == backspace || b == rubout:
			line = line[:max(0, len(line)-1)]
			t.print("\b ")
			t.echo(b)
		case b >= ' ':
			line = append(line, b)
			t.echo(b)
		}
	}
	t.print("\n")
	return line[:min(len(line), wire.MaxLineBytes)], nil
}

func endsLine(b byte) bool { return b == '\n' || b == '\r' }
