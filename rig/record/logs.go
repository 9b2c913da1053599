package record

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"meshbench/rig/event"
)

// mostHeld bounds the events that wait to see whether their trial passes.
const mostHeld = 20_000

// Logs is the Sink that writes a readable log for each board, and one each for
// MQTT, the LLM and the harness, as logs/<source>.log in a run's folder.
type Logs struct {
	dir   string
	limit int64
	files map[string]*logFile
	line  []byte

	// held is the events left out of full logs since a trial last began or ended.
	held []*event.Event
	// crashed is set if a board has crashed in that time.
	crashed bool
}

type logFile struct {
	*bufio.Writer
	file *os.File
	size int64
}

// NewLogs returns a sink whose files, once they have limit bytes, take only the
// trials that do not pass, and crashes. The recording, which is far smaller,
// always holds the rest.
func NewLogs(runDir string, limit int) (*Logs, error) {
	dir := filepath.Join(runDir, "logs")
	return &Logs{dir: dir, limit: int64(limit), files: map[string]*logFile{}}, os.MkdirAll(dir, 0o777)
}

// Write implements Sink.
func (l *Logs) Write(e *event.Event) error {
	if e.Mark != nil && e.Mark.Kind == event.TrialBegan {
		if err := l.release(l.crashed); err != nil {
			return err
		}
	}
	l.crashed = l.crashed || e.Incident != nil && e.Incident.Kind == event.Crash
	if err := l.writeOrHold(e); err != nil {
		return err
	}
	if e.Mark != nil && e.Mark.Kind == event.TrialEnded {
		return l.release(l.crashed || e.Mark.Text != event.TrialPassed)
	}
	return nil
}

func (l *Logs) writeOrHold(e *event.Event) error {
	log, err := l.open(e.Source())
	if err != nil {
		return err
	}
	if log.size >= l.limit {
		if l.held = append(l.held, e); len(l.held) == mostHeld {
			return l.dropOldest()
		}
		return nil
	}
	if err = l.write(log, e); err == nil && log.size >= l.limit {
		_, err = fmt.Fprintln(log, "From here on this log has only crashes, and trials that did not pass. `meshbench logs RUN` prints all of it.")
	}
	return err
}

// dropOldest makes room, and keeps the latest events, which lead up to a failure.
func (l *Logs) dropOldest() error {
	if l.crashed {
		return l.release(true)
	}
	l.held = append(l.held[:0], l.held[mostHeld/2:]...)
	return nil
}

// release forgets the held events, after writing them if they are wanted.
func (l *Logs) release(wanted bool) error {
	held := l.held
	l.held, l.crashed = l.held[:0], false
	if !wanted {
		return nil
	}
	for _, e := range held {
		if err := l.write(l.files[e.Source()], e); err != nil {
			return err
		}
	}
	return nil
}

func (l *Logs) write(log *logFile, e *event.Event) error {
	l.line = append(e.AppendText(event.AppendStamp(l.line[:0], e.At)), '\n')
	log.size += int64(len(l.line))
	_, err := log.Write(l.line)
	return err
}

func (l *Logs) open(source string) (*logFile, error) {
	if log, ok := l.files[source]; ok {
		return log, nil
	}
	// A board names its own role, so the name must not be taken as a path.
	name := filepath.Join(l.dir, filepath.Base(source)+".log")
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	// A run that is resumed, or takes turns with another, goes on in the same files.
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	l.files[source] = &logFile{Writer: bufio.NewWriterSize(file, 64<<10), file: file, size: info.Size()}
	return l.files[source], nil
}

// Flush implements Sink.
func (l *Logs) Flush() (err error) {
	for _, log := range l.files {
		err = cmp.Or(err, log.Flush())
	}
	return err
}

// Close implements Sink.
func (l *Logs) Close() error {
	err := cmp.Or(l.release(l.crashed), l.Flush())
	for _, log := range l.files {
		err = cmp.Or(err, log.file.Close())
	}
	return err
}
