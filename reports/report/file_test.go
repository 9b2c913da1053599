package report_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"meshbench/reports/report"
	"meshbench/reports/reporttest"
)

// stored uses every key of format 1. It must never be edited: users' baselines look like it.
const stored = "testdata/format-1.json"

func TestStoredReportOpensWithNothingLost(t *testing.T) {
	r, err := report.Read(stored)
	if err != nil {
		t.Fatal(err)
	}
	if got := r.Metrics[0].Summary(); got.Samples != 4 || got.P50 != 1.2 || got.Rounds != 2 {
		t.Errorf("summary %+v", got)
	}
	var again bytes.Buffer
	original, err := os.ReadFile(stored)
	var want, got map[string]any
	if err := errors.Join(err, report.Encode(&again, r), json.Unmarshal(original, &want), json.Unmarshal(again.Bytes(), &got)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := reporttest.Arbitrary().Draw(t, "report")
		var data bytes.Buffer
		if err := report.Encode(&data, want); err != nil {
			t.Fatal(err)
		}
		cut := rapid.IntRange(0, data.Len()-2).Draw(t, "cut")
		if _, err := report.Decode("cut.json", bytes.NewReader(data.Bytes()[:cut])); err == nil || !strings.HasPrefix(err.Error(), "cut.json: truncated") {
			t.Fatalf("cut at byte %d: %v", cut, err)
		}
		got, err := report.Decode("whole.json", &data)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	})
}

func TestReportSavedByAnotherToolIsTheSame(t *testing.T) {
	want, err := report.Read(stored)
	data, readErr := os.ReadFile(stored)
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	text := strings.ReplaceAll(string(data), "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{"\ufeff" + text, utf16, regexp.MustCompile(`(": \d+),`).ReplaceAllString(text, "$1.0,")} {
		got, err := report.Decode("saved.json", strings.NewReader(saved))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Error(err, diff)
		}
	}
}

func TestBadReportsAreRefusedWithTheCause(t *testing.T) {
	metric := func(keys string) string { return `{"format":1,"metrics":[{"name":"a/total",` + keys + `}]}` }
	const timing = `"kind":"timing","better":"lower",`
	for text, cause := range map[string]string{
		`<testsuites/>`:                        "not JSON",
		`[1,2]`:                                "not a meshbench report",
		`{"benchmarks":[]}`:                    `no "format" number`,
		`{"format":"pytest"}`:                  `no "format" number`,
		`{"format":1,"seed":0.5}`:              "/seed: want a whole number",
		`{"format":1}`:                         `neither "scenarios" nor "metrics"`,
		`{"metrics":{"a":1},"format":2}`:       "format 2 is newer",
		`{"format":1,"metrics":[]} {}`:         "not JSON",
		metric(`"kind":"speed"`):               `unknown kind "speed"`,
		metric(`"kind":"gauge"`):               `"better"`,
		metric(timing + `"rounds":[1,2]`):      "rounds",
		metric(timing + `"rounds":[["1"]]`):    "rounds",
		metric(timing + `"rounds":[[1,null]]`): "null",
		metric(timing + `"rounds":[[NaN]]`):    "not JSON",
		metric(timing + `"rounds":[[1e200]]`):  "impossible sample",
		strings.Repeat("[", 1<<20):             "not a meshbench report",

		`{"format":1,"metrics":[],"rounds":[{"floor_ms":[1e308]}]}`:                                                       "round 1 has the impossible floor",
		`{"format":1,"rounds":[{}` + strings.Repeat(",{}", 4000) + `],"metrics":[{}` + strings.Repeat(",{}", 4000) + `]}`: "past the limit",

		`{"format":1,"scenarios":[{"id":"a","status":"failed","trials":9000000000000000000}]}`: "0 passes in 9000000000000000000 trials",
		`{"format":1,"scenarios":[{"id":"a","status":"ok"}]}`:                                  `unknown status "ok"`,
		`{"format":1,"scenarios":[{"id":"a","status":"passed","passes":2,"trials":1}]}`:        "2 passes in 1 trials",
		`{"format":1,"scenarios":[{"id":"a","status":"passed"},{"id":"a","status":"failed"}]}`: "used twice",
	} {
		_, err := report.Decode("bad.json", strings.NewReader(text))
		if err == nil || !strings.HasPrefix(err.Error(), "bad.json: ") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.80s: got %.200v, want the file's name and %q", text, err, cause)
		}
	}
}

func TestReportOfTooManyEntriesIsRefused(t *testing.T) {
	list := func(entry string, times int) string { return "[" + entry + strings.Repeat(","+entry, times-1) + "]" }
	for keys, cause := range map[string]string{
		`"scenarios":` + list("{}", 1<<20):                                "/scenarios has more than",
		`"scenarios":` + list("null", 1<<20):                              "/scenarios has more than",
		`"metrics":[{"rounds":` + list("[]", 1<<20) + "}]":                "/metrics/0/rounds has more than",
		`"scenarios":` + list(`{"failures":`+list("{}", 200_000)+"}", 21): "objects",
	} {
		_, err := report.Decode("huge.json", strings.NewReader(`{"format":1,`+keys+"}"))
		if err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%.40s: got %.200v, want the limit and %q", keys, err, cause)
		}
	}
	soak := `{"format":1,"metrics":[{"name":"a","kind":"gauge","better":"lower","rounds":[` + list("1", 1<<20) + "]}]}"
	if _, err := report.Decode("soak.json", strings.NewReader(soak)); err != nil {
		t.Errorf("a round of a million samples: %v", err)
	}
}

func TestReaderKeepsTheWholeOldReportDuringAWrite(t *testing.T) {
	dir := reporttest.Write(t, t.TempDir(), reporttest.Run("old"))
	file, err := os.Open(filepath.Join(dir, report.FileName))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reporttest.Write(t, dir, reporttest.Run("new"))
	data, err := io.ReadAll(file)
	if entries, _ := os.ReadDir(dir); err != nil || !bytes.Contains(data, []byte(`"id":"old"`)) || len(entries) != 1 {
		t.Errorf("read %s, %v; the folder holds %v", data, err, entries)
	}
}
