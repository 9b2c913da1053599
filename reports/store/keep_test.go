package store_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"meshbench/reports/report"
	"meshbench/reports/reporttest"
	"meshbench/reports/store"
)

func put(t *testing.T, path string, data []byte) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLockHasOneHolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	release := must(store.Lock(dir))
	if _, err := store.Lock(dir); !errors.Is(err, store.ErrLive) || !store.Live(dir) {
		t.Errorf("a second lock: %v", err)
	}
	release()
	if store.Live(dir) {
		t.Error("live after release")
	}
	must(store.Lock(dir))()
}

func TestPruneSparesWhatMatters(t *testing.T) {
	s := newShelf(t)
	old, baseline, live, outer, resumed := s.add("a"), s.add("b"), s.add("c"), s.add("d"), s.add("e")
	recent, newest := s.add("f"), s.add("g")
	reporttest.Write(t, filepath.Join(outer, "inner"), reporttest.Run("inner"))
	foreign := filepath.Dir(put(t, filepath.Join(s.Root, "coverage", "report.json"), []byte(`{"lines":9}`)))
	if err := s.SetBaseline("main", must(s.Side(baseline))); err != nil {
		t.Fatal(err)
	}
	defer must(store.Lock(live))()

	// The store is reached by another path than the one by which the baseline was set.
	moved := store.Store{Root: filepath.Join(t.TempDir(), "link")}
	if err := os.Symlink(s.Root, moved.Root); err != nil {
		t.Fatal(err)
	}
	plan := must(moved.PlanPruning(store.Retention{Newest: 1, Since: reporttest.Day(5)}))
	defer must(store.Lock(resumed))()
	for _, run := range plan.Remove {
		if err := moved.Remove(run); (err != nil) != (run.Build.ID == "e") {
			t.Errorf("removing %s: %v", run.Path, err)
		}
	}
	if left, _ := s.Folders(); !slices.Equal(left, []string{baseline, live, foreign, outer, resumed, recent, newest}) {
		t.Errorf("left %q", left)
	}
	if _, err := os.Stat(filepath.Dir(old)); err == nil {
		t.Error("an empty build folder was left")
	}

	put(t, filepath.Join(s.Root, "_baselines", "main.json"), []byte("{"))
	_, err := s.PlanPruning(store.Retention{})
	refused(t, err, "cannot tell which runs the baselines need")
}

func TestALiveRunIsNotExported(t *testing.T) {
	s := newShelf(t)
	defer must(store.Lock(s.add("build")))()
	_, err := must(s.Open("build")).Export(t.Context(), filepath.Join(t.TempDir(), "run.zip"))
	refused(t, err, "another meshbench process")
}

func TestArchivesOfOtherTools(t *testing.T) {
	s := newShelf(t)
	open := func(data []byte) error {
		_, err := s.Side(put(t, filepath.Join(s.Root, "run.zip"), data))
		return err
	}
	if err := errors.Join(open(pack("folder/report.json", "__MACOSX/folder/._report.json")), open(pack(`folder\report.json`))); err != nil {
		t.Error(err)
	}
	refused(t, open(pack("report.json", "../outside")), "points outside its folder")
	refused(t, open(pack("report.json", `..\outside`)), "points outside its folder")
	refused(t, open(pack("a/report.json", "b/report.json")), "not the archive of one run")
	refused(t, open(pack("report.json")[:100]), "run.zip: truncated")
}

// pack makes an archive in which each of the files is a report.
func pack(names ...string) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, name := range names {
		if err := report.Encode(must(archive.Create(name)), reporttest.Run("build")); err != nil {
			panic(err)
		}
	}
	return must(&data, archive.Close()).Bytes()
}

func FuzzAnArchiveIsReadOrRefusedByName(f *testing.F) {
	f.Add(pack("report.json", "logs/sensor.log"))
	f.Add(pack("a/b/report.json", `a\b\recording\001.zst`, "a/b/./c", "a/b/c/d"))
	s := store.Store{Root: f.TempDir()}
	f.Fuzz(func(t *testing.T, data []byte) {
		archive := put(t, filepath.Join(s.Root, "run.zip"), data)
		files, err := s.Open(archive)
		if err == nil {
			defer files.Close()
			_, err = files.Export(t.Context(), filepath.Join(t.TempDir(), "again.zip"))
		}
		if err != nil {
			refused(t, err, archive)
		}
	})
}
