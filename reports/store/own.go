package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"github.com/tidwall/gjson"

	"meshbench/reports/report"
)

// ErrNotOurs refuses to replace or remove a file that meshbench cannot prove it made.
var ErrNotOurs = errors.New("meshbench did not make it, and leaves it alone")

func notOurs(path string) error { return fmt.Errorf("%s is in the way: %w", path, ErrNotOurs) }

// subfolders are the folders, inside a run's, that hold results.
var subfolders = []string{"logs", "recording"}

// contents is a run's folder or archive, sorted by who made each thing.
type contents struct {
	results, temporary []string
	// foreign is what the run did not make. A foreign folder stands for all in it.
	foreign []string
	// obstacles are the foreign entries that bear a name which a run writes to.
	obstacles []string
}

func survey(files fs.FS) (c contents, err error) {
	o := ownerOf(files)
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		k, reserved := o.kindOf(name)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == "." || slices.Contains(subfolders, name)):
			return nil
		case entry.IsDir() && name == Scratch, k.temporary && o.is(k, name):
			c.temporary = append(c.temporary, name)
		case reserved && o.is(k, name):
			c.results = append(c.results, name)
		default:
			c.foreign = append(c.foreign, name)
			// Whatever is named so in recording/ would be read as part of it.
			if reserved || name == Scratch || slices.Contains(subfolders, name) || path.Dir(name) == "recording" && path.Ext(name) == ".zst" {
				c.obstacles = append(c.obstacles, name)
			}
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return c, err
}

// CheckVacant says why dir cannot take a new run: it holds one, or a file that a
// run would write over. Files of other names are no hindrance.
func CheckVacant(dir string) error {
	c, err := surveyForWriting(dir)
	if err != nil {
		return err
	}
	for _, name := range c.results {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Size() == 0 {
			continue
		}
		if slices.Contains(c.results, report.FileName) || slices.Contains(c.results, journalName) {
			return fmt.Errorf("%s already holds a run: name another folder, or continue it with `run --resume`", dir)
		}
		return fmt.Errorf("%s already holds another run's %s: name another folder", dir, name)
	}
	return nil
}

// CheckResumable says which file the run in dir would write over if it went on.
func CheckResumable(dir string) error {
	_, err := surveyForWriting(dir)
	return err
}

func surveyForWriting(dir string) (contents, error) {
	c, err := survey(os.DirFS(dir))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return contents{}, nil
	case err != nil:
		return c, fmt.Errorf("the run's folder cannot be made in %s: %w", dir, err)
	case len(c.obstacles) > 0:
		return c, fmt.Errorf("%w; move it, or name another folder", notOurs(filepath.Join(dir, c.obstacles[0])))
	}
	return c, nil
}

// CheckCaseFiles says which file in dir the summary and the logs of a run of case
// files would write over. ESPAgent's Python runner uses the same names.
func CheckCaseFiles(dir, runID string) error {
	summary, _ := os.ReadFile(filepath.Join(dir, casePrefix(runID)+"summary.json"))
	ours := gjson.GetBytes(summary, "results.0.status").Exists() // a key that only meshbench writes
	entries, _ := os.ReadDir(dir)                                // writing there tells what is wrong with it
	names := caseKind(runID).name
	for _, entry := range entries {
		if names.MatchString(entry.Name()) && (!ours || !entry.Type().IsRegular()) {
			return fmt.Errorf("%w; give another --run-id", notOurs(filepath.Join(dir, entry.Name())))
		}
	}
	return nil
}

// WriteFile puts a file in a run's folder, whole or not at all. It replaces only
// a file that the run made.
func WriteFile(dir, name string, content []byte) error {
	if err := CheckReplaceable(dir, name); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, name), content, 0o644, renameio.WithTempDir(dir))
}

// CheckReplaceable says which of the named files WriteFile would refuse to replace.
func CheckReplaceable(dir string, names ...string) error {
	for _, name := range names {
		if target := filepath.Join(dir, name); exists(target) && !ownerOf(os.DirFS(dir)).made(name) {
			return notOurs(target)
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// removeRun deletes what the run in dir made, then each folder that this leaves empty.
func removeRun(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	c, err := survey(root.FS())
	if err != nil {
		return err
	}
	// These go last, so that what a failure leaves is still known for a run.
	last := []string{journalName, report.FileName, lockName}
	names := slices.Concat(c.results, c.temporary)
	slices.SortStableFunc(names, func(a, b string) int { return slices.Index(last, a) - slices.Index(last, b) })
	for _, name := range names {
		if err := root.RemoveAll(name); err != nil {
			return err
		}
	}
	for _, name := range subfolders {
		removeIfEmpty(filepath.Join(dir, name))
	}
	removeIfEmpty(dir)
	return nil
}

// removeIfEmpty removes a folder, but never a file or a link of that name.
func removeIfEmpty(dir string) {
	if info, err := os.Lstat(dir); err == nil && info.IsDir() {
		_ = os.Remove(dir) // it fails if the folder holds anything
	}
}
