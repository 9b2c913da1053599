package main_test

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
)

var kills = flag.Int("kills", 3, "the runs that TestAKilledRunResumes kills")

// nodesOf lists the processes whose environment names a run's folder.
func nodesOf(dir string) (processes []string) {
	environs, _ := filepath.Glob("/proc/*/environ")
	for _, path := range environs {
		if environ, _ := os.ReadFile(path); strings.Contains(string(environ), dir+"/") {
			processes = append(processes, filepath.Dir(path))
		}
	}
	return processes
}

func TestAKilledRunResumes(t *testing.T) {
	const rounds, samples = 4, 10
	args := []string{"run", "--only", sensorRead, "--only", "closed-loop/status-light", "--rounds", "4", "--samples", "10"}
	began := time.Now()
	whole := t.TempDir()
	benchtest.Expect(t, 0, append(args, "--out", whole)...)
	length, moments := time.Since(began), rand.New(rand.NewPCG(1, 2))

	for range *kills {
		g, out := NewWithT(t), t.TempDir()
		run := benchtest.Start(t, append(args, "--out", out)...)
		g.Eventually(os.ReadFile, patience, poll).WithArguments(filepath.Join(out, "report.json")).ShouldNot(BeEmpty())
		time.Sleep(time.Duration(moments.Int64N(int64(length))))
		_ = run.Process.Kill() // it may have finished
		run.Exit()
		g.Eventually(nodesOf, patience, poll).WithArguments(out).Should(BeEmpty())
		seed := readReport(t, out).Seed

		benchtest.Expect(t, 0, "run", "--resume", out)
		r := readReport(t, out)
		g.Expect(r).To(And(HaveField("Complete", true), HaveField("Seed", seed)))
		for i, unbroken := range readReport(t, whole).Scenarios {
			g.Expect(r.Scenarios[i]).To(And(HaveField("Status", unbroken.Status), HaveField("Reason", unbroken.Reason)))
		}
		for _, s := range r.Scenarios[:2] {
			g.Expect(s.Trials).To(Equal(rounds * samples))
			g.Expect(metric(t, r, s.ID+"/total").Rounds).To(And(HaveLen(rounds), HaveEach(HaveLen(samples))))
		}
	}
}

func TestResumeRefusesALiveRunAnotherBuildAndAnotherPlan(t *testing.T) {
	g, out := NewWithT(t), t.TempDir()
	run := benchtest.Start(t, "run", "--only", sensorRead, "--rounds", "1000", "--out", out)
	awaitResult(t, out)
	g.Eventually(nodesOf, patience, poll).WithArguments(out).ShouldNot(BeEmpty())
	g.Expect(benchtest.Expect(t, 2, "run", "--resume", out).Err).To(ContainSubstring("another meshbench process"))
	g.Expect(run.Process.Kill()).To(Succeed())
	run.Exit()

	g.Expect(benchtest.Expect(t, 2, "run", "--resume", out, "--firmware", "ref").Err).To(ContainSubstring("the run is of build"))
	g.Expect(benchtest.Expect(t, 2, "run", "--resume", out, "--rounds", "5").Err).To(ContainSubstring("keeps its plan"))
}

func TestResumeKeepsItsBaselineAndRefusesALostScenario(t *testing.T) {
	g, store, out := NewWithT(t), t.TempDir(), t.TempDir()
	const steps = "steps:\n  - console: {command: help, expect: {text: heap_info}}\n"
	last := writeFile(t, "b.yaml", steps)
	g.Expect(os.WriteFile(filepath.Join(filepath.Dir(last), "a.yaml"), []byte(steps), 0o600)).To(Succeed())
	args := []string{"run", "--scenarios", filepath.Dir(last), "--rounds", "1", "--store", store}
	benchtest.Expect(t, 0, args...)
	benchtest.Expect(t, 0, "baseline", "set", "main", "--store", store)
	benchtest.Expect(t, 0, append(args, "--baseline", "main", "--out", out)...)
	g.Expect(benchtest.Expect(t, 0, "run", "--resume", out).Out).To(ContainSubstring("NO REGRESSION"))

	g.Expect(os.Remove(last)).To(Succeed())
	g.Expect(benchtest.Expect(t, 2, "run", "--resume", out).Err).To(ContainSubstring("its scenarios have changed"))
}
