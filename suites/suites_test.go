package suites_test

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"meshbench/suites"
	"meshbench/suites/engine"
)

func TestScenariosAreDistinctAndWellFormed(t *testing.T) {
	id := regexp.MustCompile(`^[a-z-]+/[a-z0-9-]+$`)
	seen := map[string]bool{}
	for _, suite := range suites.BuiltIn() {
		if suite.Err != nil {
			t.Error(suite.Err)
		}
		for _, s := range suite.Scenarios {
			if !id.MatchString(s.ID) || s.Title == "" {
				t.Errorf("%q needs an id like suite/some-name, and a title", s.ID)
			}
			if seen[s.ID] || seen[s.Title] {
				t.Errorf("%s repeats the id or the title of another scenario", s.ID)
			}
			if s.Is(engine.LabelMinor) && !s.Is(engine.LabelTimed) || s.Is(engine.LabelThorough) && s.Is(engine.LabelHardening) {
				t.Errorf("%s: only a timed scenario can be minor, and boards must run each that a release fails", s.ID)
			}
			seen[s.ID], seen[s.Title] = true, true
			for _, need := range s.Needs {
				if !need.Known() {
					t.Errorf("%s needs %q, which no rig offers", s.ID, need)
				}
			}
		}
	}
}

// Without benchtest.Main, `ginkgo --focus X ./suites/...` would also run a package's plain tests.
func TestEveryPackageRunsOnlyItsSpecsUnderGinkgo(t *testing.T) {
	guarded := map[string]bool{}
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		guarded[filepath.Dir(path)] = guarded[filepath.Dir(path)] || bytes.Contains(source, []byte("{ benchtest."+"Main(m) }"))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for dir, ok := range guarded {
		if !ok {
			t.Errorf("suites/%s needs a TestMain and a TestSpecs, as in main_test.go", dir)
		}
	}
}

func TestAPackageWithoutSpecsTakesTheFlagsAndRunsNothing(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-ginkgo.focus=x", "-firmware=ref").CombinedOutput()
	if err != nil || bytes.Count(output, []byte("=== RUN")) != 1 || !bytes.Contains(output, []byte("Ran 0 of 0 Specs")) {
		t.Errorf("%v\n%s", err, output)
	}
}
