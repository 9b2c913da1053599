package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
)

// pasted returns the arguments that a shell makes of the command after a label.
func pasted(t *testing.T, label, output string) []string {
	g := NewWithT(t)
	command := regexp.MustCompile(label + `: +meshbench (.*)`).FindStringSubmatch(output)
	g.Expect(command).NotTo(BeNil(), output)
	args, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\n' `+command[1]).Output()
	g.Expect(err).To(Succeed())
	return strings.Split(strings.TrimSuffix(string(args), "\n"), "\n")
}

func TestAFailuresCommandsCanBePasted(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), filepath.Join(t.TempDir(), "jo's $HOME; x")
	file, run := filepath.Join(dir, "red.yaml"), filepath.Join(dir, "run")
	g.Expect(os.Mkdir(dir, 0o777)).To(Succeed())
	g.Expect(os.WriteFile(file, []byte(`
severity: safety
meaning: The light shows the wrong colour.
steps:
  - mesh: {action: set_status_light, args: {color: green}}
  - expect_pins: [{light: [255, 0, 0]}]
`), 0o666)).To(Succeed())
	out := benchtest.Expect(t, 1, "run", "--scenarios", file, "--only", "scenarios/red,lua/result", "--seed=-3", "--rounds", "1", "--out", run).Out
	g.Expect(out).To(MatchRegexp(`safety +scenarios/red +The light shows the wrong colour\.\n`))

	again := benchtest.Expect(t, 1, append(pasted(t, "Repeat", out), "--out", filepath.Join(dir, "again"))...).Out
	g.Expect(again).To(And(ContainSubstring("scenarios/red"), ContainSubstring("seed -3"), Not(ContainSubstring("lua"))))
	g.Expect(benchtest.Expect(t, 0, pasted(t, "Trace", out)...).Out).To(ContainSubstring("scenarios/red → not passed"))

	g.Expect(out).NotTo(ContainSubstring("probe:"))
	g.Expect(benchtest.Expect(t, 0, "report", run, "--evidence").Out).To(ContainSubstring("probe: pin 48 light 0,255,0"))
	g.Expect(benchtest.Expect(t, 0, "logs", run, "scenarios/red").Out).To(ContainSubstring("set to green"))
	benchtest.Expect(t, 2, "logs", run, "scenarios/blue")

	page, _ := startServing(t, "view", run)
	served, err := fetch(page)
	g.Expect(served, err).To(ContainSubstring("at the end of scenarios/red (not passed)"))
}
