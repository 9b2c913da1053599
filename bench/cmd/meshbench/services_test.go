package main_test

import (
	"crypto/rand"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/reports/report"
)

func TestFailingServicesChangeNoOutcome(t *testing.T) {
	g, out := NewWithT(t), t.TempDir()
	config := writeFile(t, "rig.yaml", `
hooks:
  before_scenario: sleep 60
  after_round: exit 1
  after_run: echo "$MESHBENCH_STATUS" > "$MESHBENCH_RUN_DIR/told"
  timeout: 300ms
notify:
  webhook: {url_env: MESHBENCH_TEST_UNSET}
`)
	benchtest.Expect(t, 0, "run", "--config", config, "--only", sensorRead, "--rounds", "4", "--samples", "1", "--out", out)
	r := readReport(t, out)
	g.Expect(r.Scenarios[0]).To(HaveField("Passes", 4))
	g.Expect(r.Degraded).To(ContainElements(
		HaveField("Service", "notifications"),
		HaveField("Cause", MatchRegexp("before_scenario.*timeout.*not run again")),
		HaveField("Cause", ContainSubstring("after_round")),
	))
	g.Expect(os.ReadFile(filepath.Join(out, "told"))).To(BeEquivalentTo("passed\n"))
}

// fullPipe returns a pipe on which any write hangs.
func fullPipe(t *testing.T) *os.File {
	t.Helper()
	g := NewWithT(t)
	unread, pipe, err := os.Pipe()
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _, _ = unread.Close(), pipe.Close() })
	g.Expect(pipe.SetWriteDeadline(time.Now().Add(200 * time.Millisecond))).To(Succeed())
	_, err = io.Copy(pipe, rand.Reader)
	g.Expect(err).To(MatchError(os.ErrDeadlineExceeded))
	return pipe
}

func TestHangingServicesChangeNoOutcome(t *testing.T) {
	t.Parallel()
	g, out := NewWithT(t), t.TempDir()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	defer silent.Close()
	url := "http://" + silent.Addr().String()

	// Only a failure is notified, so the run has one.
	run := exec.CommandContext(t.Context(), benchtest.Binary(t), "run", "--firmware", "ref", "--only", sensorRead, "--only", gapOfRef,
		"--rounds", "1", "--samples", "2", "--out", out, "--push-gateway", url, "--metrics-listen", "127.0.0.1:0",
		"--config", writeFile(t, "rig.yaml", "notify: {webhook: {url_env: TEST_WEBHOOK}, on: [failed], throttle: 0s}\n"))
	run.Env, run.Stderr = append(os.Environ(), "TEST_WEBHOOK="+url), fullPipe(t)
	g.Expect(run.Run()).To(MatchError("exit status 1"))

	r := readReport(t, out)
	g.Expect(r.Scenarios).To(ContainElements(
		And(HaveField("ID", sensorRead), HaveField("Passes", 2)),
		And(HaveField("ID", gapOfRef), HaveField("Status", report.Failed)),
	))
	g.Expect(r.Degraded).To(ConsistOf(
		HaveField("Service", "progress"), HaveField("Service", "metrics"),
		HaveField("Service", "push-gateway"), HaveField("Service", "notifications"),
	))
}

func TestNoSecretReachesTheLogOfHooks(t *testing.T) {
	g, out := NewWithT(t), t.TempDir()
	t.Setenv("MESHBENCH_LLM_KEY", "hush-model")
	t.Setenv("TEST_MESH_KEY", "hush-mesh")
	t.Setenv("TEST_WEBHOOK", "http://127.0.0.1:1/hush-webhook")
	config := writeFile(t, "rig.yaml", `
mesh_key: {env: TEST_MESH_KEY}
notify:
  on: [regression]
  webhook: {url_env: TEST_WEBHOOK}
hooks:
  before_run: echo "model=$MESHBENCH_LLM_KEY mesh=$TEST_MESH_KEY url=$TEST_WEBHOOK"
`)
	benchtest.Expect(t, 0, "run", "--config", config, "--only", sensorRead, "--rounds", "1", "--samples", "1", "--out", out)
	g.Expect(os.ReadFile(filepath.Join(out, "hooks.log"))).To(BeEquivalentTo("model= mesh=[masked] url=[masked]\n"))

	exit := benchtest.Expect(t, 2, "run", "--llm", "live", "--llm-model", "m", "--llm-url", "http://127.0.0.1:1/chat/completions?api_key=hush")
	g.Expect(exit.Err).To(And(ContainSubstring("must hold no key"), Not(ContainSubstring("hush"))))
}

func TestALoginThatAGatewayRepeatsIsMasked(t *testing.T) {
	g, out := NewWithT(t), t.TempDir()
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		http.Error(w, "refused "+r.Header.Get("Authorization")+" "+password, http.StatusUnauthorized)
	}))
	defer gateway.Close()
	exit := benchtest.Expect(t, 0, "run", "--only", sensorRead, "--rounds", "1", "--samples", "1", "--out", out,
		"--push-gateway", "http://bench:hush%21@"+gateway.Listener.Addr().String())
	g.Expect(readReport(t, out).Degraded).To(ConsistOf(HaveField("Cause", ContainSubstring("refused Basic [masked] [masked]"))))
	g.Expect(exit.Out + exit.Err).NotTo(Or(ContainSubstring("hush"), ContainSubstring("YmVuY2g6")))
}
