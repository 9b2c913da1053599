package watch

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"meshbench/firmware/userfile"
	"meshbench/rig"
	"meshbench/suites/scenariofile"
)

// How long files must stay as they are before they are read. An editor saves in
// a few steps, and a linker in many.
const (
	quietAfterSave  = 15 * time.Millisecond
	quietAfterBuild = 500 * time.Millisecond
)

// stamp tells one version of a file from the next.
type stamp struct{ size, modified int64 }

// listing is the files of one kind, as they were at some moment.
type listing map[string]stamp

// changedSince lists the files that were added, altered or removed.
func (l listing) changedSince(earlier listing) []string {
	all := maps.Clone(l)
	maps.Copy(all, earlier)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool { return l[path] == earlier[path] })
}

// state is all that is watched.
type state struct{ scenarios, files, rig listing }

func (s state) equal(other state) bool {
	return maps.Equal(s.scenarios, other.scenarios) && maps.Equal(s.files, other.files) && maps.Equal(s.rig, other.rig)
}

// scanner tells when files change. A notification only makes it scan again, so
// it does not matter whether an editor writes a file or renames one over it.
type scanner struct {
	Paths
	notifier *fsnotify.Watcher
}

func (s scanner) scan() state {
	now := state{
		scenarios: s.list(s.Scenarios, scenariofile.Extensions()...),
		files:     s.list([]string{s.Files}),
		rig:       s.list(s.Rig, ".bin"),
	}
	maps.Copy(now.rig, s.list(s.Source))
	return now
}

// list also subscribes to every folder that it meets. What it cannot read now,
// the run that needs it reports.
func (s scanner) list(paths []string, extensions ...string) listing {
	found := listing{}
	for _, path := range paths {
		if path == "" {
			continue
		}
		_ = s.notifier.Add(filepath.Dir(filepath.Clean(path)))
		_ = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || !entry.IsDir():
				return nil
			case name != "." && userfile.Incidental(name):
				return fs.SkipDir
			}
			_ = s.notifier.Add(filepath.Join(path, name))
			return nil
		})
		files, _ := userfile.Find(path, extensions...)
		for _, file := range files {
			if target, err := filepath.EvalSymlinks(file); err == nil && target != file {
				_ = s.notifier.Add(filepath.Dir(target))
			}
			if info, err := os.Stat(file); err == nil {
				found[file] = stamp{info.Size(), info.ModTime().UnixNano()}
			}
		}
	}
	return found
}

// next waits until the files differ from a state, and have stopped changing.
func (s scanner) next(ctx context.Context, known state) (state, error) {
	for seen := known; ; {
		s.drainEvents()
		now := s.scan()
		switch {
		case !now.equal(seen):
			quiet := quietAfterSave
			if !maps.Equal(now.rig, known.rig) {
				quiet = quietAfterBuild
			}
			if err := rig.Sleep(ctx, quiet); err != nil {
				return known, err
			}
			seen = now
		case !now.equal(known):
			return now, nil
		default:
			select {
			case <-s.notifier.Events:
			case <-s.notifier.Errors: //nolint:errcheck // events were lost, which the next scan makes up for
			case <-ctx.Done():
				return known, ctx.Err()
			}
		}
	}
}

func (s scanner) drainEvents() {
	for range len(s.notifier.Events) {
		<-s.notifier.Events
	}
}
