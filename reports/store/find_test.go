package store_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"meshbench/reports/report"
	"meshbench/reports/reporttest"
	"meshbench/reports/store"
)

// shelf is a store to which a test adds runs, a day apart.
type shelf struct {
	store.Store
	t    *testing.T
	days int
}

func newShelf(t *testing.T) *shelf { return &shelf{Store: store.Store{Root: t.TempDir()}, t: t} }

func (s *shelf) add(build string, changes ...func(*report.Report)) string {
	s.t.Helper()
	s.days++
	r := reporttest.Run(build, reporttest.Timing("loop/read/total", reporttest.Steady(5, 2, 1)))
	r.Started, r.RunID = reporttest.Day(s.days), fmt.Sprint("RUN", s.days)
	for _, change := range changes {
		change(r)
	}
	return reporttest.Write(s.t, store.Folder(s.Root, r.Build, r.Started), r)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func refused(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got the error %v, want %q", err, cause)
	}
}

func expectPaths(t *testing.T, side *store.Side, want ...string) {
	t.Helper()
	if !slices.Equal(side.Paths, want) {
		t.Errorf("got %q (%q), want %q", side.Paths, side.Notes, want)
	}
}

func labelled(r *report.Report) { r.Build.Label = "main" }
func onBoards(r *report.Report) { r.Rig.Kind = "hil" }
func killed(r *report.Report)   { r.Complete = false }

func TestFoldersAreUniqueAndStayInTheStore(t *testing.T) {
	seen := map[string]bool{}
	for _, id := range []string{"abc", "abc", "../../up", "", "..", "_baselines", strings.Repeat("温/", 300)} {
		dir := store.Folder("root", report.Build{ID: id}, reporttest.Day(0))
		parts := strings.Split(dir, "/")
		if seen[dir] || len(parts) != 3 || parts[0] != "root" || len(parts[1]) > 255 || strings.ContainsAny(parts[1][:1], "._") {
			t.Errorf("build %q: %s", id, dir)
		}
		seen[dir] = true
	}
}

func TestNamesOfASide(t *testing.T) {
	s := newShelf(t)
	a1, a2, b := s.add("abcd11", labelled), s.add("abcd11"), s.add("abcd22", labelled)
	for ref, want := range map[string][]string{
		a1: {a1}, filepath.Join(a1, "report.json"): {a1}, filepath.Base(a1): {a1}, "RUN2": {a2},
		filepath.Dir(a1): {a1, a2}, "abcd11": {a1, a2}, "abcd1": {a1, a2}, "main": {b}, "latest": {b},
	} {
		expectPaths(t, must(s.Side(ref)), want...)
	}
	for ref, cause := range map[string]string{
		"abcd": "2 builds", s.Root: "2 builds", "abc": "no such file", t.TempDir(): "holds no report.json", "": "empty",
	} {
		_, err := s.Side(ref)
		refused(t, err, cause)
	}
}

func TestSidesMeetOnARigAndShareNoRun(t *testing.T) {
	s := newShelf(t)
	local, _, next := s.add("old"), s.add("old", onBoards), s.add("new")
	base, _, err := s.Sides("old", "new")
	expectPaths(t, must(base, err), local)

	again := s.add("new")
	base, _, err = s.Sides("new", again)
	expectPaths(t, must(base, err), next)
}

func TestPoolingLeavesOutOnlyWhatOtherRunsMadeGood(t *testing.T) {
	lose := func(id string) func(*report.Report) {
		return func(r *report.Report) { r.Scenarios = []report.Scenario{reporttest.Scenario(id, report.Error, 0, 0)} }
	}
	s := newShelf(t)
	sound := s.add("build")
	s.add("build", killed)
	s.add("build", lose("loop/read"))
	expectPaths(t, must(s.Side("build")), sound)

	neverJudged := s.add("build", lose("policy/deny"))
	side := must(s.Side("build"))
	expectPaths(t, side, sound, neverJudged)
	if got := side.Report.Verdict().Outcome; got != report.NoVerdict {
		t.Errorf("a lost scenario was pooled into the verdict %s", got)
	}
}

func TestNoRoundCountsTwice(t *testing.T) {
	s := newShelf(t)
	id := func(id string) func(*report.Report) { return func(r *report.Report) { r.RunID = id } }
	s.add("build", id("A"))
	s.add("build", id("C"))
	merged, copied := s.add("build", id("A+B")), s.add("build", id("C"))
	expectPaths(t, must(s.Side("build")), merged, copied)
}

func TestABuildsShardsAreIncompleteUntilAllAreThere(t *testing.T) {
	s := newShelf(t)
	for i := 1; i <= 3; i++ {
		dir := s.add("build", func(r *report.Report) { r.Selection.Shard = fmt.Sprint(i, "/3") })
		for ref, want := range map[string]bool{"build": i == 3, s.Root: i == 3, dir: true, store.Latest: true} {
			if got := must(s.Side(ref)).Report.Complete; got != want {
				t.Errorf("with %d of 3 shards, %s is complete: %t", i, ref, got)
			}
		}
	}
}

func TestLatestIsNeverAnOlderRunInPlaceOfAnUnreadableOne(t *testing.T) {
	s := newShelf(t)
	sound, torn := s.add("old"), put(t, filepath.Join(s.add("new"), report.FileName), []byte(`{"format": 1, "build"`))
	touch := func(when time.Time) {
		if err := os.Chtimes(torn, when, when); err != nil {
			t.Fatal(err)
		}
	}
	touch(time.Now().Add(time.Minute))
	_, err := s.Side(store.Latest)
	refused(t, err, "the newest run cannot be read")
	touch(time.Now().Add(-time.Hour))
	expectPaths(t, must(s.Side(store.Latest)), sound)
}

func TestBaselineStaysAsItWasSet(t *testing.T) {
	s := newShelf(t)
	s.add("build", labelled)
	if err := s.SetBaseline("main", must(s.Side("build"))); err != nil {
		t.Fatal(err)
	}
	s.add("build")
	s.add("other", labelled)
	if r := must(s.Side("main")).Report; r.Build.ID != "build" || len(r.Rounds) != 5 {
		t.Errorf("the baseline moved to %d rounds of %s", len(r.Rounds), r.Build.ID)
	}
	for _, name := range []string{"../up", "a/b", "", ".hidden", "latest"} {
		refused(t, s.SetBaseline(name, must(s.Side("build"))), "cannot name a baseline")
	}
	refused(t, s.SetBaseline("half", must(s.Side(s.add("half", killed)))), "incomplete")
}

func TestABaselineQuotesNoSource(t *testing.T) {
	s := newShelf(t)
	side := must(s.Side(s.add("build")))
	side.Report.Coverage = report.Coverage{{Path: "main.c", Missed: []report.SourceLine{{Number: 1, Text: "return 1;"}}}}
	if err := s.SetBaseline("main", side); err != nil {
		t.Fatal(err)
	}
	if kept := must(s.Side("main")).Report.Coverage; kept != nil {
		t.Errorf("the baseline holds %v", kept)
	}
}

func TestListingFollowsAChangedReportAndSurvivesADamagedCache(t *testing.T) {
	s := newShelf(t)
	dir := s.add("build", killed)
	outcome := func() report.Outcome { return must(store.Describe(dir)).Outcome }
	before := outcome()
	r := must(report.Read(dir))
	r.Complete = true
	reporttest.Write(t, dir, r)
	after := outcome()
	if err := os.Truncate(must(filepath.Glob(filepath.Join(dir, ".cache-*")))[0], 200); err != nil {
		t.Fatal(err)
	}
	if again := outcome(); before != report.NoVerdict || after != report.RunPassed || again != after {
		t.Errorf("outcomes %s, %s and %s", before, after, again)
	}
}

func TestAReportNamedFromItsOwnFolderFindsItsRecording(t *testing.T) {
	s := newShelf(t)
	t.Chdir(s.add("a", func(r *report.Report) { r.Scenarios[0].Failures = make([]report.Evidence, 1) }))
	if err := os.Mkdir("recording", 0o700); err != nil {
		t.Fatal(err)
	}
	if got, want := must(s.Side(report.FileName)).Report.Scenarios[0].Failures[0].Run, must(os.Getwd()); got != want {
		t.Errorf("the recording is in %q, want %q", got, want)
	}
}
