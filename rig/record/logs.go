package record

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"meshbench/rig/event"
)

// Logs is the Sink that writes a readable log for each board, and one each for
// MQTT, the LLM and the harness, as logs/<source>.log in a run's folder.
type Logs struct {
	dir   string
	limit int
	files map[string]*logFile
	line  []byte
}

type logFile struct {
	*bufio.Writer
	file    *os.File
	written int
}

// NewLogs returns a sink whose files stop at limit bytes each. The recording,
// which is far smaller, always holds the rest.
func NewLogs(runDir string, limit int) (*Logs, error) {
	dir := filepath.Join(runDir, "logs")
	return &Logs{dir: dir, limit: limit, files: map[string]*logFile{}}, os.MkdirAll(dir, 0o777)
}

// Write implements Sink.
func (l *Logs) Write(e *event.Event) error {
	log, err := l.open(e.Source())
	if err != nil || log.written > l.limit {
		return err
	}
	l.line = append(e.AppendText(event.AppendStamp(l.line[:0], e.At)), '\n')
	if log.written += len(l.line); log.written > l.limit {
		l.line = fmt.Appendln(l.line, "This log is at its size limit. `meshbench logs RUN` prints all of it.")
	}
	_, err = log.Write(l.line)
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
	l.files[source] = &logFile{Writer: bufio.NewWriterSize(file, 64<<10), file: file}
	return l.files[source], nil
}

// Flush implements Sink.
func (l *Logs) Flush() (err error) {
	for _, log := range l.files {
		err = errors.Join(err, log.Flush())
	}
	return err
}

// Close implements Sink.
func (l *Logs) Close() error {
	err := l.Flush()
	for _, log := range l.files {
		err = errors.Join(err, log.file.Close())
	}
	return err
}
