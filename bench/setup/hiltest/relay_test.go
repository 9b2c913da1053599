package hiltest

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"
)

const prompt = "ESPAgent>  "

// socket is the device that the harness opens: a pty behind a link, which can be
// pulled out and plugged in again like a USB bridge.
type socket struct {
	t *testing.T
	// serve is given what the harness types, until the device is unplugged.
	serve func(io.Reader)

	mu            sync.Mutex
	name          string
	master, slave *os.File
}

func (s *socket) plug(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.t.Context().Err() != nil {
		return
	}
	master, slave, err := pty.Open()
	if err == nil {
		_, err = term.MakeRaw(int(slave.Fd()))
	}
	if err == nil {
		s.name, s.master, s.slave = name, pollable(s.t, master), slave
		err = os.Symlink(slave.Name(), name)
	}
	if err != nil {
		s.t.Error(err)
		return
	}
	go s.serve(s.master)
}

func (s *socket) unplug() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.master != nil {
		_, _, _ = os.Remove(s.name), s.master.Close(), s.slave.Close()
		s.master = nil
	}
}

// print sends text to the harness. While the device is unplugged, it is lost.
func (s *socket) print(text string) {
	s.mu.Lock()
	master := s.master
	s.mu.Unlock()
	if master != nil {
		_, _ = master.WriteString(text)
	}
}

// awaitReader returns once the harness has taken in all that was printed, by sending more than a pty holds.
func (s *socket) awaitReader() { s.print(strings.Repeat(strings.Repeat(" ", 1000)+"\r\n", 200)) }

// pollable swaps a file for one whose Close ends a read or a write.
func pollable(t *testing.T, file *os.File) *os.File {
	defer file.Close()
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Dup(int(file.Fd()))
	if err != nil || syscall.SetNonblock(fd, true) != nil {
		t.Error("a pty cannot be polled:", err)
	}
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), file.Name())
}

// relay stands between a node and the harness, and meddles with each line.
type relay struct {
	socket
	meddling sync.Mutex
	in, out  func(line string) string
}

func newRelay(t *testing.T, nodePort, name string) *relay {
	t.Helper()
	node, err := os.OpenFile(nodePort, os.O_RDWR|syscall.O_NOCTTY, 0)
	must(t, err)
	r := &relay{socket: socket{t: t}}
	r.serve = func(typed io.Reader) { r.carry(typed, &r.in, func(text string) { _, _ = node.WriteString(text) }) }
	r.plug(name)
	go r.carry(node, &r.out, r.print)
	t.Cleanup(func() { r.unplug(); _ = node.Close() })
	return r
}

// onInput and onOutput replace each line, or prompt, with what change returns.
func (r *relay) onInput(change func(string) string)  { r.set(&r.in, change) }
func (r *relay) onOutput(change func(string) string) { r.set(&r.out, change) }

func (r *relay) set(hook *func(string) string, change func(string) string) {
	r.meddling.Lock()
	defer r.meddling.Unlock()
	*hook = change
}

// onCommand calls do before the board gets each command that holds the text.
func (r *relay) onCommand(text string, do func()) {
	r.onInput(func(line string) string {
		if strings.Contains(line, text) {
			do()
		}
		return line
	})
}

func (r *relay) carry(from io.Reader, hook *func(string) string, to func(string)) {
	lines := bufio.NewScanner(from)
	lines.Split(func(data []byte, _ bool) (int, []byte, error) {
		end := bytes.IndexByte(data, '\n') + 1
		if at := bytes.Index(data, []byte(prompt)); at >= 0 && (end == 0 || at < end) {
			end = at + len(prompt)
		}
		if end == 0 {
			return 0, nil, nil
		}
		return end, data[:end], nil
	})
	for lines.Scan() {
		r.meddling.Lock()
		change, line := *hook, lines.Text()
		r.meddling.Unlock()
		if change != nil {
			line = change(line)
		}
		to(line)
	}
}
