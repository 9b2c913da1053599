package record

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"

	"meshbench/rig/event"
)

// A recording is the files recording/NNN.zst in a run's folder, one for each
// time that the run was started or resumed, or for each simulated world, each with its own clock. A file is
// a zstd stream of gob values: the header, then events. Gob keeps payloads that
// are not UTF-8 intact, and tolerates fields that are added later.
const (
	folder = "recording"
	header = "meshbench recording 1"
)

// maxWindow keeps a damaged file from asking the decoder for huge buffers.
const maxWindow = 8 << 20

// ErrCutShort ends a file whose run is still going, or was killed.
var ErrCutShort = errors.New("the recording stops abruptly")

// File is the Sink that writes a recording.
type File struct {
	file    *os.File
	zstd    *zstd.Encoder
	encoder *gob.Encoder
}

// Create adds a file to the recording in a run's folder.
func Create(runDir string) (*File, error) { return CreateNumbered(runDir, NextNumber(runDir)) }

// NextNumber is the first number after those of a recording's files.
func NextNumber(runDir string) (last int) {
	if names := Files(os.DirFS(runDir)); len(names) > 0 {
		last, _ = strconv.Atoi(strings.TrimSuffix(path.Base(names[len(names)-1]), ".zst")) // a stray name counts as 0
	}
	return last + 1
}

// Name is that of a recording's file in the run's folder.
func Name(number int) string { return path.Join(folder, fmt.Sprintf("%03d.zst", number)) }

// CreateNumbered adds a file whose number was given out in advance.
func CreateNumbered(runDir string, number int) (*File, error) {
	file, err := createFile(runDir, number)
	if err != nil {
		return nil, err
	}
	compressor, err := zstd.NewWriter(file, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	f := &File{file: file, zstd: compressor, encoder: gob.NewEncoder(compressor)}
	return f, f.encoder.Encode(header)
}

// Restore adds a file that was recorded earlier.
func Restore(runDir string, number int, content []byte) error {
	file, err := createFile(runDir, number)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

func createFile(runDir string, number int) (*os.File, error) {
	if err := os.MkdirAll(filepath.Join(runDir, folder), 0o777); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(runDir, Name(number)), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// Write implements Sink.
func (f *File) Write(e *event.Event) error { return f.encoder.Encode(e) }

// Flush implements Sink.
func (f *File) Flush() error { return f.zstd.Flush() }

// Close implements Sink.
func (f *File) Close() error { return errors.Join(f.zstd.Close(), f.file.Close()) }

// Files lists the files of a run's recording, oldest first.
func Files(run fs.FS) []string {
	names, _ := fs.Glob(run, path.Join(folder, "*.zst"))                           // the pattern is well formed
	slices.SortStableFunc(names, func(a, b string) int { return len(a) - len(b) }) // 1000 follows 999
	return names
}

// Read yields the events of one file of a recording. An error is the last thing
// yielded; it wraps ErrCutShort if the events before it are sound.
func Read(run fs.FS, name string) iter.Seq2[*event.Event, error] {
	return readFiltered(new(prefilter), run, name)
}

// Events yields each file of a recording in turn, as Read does.
func Events(run fs.FS) iter.Seq2[*event.Event, error] {
	return readFiltered(new(prefilter), run, Files(run)...)
}

// readFiltered yields nil in place of each event that the prefilter drops.
func readFiltered(s *prefilter, run fs.FS, names ...string) iter.Seq2[*event.Event, error] {
	return func(yield func(*event.Event, error) bool) {
		for _, name := range names {
			more := true
			err := readFile(s, run, name, func(e *event.Event) bool { more = yield(e, nil); return more })
			if !more || err != nil && !yield(nil, fmt.Errorf("%s: %w", name, err)) {
				return
			}
		}
	}
}

func readFile(s *prefilter, run fs.FS, name string, yield func(*event.Event) bool) error {
	file, err := run.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	stream, err := zstd.NewReader(file, zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return err
	}
	defer stream.Close()

	in := bufio.NewReaderSize(stream, 64<<10)
	decoder := gob.NewDecoder(in)
	var found string
	switch err := decoder.Decode(&found); {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return ErrCutShort
	case err != nil || found != header:
		return errors.New("not a recording that this version of meshbench reads")
	}
	for {
		e := new(event.Event)
		switch err := decoder.Decode(e); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%w: %w", ErrCutShort, err)
		case !yield(e):
			return nil
		}
		// The first event brings the types with it, so only those after it can be dropped.
		for s.drop(in) {
			if !yield(nil) {
				return nil
			}
		}
	}
}
