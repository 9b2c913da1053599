package export_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"meshbench/firmware/testenv"
	"meshbench/reports/render/export"
	"meshbench/reports/render/rendertest"
	"meshbench/reports/report"
)

func TestBenchstatComparesTwoBuilds(t *testing.T) {
	args := []string{"run", "golang.org/x/perf/cmd/benchstat"}
	for _, r := range []*report.Report{rendertest.Passing(100), rendertest.Failing()} {
		r.Metrics[len(r.Metrics)-1].Name = "two words\n" + rendertest.Noise
		file := filepath.Join(t.TempDir(), "run.txt")
		if err := os.WriteFile(file, []byte(rendertest.Render(t, export.GoBench, r)), 0o600); err != nil {
			t.Fatal(err)
		}
		args = append(args, r.Build.ID+"="+file)
	}
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "go"), args...).CombinedOutput()
	if err != nil || strings.Contains(string(out), "run.txt:") {
		t.Fatalf("benchstat: %v\n%s", err, out)
	}
	rendertest.Contains(t, string(out), "bench: lab-2", "sec/op vs base", "Two_words", "messages/op", "96.00Ki")
	slower := regexp.MustCompile(`Closed-loop/sensor-read/total +7\d\d\.\dm .* 8\d\d\.\dm .*\+1\d\.\d+% \(p=0.000 n=10\)`)
	if !slower.Match(out) {
		t.Errorf("no slowdown from about 730 ms to 810 ms over 10 rounds in:\n%s", out)
	}
}
