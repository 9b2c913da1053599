package html_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"meshbench/reports/compare"
	"meshbench/reports/history"
	"meshbench/reports/render/browsertest"
	"meshbench/reports/render/html"
	"meshbench/reports/render/rendertest"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

func TestPagesInChromium(t *testing.T) {
	tab := browsertest.Start(t)
	// open returns the page's text with everything unfolded.
	open := func(t *testing.T, name, page string) string {
		t.Helper()
		file := filepath.Join(t.TempDir(), html.FileName)
		if err := os.WriteFile(file, []byte(page), 0o600); err != nil {
			t.Fatal(err)
		}
		tab.Open(t, "file://"+file)
		tab.Eval(t, `document.querySelectorAll("details").forEach(d => d.open = true)`)
		tab.Fits(t, name)
		for what, query := range map[string]string{
			"scripts":        `document.scripts`,
			"outside files":  `document.querySelectorAll('[src], [href]:not([href^="#"], [href^="data:"])')`,
			"dangling links": `[...document.querySelectorAll('a')].filter(a => !document.querySelector(a.getAttribute("href")))`,
		} {
			if n := tab.Eval(t, query+".length"); n != "0" {
				t.Errorf("the page has %s %s", n, what)
			}
		}
		return tab.Text(t)
	}
	noise := words.Line(rendertest.Noise)

	t.Run("run", func(t *testing.T) {
		text := open(t, "run", rendertest.Render(t, html.Run, rendertest.Failing()))
		rendertest.Contains(t, text, "Failed 5 of 8 scenarios judged", noise,
			"safety policy/stop A stop does not hold.", "3 of 10 trials passed", "--firmware '/home/jo/my firmware'", "meshbench trace",
			"expected a refusal got "+noise,
			"closed-loop/sensor-read", "200 samples in 10 rounds", "Slowest sample",
			"Under load", "1/s", "16/s", "heap/control 96.0 KiB", "needs a probe")

		lanes := tab.Eval(t, `[...document.querySelector(".lanes").querySelectorAll("span")].map(s => s.innerText).join(" ")`)
		rendertest.Contains(t, lanes, "llm coordinator guardian control mqtt")
		tab.Click(t, ".failure .lanes .stage-policy")
		rendertest.Contains(t, tab.Eval(t, `document.querySelector(":target").innerText`), "420.00 mqtt security/decision")
	})
	t.Run("comparison", func(t *testing.T) {
		text := open(t, "comparison", rendertest.Render(t, html.Comparison, rendertest.Regression()))
		rendertest.Contains(t, text, "Regressed", "safety policy/stop", "got "+noise, "of it in policy", "policy worse", "Slowest sample", "policy/stop newly failing", "base p95")
		if tab.Eval(t, `document.querySelector(".interval.bad circle").cx.baseVal.valueInSpecifiedUnits > 50`) != "true" {
			t.Error("a slowdown is not drawn to the right of zero")
		}
	})
	t.Run("history", func(t *testing.T) {
		text := open(t, "history", rendertest.Render(t, html.History, rendertest.History()))
		rendertest.Contains(t, text, "1 change for the worse", "runs/x: truncated", "step -25.0%, better", "drift +18.0%, worse", noise, "policy/stop pass rate")
	})
}

func TestDegenerateSamplesAreDrawn(t *testing.T) {
	for _, samples := range [][]float64{nil, {0}, {5}, {5, 5}, {-3, -1}, {1e-300, 1e100}} {
		r := rendertest.Passing(100)
		for i := range r.Metrics {
			r.Metrics[i].Rounds = make([][]float64, len(r.Rounds))
			r.Metrics[i].Rounds[1] = samples
		}
		pages := rendertest.Render(t, html.Run, r) + rendertest.Render(t, html.Comparison, compare.Reports(r, r, nil))
		for _, flaw := range []string{"NaN", "Inf", "ZgotmplZ", `width="-`} {
			if strings.Contains(pages, flaw) {
				t.Errorf("samples %v leave %q in a page", samples, flaw)
			}
		}
	}
}

func TestALongHistoryIsASmallPageThatKeepsItsSpike(t *testing.T) {
	series := history.Series{Name: "loop/read/total", Unit: report.Milliseconds, Kind: report.Timing}
	for i := range 10_000 {
		series.Points = append(series.Points, history.Point{Build: i, Value: 100 + float64(i%7)})
	}
	series.Points[4321].Value = 900
	track := history.Track{Builds: make([]history.Build, len(series.Points)), Metrics: []history.Series{series}}
	page := rendertest.Render(t, html.History, &history.History{Tracks: []history.Track{track}})
	if len(page) > 30_000 || !strings.Contains(page, " 43.21,9.09 ") {
		t.Errorf("want a short page with the spike in it, got %d bytes", len(page))
	}
}

func BenchmarkRun(b *testing.B) {
	r := rendertest.Failing()
	for b.Loop() {
		if err := html.Run(io.Discard, r); err != nil {
			b.Fatal(err)
		}
	}
}

func TestATimelineHasLanesOnlyForWhoTookPart(t *testing.T) {
	drawn, err := html.Timeline("t", report.Evidence{
		Spans: []report.Span{{Lane: "coordinator", Stage: "agent", EndMS: 9}},
		Lines: []report.Line{
			{Source: "control", Text: ">>> tool_exec gpio_write"},
			{AtMS: 2, Source: "sensor", Text: "I (6540) ESPAgent: Presence monitor"},
			{AtMS: 3, Source: "guardian", Text: "E (6541) mqtt: out of memory"},
		},
	})
	for lane, want := range map[string]bool{"control": true, "guardian": true, "coordinator": false, "sensor": false} {
		if got := strings.Contains(string(drawn), "<span>"+lane+"</span>"); err != nil || got != want {
			t.Errorf("a lane for the %s: got %t, want %t (%v)", lane, got, want, err)
		}
	}
}
