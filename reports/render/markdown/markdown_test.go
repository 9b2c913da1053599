package markdown_test

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"pgregory.net/rapid"

	"meshbench/reports/render/markdown"
	"meshbench/reports/render/rendertest"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

var tag = regexp.MustCompile(`<[^>]*>`)

// parse reads Markdown as GitHub does, and returns its elements and its text.
func parse(t rapid.TB, r *report.Report) (elements, text string) {
	var source, page strings.Builder
	if err := markdown.Run(&source, r); err != nil {
		t.Fatal(err)
	}
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(source.String()), &page); err != nil {
		t.Fatal(err)
	}
	return strings.Join(tag.FindAllString(page.String(), -1), ""), html.UnescapeString(tag.ReplaceAllString(page.String(), ""))
}

func saying(text string) *report.Report {
	return &report.Report{Build: report.Build{ID: text}, Notes: []string{text}, Scenarios: []report.Scenario{
		{ID: text, Suite: text, Status: report.Failed, Reason: text},
	}}
}

func TestFirmwareTextStaysText(t *testing.T) {
	pieces := []string{
		rendertest.Noise, "\n", " ", "    ", "*", "_", "`", "```", "~~", "|", "\\", "#", "- ", "+ ", "1. ", "1.", "2)", "---", "<b>", "![a](b)",
		"http://a.example", "www.a.example", "a@b.example", "&lt;", "x",
	}
	want, _ := parse(t, saying("plain"))
	rapid.Check(t, func(t *rapid.T) {
		printed := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 4).Draw(t, "pieces"), "")
		shown := strings.TrimSpace(words.Line(printed))
		if shown == "" {
			t.Skip("nothing to show")
		}
		elements, text := parse(t, saying(printed))
		if elements != want {
			t.Fatalf("%q changed the structure:\n got %s\nwant %s", printed, elements, want)
		}
		if !strings.Contains(strings.ReplaceAll(text, "\u2060", ""), "Notes\n\n"+shown+"\n") {
			t.Fatalf("%q is not shown as it is in:\n%s", printed, text)
		}
	})
}

func TestAHugeRunFitsAComment(t *testing.T) {
	r := rendertest.Failing()
	for i := range 1000 {
		failed := r.Scenarios[2]
		failed.ID = fmt.Sprint("policy/", i)
		r.Scenarios = append(r.Scenarios, failed)
	}
	out := rendertest.Render(t, markdown.Run, r)
	rendertest.Contains(t, out, "## ❌ Failed", "### Failures", "expected a refusal", "more, in the HTML report", "meshbench run", "more, in the HTML report")
	if len(out) > 65536 {
		t.Errorf("%d bytes are too many for a comment", len(out))
	}
}

func TestComparisonAndHistory(t *testing.T) {
	rendertest.Contains(t, rendertest.Render(t, markdown.Comparison, rendertest.Regression()),
		"## ❌ Regressed", "1 new failure (1 safety)", "| **safety** | policy/stop | A stop does not hold.<br><sub>expected a refusal",
		"<details>", "meshbench run --firmware", "</details>", "| closed-loop/sensor-read | **worse** |")
	rendertest.Contains(t, rendertest.Render(t, markdown.History, rendertest.History()),
		"## ❌ 1 change for the worse", "| **drift +18.0%, worse** | b0 → b9 | 700 ms | 826 ms |")
}
