package prom_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"meshbench/firmware/testenv"
	"meshbench/reports/render/prom"
	"meshbench/reports/render/rendertest"
	"meshbench/reports/report"
)

func TestFileIsInBaseUnitsAndPassesPromtool(t *testing.T) {
	r := rendertest.Failing()
	r.Metrics[0].Rounds = [][]float64{{250}, {750}}
	file := rendertest.Render(t, prom.Run, r)
	rendertest.Contains(t, file,
		`meshbench_latency_seconds{metric="closed-loop/sensor-read/total",scenario="closed-loop/sensor-read",quantile="0.5"} 0.5 `,
		`meshbench_latency_seconds_sum{metric="closed-loop/sensor-read/total",scenario="closed-loop/sensor-read"} 1 `,
		`unit="messages",quantile="0.5"} 20 `, `meshbench_run_verdict{verdict="failed"} 1 `,
		`meshbench_scenario_passes_total{scenario="policy/stop",suite="policy"} 3 `,
		`meshbench_size_bytes{metric="heap/control",scenario="",quantile="0.5"} 98304 `, `meshbench_stage_duration_seconds{`, `stage="policy"`)

	check := exec.CommandContext(t.Context(), testenv.Program(t, "promtool"), "check", "metrics")
	check.Stdin = strings.NewReader(file)
	if out, err := check.CombinedOutput(); err != nil {
		t.Errorf("promtool: %v\n%s", err, out)
	}
}

func TestPrometheusScrapesALiveRun(t *testing.T) {
	t.Parallel()
	g := gomega.NewWithT(t)
	var current atomic.Pointer[report.Report]
	live := httptest.NewServer(prom.Handler(current.Load))
	defer live.Close()
	g.Expect(get(live.URL + "/metrics")).To(gomega.BeEmpty())

	dir := t.TempDir()
	config := fmt.Sprintf("scrape_configs: [{job_name: bench, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]", live.Listener.Addr())
	g.Expect(os.WriteFile(filepath.Join(dir, "config.yml"), []byte(config), 0o600)).To(gomega.Succeed())
	server := start(t, "prometheus", "--config.file="+filepath.Join(dir, "config.yml"), "--storage.tsdb.path="+filepath.Join(dir, "data"))

	current.Store(rendertest.Failing())
	query := `meshbench_scenario_passes_total{scenario="policy/stop"} / meshbench_scenario_trials_total`
	g.Eventually(get, 2*time.Minute, 100*time.Millisecond).WithArguments(server + "/api/v1/query?query=" + url.QueryEscape(query)).
		Should(gomega.ContainSubstring(`"0.3"]`))
}

func TestPushReplacesTheRigsLastRun(t *testing.T) {
	t.Parallel()
	g := gomega.NewWithT(t)
	server := start(t, "prometheus-pushgateway", "--persistence.file=")
	gateway, err := prom.ParseGateway(server)
	g.Expect(err).NotTo(gomega.HaveOccurred())

	otherShard := rendertest.Passing(100)
	otherShard.Selection.Shard = "2/3"
	for _, r := range []*report.Report{otherShard, rendertest.Failing(), rendertest.Passing(120)} {
		g.Expect(gateway.Push(t.Context(), r)).To(gomega.Succeed())
	}
	g.Expect(get(server + "/metrics")).To(gomega.And(
		gomega.ContainSubstring(`meshbench_run_verdict{instance="hil/lab-2/scripted",job="meshbench",verdict="passed"} 1`),
		gomega.ContainSubstring(`shard="2/3"`), gomega.ContainSubstring("c0ffee120"), gomega.Not(gomega.ContainSubstring("c0ffee180"))))
}

func TestPushLogsInAndKeepsThePasswordOutOfErrors(t *testing.T) {
	g := gomega.NewWithT(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		http.Error(w, fmt.Sprintf("login %t", user == "ci" && password == "hunter2"), http.StatusTeapot)
	}))
	defer server.Close()
	g.Expect(prom.ParseGateway("ci:hunter2@127.0.0.1:9091")).Error().To(gomega.MatchError("expected a URL such as http://127.0.0.1:9091"))
	gateway, err := prom.ParseGateway(strings.Replace(server.URL, "//", "//ci:hunter2@", 1))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(gateway.Push(t.Context(), rendertest.Passing(100))).To(gomega.MatchError(gomega.And(gomega.ContainSubstring("login true"), gomega.Not(gomega.ContainSubstring("hunter2")))))
}

// start runs a Prometheus program on a free loopback port until the test ends, and returns its URL.
func start(t *testing.T, program string, args ...string) string {
	t.Helper()
	g := gomega.NewWithT(t)
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, program), append(args, "--web.listen-address=127.0.0.1:0")...)
	log, err := cmd.StderrPipe()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(cmd.Start()).To(gomega.Succeed())
	t.Cleanup(func() { _ = cmd.Wait() }) // killed as the test's context ends

	listening := regexp.MustCompile(`"Listening on".* address=(127\.0\.0\.1:\d+)`)
	for lines := bufio.NewScanner(log); lines.Scan(); t.Log(lines.Text()) {
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			return "http://" + match[1]
		}
	}
	t.Fatalf("%s ended before it listened", program)
	return ""
}

func get(address string) (string, error) {
	response, err := http.Get(address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
