package port_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/testenv"
)

func TestThePortCompilesWithNoWarning(t *testing.T) {
	testenv.Lua(t)
	g := NewWithT(t)
	flags, err := os.ReadFile("compile_flags.txt")
	g.Expect(err).NotTo(HaveOccurred())
	sources, err := filepath.Glob("src/*.c")
	g.Expect(sources).NotTo(BeEmpty(), "%v", err)
	for _, compiler := range []string{"gcc", "clang"} {
		for _, form := range []string{"-UPORT_SANITIZED", "-DPORT_SANITIZED=1"} {
			t.Run(compiler+form, func(t *testing.T) {
				t.Parallel()
				arguments := slices.Concat(strings.Fields(string(flags)), []string{form, "-fsyntax-only"}, sources)
				if output, err := exec.Command(testenv.Program(t, compiler), arguments...).CombinedOutput(); err != nil {
					t.Fatalf("%v\n%s", err, output)
				}
			})
		}
	}
}
