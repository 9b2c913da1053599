package watch_test

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
)

func TestEachChangeCostsTheLeastThatItNeeds(t *testing.T) {
	g, dir, scratch := NewWithT(t), t.TempDir(), t.TempDir()
	// As editors do: write a hidden file, and rename it.
	save := func(name, text string) {
		path := filepath.Join(dir, name)
		hidden := filepath.Join(filepath.Dir(path), ".swap")
		g.Expect(os.MkdirAll(filepath.Dir(path), 0o777)).To(Succeed())
		g.Expect(os.WriteFile(hidden, []byte(text), 0o666)).To(Succeed())
		g.Expect(os.Rename(hidden, path)).To(Succeed())
	}
	light := func(color string) string {
		return "steps:\n- mesh: {action: set_status_light, args: {color: " + color + "}}\n- expect_pins: [{light: [255, 0, 0]}]\n"
	}
	save("rig.yaml", "name: one\n")
	save("files/scripts/answer.lua", "print(42)")
	save("mine/light.yaml", light("red"))
	save("mine/script.yaml", "steps:\n- tool: {name: lua_run_script, args: {path: /spiffs/scripts/answer.lua, confirmed: true}, expect: {text: ^42$}}\n")

	binary := benchtest.Binary(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, binary, "watch", "--scenarios", "mine", "--files", "files", "--config", "rig.yaml")
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "TMPDIR="+scratch), t.Output()
	stdout, err := cmd.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(cmd.Start()).To(Succeed())
	lines := bufio.NewScanner(stdout)
	reaction := func() string {
		var text strings.Builder
		for lines.Scan() && lines.Text() != "Watching for changes." {
			text.WriteString(lines.Text() + "\n")
		}
		return text.String()
	}
	runOf := func(reaction string) string {
		return regexp.MustCompile(`The run is in (.*)`).FindStringSubmatch(reaction)[1]
	}
	restarts, booted := ContainSubstring("Starting the rig"), ContainSubstring("ESPAgent is ready")
	ranLight, ranScript := ContainSubstring("scenarios/light"), ContainSubstring("scenarios/script")

	g.Expect(reaction()).To(And(restarts, ranLight, ranScript, ContainSubstring("Verdict: passed")))

	save("mine/light.yaml", light("blue"))
	failed := reaction()
	g.Expect(failed).To(And(Not(restarts), Not(ranScript), ContainSubstring("light: [0, 0, 255]"), ContainSubstring("Verdict: failed")))
	g.Expect(benchtest.Expect(t, 0, "logs", runOf(failed)).Out).To(And(ContainSubstring("set to blue"), Not(booted)))
	g.Expect(benchtest.Expect(t, 0, "replay", runOf(failed)).Out).NotTo(ContainSubstring("skipped"))

	save("mine/light.yaml", "stpes: []\n")
	g.Expect(reaction()).To(And(ContainSubstring(`light.yaml:1:1: unknown key "stpes"`), Not(ContainSubstring("Verdict"))))
	g.Expect(os.WriteFile(filepath.Join(dir, "mine/light.yaml"), []byte(light("red")), 0o666)).To(Succeed())
	g.Eventually(reaction).WithContext(ctx).Should(ContainSubstring("Verdict: passed")) // it may first see the file empty

	save("files/scripts/answer.lua", "print(43)")
	g.Expect(reaction()).To(And(Not(restarts), Not(ranLight), ContainSubstring(`but got succeeded: "43`)))
	save("files/devices/pump.json", `{"namw": "pump"}`)
	g.Expect(reaction()).To(And(ContainSubstring(`did you mean "name"?`), ContainSubstring("no scenario is affected")))

	save("rig.yaml", "namw: two\n")
	g.Expect(reaction()).To(ContainSubstring("rig.yaml:1:1: unknown key"))
	save("rig.yaml", "name: two\n")
	g.Expect(reaction()).To(And(restarts, ranLight, ranScript))

	g.Expect(cmd.Process.Signal(os.Interrupt)).To(Succeed())
	g.Expect(cmd.Wait()).To(Succeed())
	g.Expect(os.ReadDir(scratch)).To(BeEmpty())
}
