package repl

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// pasteGap is the pause between two bytes below which they count as pasted.
	pasteGap      = 30 * time.Millisecond
	historyLength = 32
	// maxReport is how much input is swallowed in the hope of a cursor report.
	maxReport      = 31
	defaultColumns = 80
)

// editor reads lines from a terminal that answered the probe.
type editor struct {
	*Terminal
	Prompt

	line []byte
	// recalled is the place in the history of the line on show.
	recalled int
}

func (e *editor) readLine(ctx context.Context) ([]byte, error) {
	defer e.flush()
	if err := e.measure(ctx); err != nil {
		return nil, err
	}
	e.print(e.Text)
	e.flush()
	e.recalled = len(e.history)
	for {
		asked := time.Now()
		b, err := e.next(ctx)
		switch {
		case err != nil:
			return nil, err
		case endsLine(b):
			return e.finish(), nil
		case time.Since(asked) < pasteGap:
			if e.insert(b) {
				e.echo(b)
			}
		default:
			if err := e.press(ctx, b); err != nil {
				return nil, err
			}
			e.redraw()
		}
	}
}

// measure finds the terminal's width. It blocks until the terminal answers.
func (e *editor) measure(ctx context.Context) error {
	start, err := e.column(ctx)
	if start == 0 {
		return err
	}
	e.print("\x1b[999C\x00")
	end, err := e.column(ctx)
	if end > start {
		e.print(fmt.Sprintf("\x1b[%dD", end-start))
	}
	return err
}

// column asks where the cursor is. It returns 0 if the answer is no report.
func (e *editor) column(ctx context.Context) (int, error) {
	e.print("\x1b[6n\x00")
	e.flush()
	var report []byte
	for len(report) < maxReport {
		b, err := e.next(ctx)
		if err != nil {
			return 0, err
		}
		if b == 'R' {
			break
		}
		if b != '\n' {
			report = append(report, b)
		}
	}
	var row, column int
	_, _ = fmt.Sscanf(string(report), "\x1b[%d;%d", &row, &column) // failure leaves 0
	return column, nil
}

func (e *editor) insert(b byte) bool {
	fits := len(e.line) < e.MaxBytes
	if fits {
		e.line = append(e.line, b)
	}
	return fits
}

// press handles a key that was typed, not pasted.
func (e *editor) press(ctx context.Context, key byte) error {
	switch key {
	case backspace, rubout:
		e.line = e.line[:max(0, len(e.line)-1)]
	case '\t':
		begins := func(name string) bool { return strings.HasPrefix(name, string(e.line)) }
		if i := slices.IndexFunc(e.Commands, begins); i >= 0 {
			e.line = []byte(e.Commands[i])
		}
	case escape:
		return e.pressArrow(ctx)
	default:
		e.insert(key)
	}
	return nil
}

func (e *editor) pressArrow(ctx context.Context) error {
	if _, err := e.next(ctx); err != nil {
		return err
	}
	arrow, err := e.next(ctx)
	switch {
	case arrow == 'A' && e.recalled > 0:
		e.recalled--
	case arrow == 'B' && e.recalled < len(e.history)-1:
		e.recalled++
	default:
		return err
	}
	e.line = []byte(e.history[e.recalled])
	return nil
}

func (e *editor) redraw() {
	e.print(fmt.Sprintf("\r\x1b[0K%s%s\r\x1b[%dC", e.Text, e.line, (len(e.Text)+len(e.line))%defaultColumns))
}

func (e *editor) finish() []byte {
	e.redraw()
	e.print("\n")
	if len(e.line) > 0 {
		e.history = append(e.history[max(0, len(e.history)+1-historyLength):], string(e.line))
	}
	return e.line
}
