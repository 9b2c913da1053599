package rendertest_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"meshbench/reports/compare"
	"meshbench/reports/history"
	"meshbench/reports/render/export"
	"meshbench/reports/render/html"
	"meshbench/reports/render/junit"
	"meshbench/reports/render/markdown"
	"meshbench/reports/render/outline"
	"meshbench/reports/render/prom"
	"meshbench/reports/render/rendertest"
	"meshbench/reports/render/text"
	"meshbench/reports/report"
)

// judgeable has enough rounds and samples to reach every test of the gate.
const judgeable = `{"format":1,"complete":true,"build":{"id":"a"},"rig":{"kind":"local","llm":"live m","emulated":true},
"rounds":[{"floor_ms":[0.2,0.3],"pair":"1"},{"floor_ms":[0.2,9]},{},{},{}],
"scenarios":[{"id":"model/a","suite":"model","status":"failed","passes":3,"trials":5,
"slowest":{"spans":[{"lane":"llm","stage":"llm","start_ms":0,"end_ms":2}],"lines":[{"at_ms":1,"source":"llm"}]}}],
"metrics":[{"name":"model/a/total","scenario":"model/a","unit":"ms","kind":"timing","better":"lower","rounds":[[1,2,3,4],[2,3,4,5],[1,1,2,9],[3,3,3,3],[2,4,6,8]]},
{"name":"model/a/policy","scenario":"model/a","unit":"ms","kind":"timing","better":"lower","rounds":[[1],[0],[1],[2],[1]]},
{"name":"model/a/tool-choice","scenario":"model/a","kind":"gauge","better":"higher","rounds":[[1],[0]]},
{"name":"l/rate-5/latency","scenario":"l","unit":"ms","kind":"timing","better":"lower","rounds":[[4,5]]},
{"name":"l/sustained-rate","scenario":"l","kind":"gauge","better":"higher","rounds":[[5]]},
{"name":"l/messages","scenario":"l","kind":"count","better":"lower","rounds":[[4,4]]}]}`

func FuzzAnyReportsThatReadAreComparedAndRendered(f *testing.F) {
	everyKey, err := os.ReadFile("../../report/testdata/format-1.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(everyKey, []byte(judgeable))
	f.Add([]byte(judgeable), []byte(judgeable))
	f.Fuzz(func(t *testing.T, baseText, newText []byte) {
		base, baseErr := report.Decode("base", bytes.NewReader(baseText))
		next, newErr := report.Decode("new", bytes.NewReader(newText))
		if baseErr == nil && newErr == nil {
			useInEveryWay(t, base, next)
		}
	})
}

// Changing bytes seldom makes an extreme number, so this puts them in the place of others.
func FuzzAnyNumbersAreComparedAndRendered(f *testing.F) {
	extremes := []string{"0", "1", "-1", "5e-324", "1e-300", "1e-11", "1.0000000000000002", "2147483647", "1e100", "-1e100", "1e308"}
	number := regexp.MustCompile(`[:,\[][\d.]+`)
	withNumbers := func(choices []byte) (*report.Report, error) {
		return report.Decode("numbers", bytes.NewReader(number.ReplaceAllFunc([]byte(judgeable), func(old []byte) []byte {
			if len(choices) == 0 {
				return old
			}
			choice := int(choices[0]) % (2 * len(extremes))
			if choices = choices[1:]; choice >= len(extremes) {
				return old
			}
			return slices.Concat(old[:1], []byte(extremes[choice]))
		})))
	}
	kept := bytes.Repeat([]byte{byte(len(extremes))}, len(number.FindAllString(judgeable, -1)))
	f.Add(kept, kept)
	f.Fuzz(func(t *testing.T, baseChoices, newChoices []byte) {
		base, baseErr := withNumbers(baseChoices)
		next, newErr := withNumbers(newChoices)
		if baseErr == nil && newErr == nil {
			useInEveryWay(t, base, next)
		}
	})
}

func useInEveryWay(t *testing.T, base, next *report.Report) {
	pooled := report.Pool([]*report.Report{base, next})
	for _, r := range []*report.Report{next, pooled} {
		render(t, r, r, text.Run, markdown.Run, html.Run, junit.Run, export.CSV, export.Samples, export.GoBench, prom.Run, report.Encode)
	}
	result := compare.Reports(base, next, nil)
	asText := func(w io.Writer, c *compare.Result) error { return text.Write(w, outline.Comparison(c, outline.Brief)) }
	render(t, pooled, result, asText, markdown.Comparison, html.Comparison, asJSON)

	var dirs []string
	for i, r := range []*report.Report{base, next} {
		build := *r
		build.Build.ID, build.Rig = strconv.Itoa(i), next.Rig
		dirs = append(dirs, t.TempDir())
		if err := os.WriteFile(filepath.Join(dirs[i], report.FileName), []byte(rendertest.Render(t, report.Encode, &build)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	render(t, pooled, history.Load(dirs, history.Options{}), text.History, markdown.History, html.History, asJSON)
}

// render fails on a number that is none, unless the source spells one in its text.
func render[T any](t *testing.T, source *report.Report, result T, renderers ...func(io.Writer, T) error) {
	for i, renderer := range renderers {
		out := rendertest.Render(t, renderer, result)
		for _, flaw := range []string{"NaN", "+Inf", "-Inf", "ZgotmplZ"} {
			if at := strings.Index(out, flaw); at >= 0 && !strings.Contains(rendertest.Render(t, report.Encode, source), flaw) {
				t.Fatalf("renderer %d of %T wrote %q", i, result, out[max(0, at-80):at+len(flaw)])
			}
		}
	}
}

func asJSON[T any](w io.Writer, value T) error { return json.NewEncoder(w).Encode(value) }
