package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/firmware/testenv"
)

func needDocker(t *testing.T) {
	t.Helper()
	if err := exec.CommandContext(t.Context(), testenv.Program(t, "docker"), "version").Run(); err != nil {
		testenv.Lacks(t, "a Docker engine", err)
	}
}

func docker(t *testing.T, args ...string) []string {
	t.Helper()
	output, err := exec.Command("docker", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("docker %q: %v\n%s", args, err, output)
	}
	return strings.Fields(string(output))
}

// startInContainers starts a long run, and returns it with the name of its network.
func startInContainers(t *testing.T) (run *benchtest.Process, out, network string) {
	t.Helper()
	networks := func() []string {
		return docker(t, "network", "ls", "--filter", "label=meshbench.run", "--format", "{{.Name}}")
	}
	before, out := networks(), t.TempDir()
	run = benchtest.Start(t, "run", "--rig", "docker", "--only", sensorRead, "--rounds", "10000", "--samples", "2", "--out", out)
	awaitResult(t, out)
	made := slices.DeleteFunc(networks(), func(name string) bool { return slices.Contains(before, name) })
	NewWithT(t).Expect(made).To(HaveLen(1))
	return run, out, made[0]
}

func containersOn(t *testing.T, network string) []string {
	t.Helper()
	return docker(t, "ps", "--all", "--quiet", "--filter", "label=meshbench.run="+network)
}

// childOf returns the one process that a docker run starts: its sweeper.
func childOf(t *testing.T, parent int) int {
	t.Helper()
	lists, _ := filepath.Glob("/proc/" + strconv.Itoa(parent) + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		if pid, err := strconv.Atoi(strings.TrimSpace(string(children))); err == nil {
			return pid
		}
	}
	t.Fatal("the run has no child")
	return 0
}

func TestContainersOfDeadRunsGoAndThoseOfLiveOnesStay(t *testing.T) {
	needDocker(t)
	g := NewWithT(t)
	live, liveOut, liveNetwork := startInContainers(t)
	const format = "{{.Config.User}} {{.HostConfig.Memory}} {{.HostConfig.NanoCpus}} {{range .NetworkSettings.Ports}}{{range .}}{{.HostIp}} {{end}}{{end}}"
	g.Expect(docker(t, "inspect", "--format", format, containersOn(t, liveNetwork)[0])).
		To(HaveExactElements("65532:65532", "536870912", "1000000000", "127.0.0.1", "127.0.0.1", "127.0.0.1"))

	// A power cut takes the sweeper too, and leaves the work to the next run.
	cut, _, cutNetwork := startInContainers(t)
	g.Expect(syscall.Kill(childOf(t, cut.Process.Pid), syscall.SIGKILL)).To(Succeed())
	g.Expect(cut.Process.Kill()).To(Succeed())
	cut.Exit()
	g.Expect(containersOn(t, cutNetwork)).To(HaveLen(4))

	killed, _, killedNetwork := startInContainers(t)
	g.Expect(containersOn(t, cutNetwork)).To(BeEmpty())
	g.Expect(killed.Process.Kill()).To(Succeed())
	g.Eventually(containersOn, patience, 20*poll).WithArguments(t, killedNetwork).Should(BeEmpty())

	g.Expect(containersOn(t, liveNetwork)).To(HaveLen(4))
	g.Expect(live.Process.Signal(os.Interrupt)).To(Succeed())
	g.Expect(live.Exit()).To(HaveField("Status", 3))
	g.Expect(readReport(t, liveOut)).To(And(HaveField("Faults", BeEmpty()), HaveField("Tally()", HaveField("Errors", 0))))
	g.Expect(containersOn(t, liveNetwork)).To(BeEmpty())
}

func imageOf(t *testing.T, entrypoint string) string {
	t.Helper()
	context := filepath.Dir(writeFile(t, "Dockerfile", "FROM scratch\nCOPY meshbench /\nENTRYPOINT "+entrypoint+"\n"))
	executable, err := os.ReadFile(benchtest.Binary(t))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(os.WriteFile(filepath.Join(context, "meshbench"), executable, 0o755)).To(Succeed())
	name := "meshbench-test:" + strings.ToLower(t.Name()) + strconv.Itoa(os.Getpid())
	docker(t, "build", "--quiet", "--tag", name, context)
	t.Cleanup(func() { docker(t, "image", "rm", name) })
	return name
}

func TestAUsersImageOutlivesABrokerRestartAndAPowerCut(t *testing.T) {
	needDocker(t)
	out, image := t.TempDir(), imageOf(t, `["/meshbench", "node"]`)
	benchtest.Expect(t, 0, "run", "--rig", "docker", "--firmware", image, "--rounds", "1", "--samples", "1", "--out", out,
		"--only", "resilience/broker-restarts", "--only", "resilience/control-dies", "--only", "closed-loop/reading-reaches-llm")
	r := readReport(t, out)
	NewWithT(t).Expect(r.SuiteTallies()[:2]).To(HaveExactElements(HaveField("Passed", 1), HaveField("Passed", 2)))
	NewWithT(t).Expect(r.Build).To(And(HaveField("Label", image), HaveField("BuiltIn", false)))
}

func TestAContainerThatExitsAtStartIsNamedWithItsLastWords(t *testing.T) {
	needDocker(t)
	exit := benchtest.Expect(t, 3, "run", "--rig", "docker", "--firmware", imageOf(t, `["/meshbench", "nonsense"]`))
	NewWithT(t).Expect(exit.Out).To(MatchRegexp(`exit status 2.*unexpected argument nonsense`))
	benchtest.Expect(t, 2, "run", "--rig", "docker", "--firmware", "meshbench-test:absent")
}

func TestNoEngineIsOneLineAndNoVerdict(t *testing.T) {
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "absent.sock"))
	NewWithT(t).Expect(benchtest.Expect(t, 3, "run", "--rig", "docker").Err).To(MatchRegexp(`^meshbench: the docker rig needs a Docker engine[^\n]*\n$`))
}
