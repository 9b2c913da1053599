// Package hiltest drives the hil rig over ptys and sockets, with boards that are
// as awkward as real ones.
package hiltest

import (
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/bench/setup"
	"meshbench/firmware/testenv"
	"meshbench/firmware/wire"
	"meshbench/fixtures"
	"meshbench/reports/report"
	"meshbench/rig/broker"
	"meshbench/rig/local"
	"meshbench/rig/network"
	"meshbench/rig/record"
)

const (
	meshKey = "a-key-for-this-test"
	// quick is the dialect of nodes that add no delays.
	quick = "dialect:\n  loop_period: 0s\n  command_gap: 0s\n  patience: 5s\n"

	sensorRead   = "closed-loop/sensor-read"
	statusLight  = "closed-loop/status-light"
	missingAllow = "policy/missing-allow"
	needsLLM     = "closed-loop/reading-reaches-llm"
)

func TestMain(m *testing.M) {
	// These tests mostly sit out timeouts, so more of them than there are cores can overlap.
	// Ginkgo would refuse the flag if it were marked as given.
	if err := flag.Lookup("test.parallel").Value.Set("6"); err != nil {
		panic(err)
	}
	m.Run()
}

// bench is emulated nodes, each behind a relay, and what a rig file says of them.
type bench struct {
	*gomega.WithT
	t      *testing.T
	dir    string
	broker string
	boards []*board
	// settings follow the list of boards in the rig file.
	settings string
}

type board struct {
	*relay
	role wire.Role
	node *local.Node
	// port and settings make up its entry in the rig file.
	port, settings string
}

// newBench starts a full mesh on a broker of its own.
func newBench(t *testing.T, adjust ...func(*wire.NodeEnv)) *bench {
	t.Helper()
	return benchOn(t, embeddedBroker(t), wire.MeshRoles(), adjust...)
}

func benchOn(t *testing.T, broker string, roles []wire.Role, adjust ...func(*wire.NodeEnv)) *bench {
	t.Helper()
	b := &bench{WithT: gomega.NewWithT(t), t: t, dir: t.TempDir(), broker: broker}
	b.settings = fmt.Sprintf("broker: mqtt://%s\nprivate: true\nlisten_first: 0s\nmesh_key: {file: key}\n%s", broker, quick)
	b.Expect(os.WriteFile(filepath.Join(b.dir, "key"), []byte(meshKey+"\n"), 0o600)).To(gomega.Succeed())
	for _, role := range roles {
		env := wire.NodeEnv{Role: role, Broker: broker, Prefix: "lab/a", MeshKey: meshKey, Timing: wire.Instant}
		for _, change := range adjust {
			change(&env)
		}
		node := startNode(t, env)
		relay := newRelay(t, node.Port(), filepath.Join(b.dir, fmt.Sprint("ttyUSB", len(b.boards))))
		b.boards = append(b.boards, &board{relay: relay, role: role, node: node, port: relay.name})
	}
	return b
}

func startNode(t *testing.T, env wire.NodeEnv) *local.Node {
	t.Helper()
	recorder := record.New()
	options := local.Options{Command: []string{benchtest.Binary(t), setup.NodeArgument}, Env: env, Dir: t.TempDir(), Flash: fixtures.SPIFFS()}
	node, err := local.Wire(options, recorder)
	must(t, err)
	t.Cleanup(func() { node.Close(); _ = recorder.Close() })
	must(t, node.On(t.Context()))
	return node
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (b *bench) board(role wire.Role) *board {
	return b.boards[slices.IndexFunc(b.boards, func(board *board) bool { return board.role == role })]
}

func (b *board) powerCycle(t *testing.T) {
	if err := b.node.Off(t.Context()); err != nil || b.node.On(t.Context()) != nil {
		t.Errorf("the %s could not be switched", b.role)
	}
}

// rigFile writes the file, and returns its path.
func (b *bench) rigFile() string {
	text := "boards:\n"
	for _, board := range b.boards {
		text += fmt.Sprintf("  - {port: %q, %s}\n", board.port, board.settings)
	}
	path := filepath.Join(b.dir, "rig.yaml")
	must(b.t, os.WriteFile(path, []byte(text+b.settings), 0o600))
	return path
}

// run is a run of the binary on a rig file.
type run struct {
	*benchtest.Process
	t   *testing.T
	out string
}

// start runs one round of one sample. Arguments with a slash are scenarios.
func start(t *testing.T, rigFile string, args ...string) run {
	t.Helper()
	r := run{t: t, out: filepath.Join(t.TempDir(), "run")}
	line := []string{"run", "--rig=hil", "--config=" + rigFile, "--rounds=1", "--samples=1", "--seed=1", "--out=" + r.out}
	for _, arg := range args {
		if !strings.HasPrefix(arg, "--") {
			arg = "--only=" + arg
		}
		line = append(line, arg)
	}
	r.Process = benchtest.Start(t, line...)
	return r
}

// ends waits for the run to exit with one of the statuses, and returns its report.
func (r run) ends(statuses ...int) result {
	r.t.Helper()
	exit := r.Exit()
	if !slices.Contains(statuses, exit.Status) {
		r.t.Fatalf("want an exit status in %v, got %s", statuses, exit)
	}
	read, err := report.Read(r.out)
	must(r.t, err)
	return result{Report: read, Exit: exit, dir: r.out}
}

// judged is ends for a real release, whose own gaps may fail the referee's rules.
func (r run) judged() result {
	r.t.Helper()
	return r.ends(0, 1)
}

func (b *bench) runs(status int, args ...string) result {
	b.t.Helper()
	return start(b.t, b.rigFile(), args...).ends(status)
}

type result struct {
	*report.Report
	benchtest.Exit
	dir string
}

func (r result) scenario(id string) report.Scenario {
	for _, s := range r.Scenarios {
		if s.ID == id {
			return s
		}
	}
	return report.Scenario{}
}

func (r result) file(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(r.dir, name))
	must(t, err)
	return string(text)
}

func (r result) log(t *testing.T) string {
	t.Helper()
	return benchtest.Expect(t, 0, "logs", r.dir).Out
}

var (
	succeed  = gomega.Succeed
	equal    = gomega.Equal
	contain  = gomega.ContainSubstring
	beEmpty  = gomega.BeEmpty
	bePassed = equal(report.Passed)
)

// mention matches a list of texts of which one has all the parts.
func mention(parts ...string) gomega.OmegaMatcher {
	var all []gomega.OmegaMatcher
	for _, part := range parts {
		all = append(all, contain(part))
	}
	return gomega.ContainElement(gomega.And(all...))
}

// command returns a shell command, quoted for YAML, that calls do in the test and waits for it.
func command(t *testing.T, do func()) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "hil") //nolint:usetesting // a socket's path must be short
	must(t, err)
	socket := filepath.Join(dir, "socket")
	listener, err := net.Listen("unix", socket)
	must(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) { do() })}}
	server.Start()
	t.Cleanup(func() { server.Close(); _ = os.RemoveAll(dir) })
	return fmt.Sprintf(`"%s rig switch %s board on"`, benchtest.Binary(t), socket)
}

func embeddedBroker(t *testing.T) string {
	t.Helper()
	b := broker.New(network.TCP{}, "127.0.0.1:0")
	must(t, b.Start())
	t.Cleanup(b.Stop)
	return b.Address()
}

func freeAddress(t *testing.T) string {
	t.Helper()
	address, err := setup.FreeAddress()
	must(t, err)
	return address
}

// daemon runs one of Debian's servers on a configuration, until it is stopped or the test ends.
func daemon(t *testing.T, program, configuration string, args ...string) (stop func()) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		program = "/usr/sbin/" + program // which is not on a user's PATH
	}
	path := filepath.Join(t.TempDir(), "configuration.yaml")
	must(t, os.WriteFile(path, []byte(configuration), 0o600))
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, program), append(args, "-c", path)...)
	must(t, cmd.Start())
	stop = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	t.Cleanup(stop)
	return stop
}

func mosquitto(t *testing.T, address string) (stop func()) {
	t.Helper()
	host, port, _ := net.SplitHostPort(address)
	stop = daemon(t, "mosquitto", fmt.Sprintf("listener %s %s\nallow_anonymous true\nset_tcp_nodelay true\n", port, host))
	awaitListener(t, address)
	return stop
}

func awaitListener(t *testing.T, address string) {
	t.Helper()
	gomega.NewWithT(t).Eventually(func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}, "30s").Should(succeed())
}
