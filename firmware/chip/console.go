package chip

import (
	"context"
	"slices"
	"sync"
	"time"

	"meshbench/firmware/board/repl"
	"meshbench/firmware/wire"
)

func (b *boot) serveConsole() {
	keyboard := repl.NewTerminal(b.typed, &echo{boot: b})
	var commands []string

	b.handle("console.probe", func(call) answer {
		b.takeTyped(len(b.typed)) // setting the UART up empties it
		return answer{later: func(ctx context.Context) answer {
			keyboard.Probe(ctx, b.timing.TerminalProbe)
			return answer{}
		}}
	})
	b.handle("console.greeting", func(call) answer { return answer{data: []byte(keyboard.Greeting())} })
	b.handle("console.command", func(c call) answer { commands = append(commands, c.text[0]); return answer{} })
	b.handle("console.read_line", func(c call) answer {
		prompt := repl.Prompt{Text: c.text[0], MaxBytes: c.int(0), Commands: slices.Clip(commands)}
		return answer{later: func(ctx context.Context) answer {
			line, _ := keyboard.ReadLine(ctx, prompt) // it fails only as the boot ends
			return answer{data: []byte(line)}
		}}
	})
	b.handle("console.split", func(c call) answer { return answer{data: joined(wire.SplitAll(c.text[0]))} })
	b.handle("console.read", func(c call) answer { return answer{data: b.takeTyped(c.int(0))} })
}

// takeTyped takes up to so many bytes, and waits for none.
func (b *boot) takeTyped(most int) (text []byte) {
	for len(text) < most {
		select {
		case typed := <-b.typed:
			text = append(text, typed)
		default:
			return text
		}
	}
	return text
}

// echo prints all that is written in one instant as one piece. How the line
// editor divides it depends on a race with the bytes that are arriving.
type echo struct {
	boot *boot

	mu     sync.Mutex
	unsent []byte
}

func (e *echo) Write(text []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.unsent) == 0 {
		e.boot.at(time.Now(), e.send)
	}
	e.unsent = append(e.unsent, text...)
	return len(text), nil
}

func (e *echo) send() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.boot.print(time.Now(), e.unsent)
	e.unsent = nil
}
