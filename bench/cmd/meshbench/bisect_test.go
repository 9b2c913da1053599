package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/firmware/testenv"
)

func TestBisectNamesTheCommitThatLeaks(t *testing.T) {
	testenv.Program(t, "git")
	g := NewWithT(t)
	project, _ := inConfigShow(t, "/* here */")
	git := func(arguments ...string) string {
		out, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", project, "-c", "user.name=CI", "-c", "user.email=ci@example.com"}, arguments...)...).CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), string(out))
		return strings.TrimSpace(string(out))
	}
	source := filepath.Join(project, "main/main.c")
	original, err := os.ReadFile(source)
	g.Expect(err).NotTo(HaveOccurred())
	git("init")
	const leak = "static void *volatile kept; kept = malloc(12);"
	// Git breaks a tie by hash, so the commit that does not build is the only one in the middle.
	for _, statement := range []string{"", "/* harmless */", "/* this too */", "no C", "/* mended */", leak, leak + " /* later */"} {
		g.Expect(os.WriteFile(source, []byte(strings.Replace(string(original), "/* here */", statement, 1)), 0o600)).To(Succeed())
		git("add", ".")
		git("commit", "--message", "Add "+statement)
	}

	bisect := func(status int, good, bad string) benchtest.Exit {
		return benchtest.Expect(t, status, "bisect", "--firmware", project, good, bad, "--roles", "sensor",
			"--scenarios", filepath.Join(project, "scenarios"), "--only", "scenarios/timed", "--rounds", "5", "--samples", "3")
	}
	g.Expect(bisect(0, "HEAD~6", "HEAD")).To(And(
		HaveField("Out", And(ContainSubstring("heap-kept"), ContainSubstring("meshbench ab "+project+"@"), HaveSuffix("\n"+git("rev-parse", "HEAD~")+"\n"))),
		HaveField("Err", ContainSubstring("Add no C: it does not build")),
	))
	g.Expect(bisect(3, "HEAD~6", "HEAD~4").Err).To(ContainSubstring("nothing is shown to be worse"))
	g.Expect(bisect(2, "HEAD~3", "HEAD").Err).To(ContainSubstring("main/main.c"))
	g.Expect(git("status", "--porcelain")).To(BeEmpty())
}
