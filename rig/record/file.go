package record

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"

	"meshbench/rig/event"
)

// A recording is the files recording/NNN.zst in a run's folder: one for each time that
// the run was started or resumed, and one for each long simulated world. A file is a zstd
// stream of the header and then sessions. A session is batches, and a zero where the
// next one's size would be.
const (
	folder     = "recording"
	header     = "meshbench recording 2\n"
	sessionEnd = 0
)

// window is how far back zstd looks, which is some fifty worlds.
const window = 8 << 20

// batcher gathers events, and encodes them a batch at a time.
type batcher struct {
	events []*event.Event
	size   int
}

func (b *batcher) add(e *event.Event) (full bool) {
	b.events, b.size = append(b.events, e), b.size+sizeOf(e)
	return b.size >= batchBytes
}

// appendTo encodes the events that have been added since it was last called.
func (b *batcher) appendTo(to []byte) []byte {
	if len(b.events) > 0 {
		to = appendBatch(to, b.events)
	}
	*b = batcher{}
	return to
}

// File is a file of a recording. It is either the Sink of one session, or is given whole sessions by Append.
type File struct {
	file    *os.File
	zstd    *zstd.Encoder
	pending batcher
	// begun is set if Close has a session to end.
	begun bool
}

// Create adds a file to the recording in a run's folder.
func Create(runDir string) (*File, error) { return createNumbered(runDir, NextNumber(runDir)) }

// NextNumber is the first number after those of a recording's files.
func NextNumber(runDir string) (last int) {
	if names := Files(os.DirFS(runDir)); len(names) > 0 {
		last, _ = strconv.Atoi(strings.TrimSuffix(path.Base(names[len(names)-1]), ".zst")) // a stray name counts as 0
	}
	return last + 1
}

func createNumbered(runDir string, number int) (*File, error) {
	if err := os.MkdirAll(filepath.Join(runDir, folder), 0o777); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(runDir, folder, fmt.Sprintf("%03d.zst", number)), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	compressor, err := zstd.NewWriter(file, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(window), zstd.WithEncoderLevel(zstd.SpeedBetterCompression))
	if err == nil {
		_, err = compressor.Write([]byte(header))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &File{file: file, zstd: compressor}, nil
}

// Append stores what a [World] has recorded, and hands it to the operating system.
func (f *File) Append(encoded []byte) error {
	if _, err := f.zstd.Write(encoded); err != nil {
		return err
	}
	return f.zstd.Flush()
}

// Write implements Sink.
func (f *File) Write(e *event.Event) error {
	if f.begun = true; f.pending.add(e) {
		return f.Flush()
	}
	return nil
}

// Flush implements Sink.
func (f *File) Flush() error { return f.Append(f.pending.appendTo(nil)) }

// Close implements Sink.
func (f *File) Close() (err error) {
	if f.begun {
		err = f.Append(append(f.pending.appendTo(nil), sessionEnd))
	}
	return errors.Join(cmp.Or(err, f.zstd.Close()), f.file.Close())
}

// Files lists the files of a run's recording, oldest first.
func Files(run fs.FS) []string {
	names, _ := fs.Glob(run, path.Join(folder, "*.zst"))                           // the pattern is well formed
	slices.SortStableFunc(names, func(a, b string) int { return len(a) - len(b) }) // 1000 follows 999
	return names
}
