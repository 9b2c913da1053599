package store_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"meshbench/reports/reporttest"
	"meshbench/reports/store"
)

// runFiles are the openings of what the first release left beside a report.
var runFiles = map[string]string{
	"journal.jsonl":     `{"header":{"invocation":{"Config":"","RunID":"7","Gate":{"Baseline":""}}}}` + "\n",
	"junit.xml":         "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"meshbench\" tests=\"11\"",
	"metrics.prom":      "# HELP meshbench_latency_seconds",
	"report.html":       "<!doctype html>\n<html lang=\"en\">\n<title>Passed · meshbench</title>",
	"comparison.md":     "## ⚠️ No verdict",
	"comparison.json":   "{\n  \"verdict\": \"none\",",
	"logs/sensor.log":   "0.046935 ESP-ROM:esp32s3-20210327\n",
	"recording/001.zst": "\x28\xb5\x2f\xfd\x04",

	"skills_benchmark_7_summary.json": "{}",
}

// usersFiles are what a project's folder may hold. Most bear a run's names, or look like its files.
var usersFiles = map[string]string{
	"src/main.c": "mine", "scratch/deep/notes.txt": "mine", "live.json": "mine", "lock": "mine", ".cache-mine": "mine",
	"hooks.log": "mine", "baseline.json": `{"format":1,"complete":true}`, "comparison.html": "<!doctype html><title>mine</title>",
	"logs/control.log": "mine\n0.046935 appended by a run\n", "logs/panics.log": "0.046935 picked out by grep\n",
	"recording/002.zst": "mine", "recording/voice.wav": "mine", "round-1.jpg": "mine", "empty": "",
	"skills_benchmark_6_summary.json": "{}", "skills_benchmark_7_notes.txt": "mine",
}

func putAll(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		put(t, filepath.Join(dir, name), []byte(text))
	}
}

func allIn(files fs.FS) map[string]string {
	found := map[string]string{}
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found[name] = string(must(fs.ReadFile(files, name)))
		}
		return nil
	})
	return found
}

func TestARunsFilesAndNoOthersArePackedAndPruned(t *testing.T) {
	names := rapid.SliceOfDistinct(rapid.SampledFrom(slices.Sorted(maps.Keys(usersFiles))), rapid.ID)
	rapid.Check(t, func(rt *rapid.T) {
		g, s, theirs := NewWithT(rt), newShelf(t), map[string]string{}
		for _, name := range names.Draw(rt, "names") {
			theirs[name] = usersFiles[name]
		}
		dir := s.add("build")
		putAll(t, dir, runFiles)
		results := allIn(os.DirFS(dir))
		putAll(t, dir, theirs)
		put(t, filepath.Join(dir, store.Scratch, "sensor", "flash"), []byte("left by a killed run"))

		export := must(must(s.Open(dir)).Export(t.Context(), filepath.Join(t.TempDir(), "run.zip")))
		packed := must(s.Open(export.Path))
		defer packed.Close()
		g.Expect(allIn(packed)).To(Equal(results))

		g.Expect(s.Remove(must(s.PlanPruning(store.Retention{})).Remove[0])).To(Succeed())
		g.Expect(allIn(os.DirFS(dir))).To(Equal(theirs))
		if len(theirs) == 0 {
			g.Expect(dir).NotTo(BeAnExistingFile())
		}
	})
}

func TestPruningFollowsNoLink(t *testing.T) {
	g, s, elsewhere := NewWithT(t), newShelf(t), t.TempDir()
	dir := s.add("build")
	put(t, filepath.Join(elsewhere, "sensor.log"), []byte(runFiles["logs/sensor.log"]))
	for _, name := range []string{"logs", store.Scratch} {
		g.Expect(os.Symlink(elsewhere, filepath.Join(dir, name))).To(Succeed())
	}
	g.Expect(s.Remove(must(store.Describe(dir)))).To(Succeed())
	g.Expect(filepath.Join(dir, "logs", "sensor.log")).To(BeARegularFile())
}

func TestAFolderIsRefusedOnlyForAFileThatARunWouldWriteOver(t *testing.T) {
	g := NewWithT(t)
	for name, inTheWay := range map[string]bool{
		"junit.xml": true, "logs": true, "logs/sensor.log": true, "report.html/index.html": true, "hooks.log": true, "recording/a.zst": true,
		"console.log": false, "logs/app.log": false, "scratch/notes.txt": false, "live.json": false,
	} {
		dir := t.TempDir()
		put(t, filepath.Join(dir, name), []byte("mine"))
		for _, err := range []error{store.CheckVacant(dir), store.CheckResumable(dir)} {
			if inTheWay {
				g.Expect(err).To(MatchError(store.ErrNotOurs), name)
			} else {
				g.Expect(err).To(Succeed(), name)
			}
		}
	}
	dir := newShelf(t).add("build")
	putAll(t, dir, runFiles)
	refused(t, store.CheckVacant(dir), "already holds a run")
	g.Expect(store.CheckResumable(dir)).To(Succeed())
	g.Expect(store.WriteFile(dir, "junit.xml", []byte("now someone else's"))).To(Succeed())
	g.Expect(store.WriteFile(dir, "junit.xml", nil)).To(MatchError(store.ErrNotOurs))
}

func TestAnExportReplacesNothingButAnExport(t *testing.T) {
	g, s := NewWithT(t), newShelf(t)
	t.Chdir(t.TempDir())
	export := func(run, target string) error {
		files := must(s.Open(run))
		defer files.Close()
		_, err := files.Export(t.Context(), target)
		return err
	}
	reporttest.Write(t, "a/out", must(s.Side(s.add("a"))).Report)
	reporttest.Write(t, "b/out", must(s.Side(s.add("b"))).Report)
	put(t, "notes.txt", []byte("mine"))
	put(t, "backup.zip", pack("out/report.json", "notes.txt"))
	g.Expect(os.Symlink("a/out", "link")).To(Succeed())

	g.Expect(export("a/out", "")).To(Succeed())
	g.Expect(export("a/out", "")).To(Succeed())
	refused(t, export("b/out", ""), "out.zip is the export of another run")
	refused(t, export("a/out", "link/report.json"), "part of the run")
	refused(t, export("out.zip", "./out.zip"), "part of the run")
	for _, target := range []string{"b/out/report.json", "notes.txt", "link", "b"} {
		refused(t, export("b/out", target), "name another file")
	}
	g.Expect(export("a/out", "backup.zip")).To(MatchError(store.ErrNotOurs))
	g.Expect(export("b/out", "out.zip")).To(Succeed())
}

func TestABaselineReplacesNothingButAReport(t *testing.T) {
	g, s := NewWithT(t), newShelf(t)
	side := must(s.Side(s.add("build")))
	put(t, filepath.Join(s.Root, "_baselines", "notes.json"), []byte(`{"mine":1}`))
	g.Expect(s.SetBaseline("notes", side)).To(MatchError(store.ErrNotOurs))
	g.Expect(s.RemoveBaseline("notes")).To(MatchError(store.ErrNotOurs))
}

func TestThePythonRunnersFilesAreNotReplaced(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	summary := put(t, filepath.Join(dir, "skills_benchmark_7_summary.json"), []byte(`{"results":[{"passed":true}]}`))
	g.Expect(store.CheckCaseFiles(dir, "7")).To(MatchError(store.ErrNotOurs))
	g.Expect(store.CheckCaseFiles(dir, "8")).To(Succeed())
	put(t, summary, []byte(`{"results":[{"passed":true,"status":"passed"}]}`))
	g.Expect(store.CheckCaseFiles(dir, "7")).To(Succeed())
}
