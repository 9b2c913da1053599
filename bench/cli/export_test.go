package cli_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"meshbench/bench/benchtest"
	"meshbench/reports/render/rendertest"
	"meshbench/reports/report"
)

func TestReportPrintsAFailedRunInEachFormat(t *testing.T) {
	dir := t.TempDir()
	if err := report.Write(dir, rendertest.Failing()); err != nil {
		t.Fatal(err)
	}
	for format, opening := range map[string]string{
		"text": "FAILED", "html": "<!doctype html>", "markdown": "## ❌ Failed", "junit": "<?xml", "csv": "build,suite,",
		"samples": "build,scenario,", "gobench": "# build", "prometheus": "# HELP meshbench_", "json": `{"format":1`,
	} {
		if exit := benchtest.Expect(t, 0, "report", dir, "--format", format); !strings.HasPrefix(exit.Out, opening) {
			t.Errorf("%s does not begin with %q: %s", format, opening, exit)
		}
	}
	rendertest.Contains(t, benchtest.Expect(t, 2, "view", dir).Err, dir, "holds no recording")
}

func TestBadInputToReportViewAndMetrics(t *testing.T) {
	for complaint, args := range map[string][]string{
		"absent":             {"report", "absent"},
		"must be one of":     {"report", "--format", "pdf"},
		"not both":           {"view", "out", "--broker", "mqtt://127.0.0.1:1883"},
		"needs --broker":     {"view", "--prefix", "lab"},
		"such as mqtt://":    {"view", "--broker", "me:hunter2@127.0.0.1"},
		"such as http://":    {"run", "--push-gateway", "me:hunter2@127.0.0.1"},
		"expected HOST:PORT": {"run", "--metrics-listen", "9464"},
	} {
		if exit := benchtest.Expect(t, 2, args...); !strings.Contains(exit.Err, complaint) || strings.Contains(exit.Err, "hunter2") {
			t.Errorf("%q: want %q and no password, got %s", args, complaint, exit)
		}
	}
}

func TestBrokenMetricsOnlyDegradeARun(t *testing.T) {
	g := gomega.NewWithT(t)
	pushed := make(chan string, 1)
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pushed <- r.Method + " " + r.URL.Path
		http.Error(w, "disk full", http.StatusInternalServerError)
	}))
	defer gateway.Close()
	dir := filepath.Join(t.TempDir(), "run")
	exit := benchtest.Expect(t, 0, "run", "--only", "closed-loop/status-light", "--rounds", "1", "--samples", "1", "--out", dir,
		"--push-gateway", gateway.URL, "--metrics-listen", gateway.Listener.Addr().String())

	rendertest.Contains(t, exit.Out, "PASSED", "metrics was degraded", "address already in use", "push-gateway was degraded", "disk full")
	g.Expect(pushed).To(gomega.Receive(gomega.HavePrefix("PUT /metrics/job/meshbench/")))
	g.Expect(os.ReadFile(filepath.Join(dir, "report.html"))).To(gomega.ContainSubstring("push-gateway was degraded"))
	g.Expect(os.ReadFile(filepath.Join(dir, "metrics.prom"))).To(gomega.ContainSubstring(`meshbench_run_verdict{verdict="passed"} 1`))
}

func TestARunIsWatchedLiveAndThenPlayedBack(t *testing.T) {
	g := gomega.NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	g.SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	dir := filepath.Join(t.TempDir(), "run")

	metrics, stopRun := startServing(t, "run", "--only", "closed-loop/status-light", "--rounds", "1000", "--out", dir, "--metrics-listen", "127.0.0.1:0")
	g.Eventually(fetch).WithArguments(metrics + "metrics").Should(gomega.ContainSubstring(`meshbench_latency_seconds_count{metric="closed-loop/status-light/total"`))
	page, stopView := startServing(t, "view", dir)
	g.Expect(fetch(page)).To(gomega.ContainSubstring("Live mesh"))
	g.Eventually(fetch).WithArguments(page + "panels").Should(gomega.ContainSubstring("set_status_light"))
	g.Expect(stopView()).To(gomega.Succeed())
	g.Expect(stopRun()).To(gomega.MatchError("exit status 3"))

	page, _ = startServing(t, "view", dir)
	g.Expect(fetch(page)).To(gomega.ContainSubstring("Playback"))
	g.Expect(fetch(page + "panels?at=999999")).To(gomega.ContainSubstring("set_status_light"))
}

// startServing starts meshbench, and returns the first address that it prints.
func startServing(t *testing.T, args ...string) (url string, interrupt func() error) {
	t.Helper()
	g := gomega.NewWithT(t)
	printed := gbytes.NewBuffer()
	cmd := exec.CommandContext(t.Context(), benchtest.Binary(t), args...)
	cmd.Stdout, cmd.Stderr = printed, printed
	g.Expect(cmd.Start()).To(gomega.Succeed())
	t.Cleanup(func() { _ = cmd.Wait() }) // killed as the test's context ends, unless it was interrupted

	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+/`)
	g.Eventually(printed, time.Minute).Should(gbytes.Say(address.String()))
	return string(address.Find(printed.Contents())), func() error { return errors.Join(cmd.Process.Signal(syscall.SIGINT), cmd.Wait()) }
}

func fetch(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
