package explore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"meshbench/reports/render/words"
	"meshbench/reports/report"
	"meshbench/reports/store"
)

// defaultRoot has a folder for each search that found something and was given none.
const defaultRoot = "reports/explored"

// folder takes the files of failures.
type folder struct {
	build report.Build
	dir   func() (string, error)
}

// newFolder makes sure that the user's folder can be written, before any time is spent.
func newFolder(dir string) (*folder, error) {
	f := &folder{dir: func() (string, error) { return dir, nil }}
	if dir == "" {
		f.dir = sync.OnceValues(func() (string, error) {
			dir := store.Folder(defaultRoot, f.build, time.Now())
			return dir, errors.Join(store.HideFromGit(defaultRoot), os.MkdirAll(dir, 0o777))
		})
		return f, nil
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	probe, err := os.CreateTemp(dir, ".meshbench-")
	if err != nil {
		return nil, err
	}
	return f, errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// write adds a failure's file, under a number if its name is taken.
func (f *folder) write(failure Failure, q sequence) (path string, err error) {
	text, err := q.file().Text()
	if err != nil {
		return "", err
	}
	dir, err := f.dir()
	if err != nil {
		return "", err
	}
	text = fmt.Appendf(nil, "# %s: %s\n%s", failure.ID, words.Line(failure.Headline()), text)
	for n, name := 2, failure.name(); ; n, name = n+1, fmt.Sprintf("%s-%d", failure.name(), n) {
		path = filepath.Join(dir, name+".yaml")
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err == nil {
			_, err = file.Write(text)
			err = errors.Join(err, file.Close())
		}
		return path, err
	}
}
