package chip

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

// The frames are those of the port's link.c.
const (
	callFrameBytes = 88
	// maxCallBytes is more than the chip's memory, so only a corrupted frame has more.
	maxCallBytes = 16 << 20
	never        = math.MaxInt64
)

type frameKind uint32

const (
	answerFrame frameKind = iota
	laterFrame
	stepFrame
	profileFrame
)

// link is the firmware's process, and the pipes to it.
type link struct {
	process *os.Process
	// stderr is read only if the process dies, and drops what it has no room for.
	to, from, stderr *os.File
	// origin is the firmware's time zero.
	origin time.Time

	in     *bufio.Reader
	writer io.Writer
	out    []byte
	buffer []byte
}

func startLink(program *Program, origin time.Time) (_ *link, err error) {
	l := &link{origin: origin}
	var hears, says, complains *os.File
	var errs [3]error
	hears, l.to, errs[0] = os.Pipe()
	l.from, says, errs[1] = os.Pipe()
	l.stderr, complains, errs[2] = os.Pipe()
	defer closeAll(hears, says, complains)
	if err = errors.Join(errs[:]...); err == nil {
		l.process, err = program.spawn(hears, says, complains)
	}
	if err != nil {
		closeAll(l.to, l.from, l.stderr)
		return nil, err
	}
	// A step is too short to be worth a trip through the poller. These cannot fail on a pipe.
	_ = syscall.SetNonblock(int(l.from.Fd()), false)
	_ = syscall.SetNonblock(int(complains.Fd()), true)
	l.in, l.writer = bufio.NewReaderSize(newQuickPipe(l.from), 16<<10), newQuickPipe(l.to)
	return l, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// close has the process exit, as it does when its pipes close. An error tells
// how it had ended by itself.
func (l *link) close() error {
	closeAll(l.to, l.from)
	defer l.stderr.Close()
	state, err := l.process.Wait()
	if err == nil && !state.Success() {
		err = &exec.ExitError{ProcessState: state}
	}
	return withLastWords(err, l.stderr)
}

func (l *link) put(kind frameKind, ticket uint32, at time.Time, a answer) {
	le := binary.LittleEndian
	l.out = le.AppendUint64(l.out, uint64(at.Sub(l.origin)))
	for _, word := range [...]uint32{ticket, uint32(kind), uint32(a.status), uint32(len(a.data))} {
		l.out = le.AppendUint32(l.out, word)
	}
	for _, value := range a.value {
		l.out = le.AppendUint64(l.out, uint64(value))
	}
	l.out = append(l.out, a.data...)
}

// step has a bit in quiet for each socket that has nothing to be received.
func (l *link) step(now, horizon time.Time, quiet int64) {
	l.put(stepFrame, 0, horizon, values(int64(now.Sub(l.origin)), quiet))
}

func (l *link) answer(ticket uint32, at time.Time, a answer) { l.put(answerFrame, ticket, at, a) }

func (l *link) askForProfile() { l.put(profileFrame, 0, l.origin, answer{}) }

// promise tells that a call's answer will come with a later step.
func (l *link) promise(ticket uint32) { l.put(laterFrame, ticket, l.origin, answer{}) }

// next sends the frames that were put, and waits for the firmware's next call.
func (l *link) next() (c call, err error) {
	if len(l.out) > 0 {
		// A process that has ended may have left calls that say why.
		_, _ = l.writer.Write(l.out)
		l.out = l.out[:0]
	}
	frame, err := l.read(callFrameBytes)
	if err != nil {
		return c, err
	}
	le := binary.LittleEndian
	c.at, c.ticket = l.origin.Add(time.Duration(le.Uint64(frame))), le.Uint32(frame[8:])
	textBytes, dataBytes := int(le.Uint32(frame[12:])), int(le.Uint32(frame[16:]))
	for i := range c.arg {
		c.arg[i] = int64(le.Uint64(frame[24+8*i:]))
	}
	body, err := l.read(textBytes + dataBytes)
	if err != nil {
		return c, err
	}
	var texts, text []byte
	c.name, texts, _ = bytes.Cut(body[:textBytes], []byte{0})
	for i := range c.text {
		text, texts, _ = bytes.Cut(texts, []byte{0})
		c.text[i] = string(text)
	}
	c.data = body[textBytes:]
	return c, nil
}

func (l *link) read(size int) ([]byte, error) {
	if size > maxCallBytes {
		return nil, errors.New("it has overwritten the port's memory")
	}
	l.buffer = slices.Grow(l.buffer[:0], size)[:size]
	_, err := io.ReadFull(l.in, l.buffer)
	return l.buffer, err
}
