package benchtest

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"meshbench/bench/config/known"
	"meshbench/bench/plan"
	"meshbench/bench/setup"
	"meshbench/suites/engine"
	"meshbench/suites/referee"
)

// The flags of `meshbench run` that choose a rig. They follow -- under ginkgo, and -args under go test.
var (
	rigFlag      = flag.String("rig", "", "local (the default), docker or hil")
	configFlag   = flag.String("config", "", "the rig file, by its absolute path")
	firmwareFlag = flag.String("firmware", "", "the firmware's source by its absolute path, or anything else that meshbench run takes")
	timingFlag   = flag.String("timing", "", "instant or esp32s3")
	rolesFlag    = flag.String("roles", "", "the emulated nodes to start, such as edge, with commas between them")
	knownFlag    = flag.String("known", "", "a known-issues file, or ref, late or v2; a listed failure is skipped")
	samplesFlag  = flag.Int("samples", 1, "trials of each timed spec")
)

// Specs readies a suite to run on the rig that the flags choose, and returns the arguments for RunSpecs:
//
//	func TestSpecs(t *testing.T) { RunSpecs(t, "policy", benchtest.Specs(t, policy.Suite())...) }
//
// The rig starts when the first spec needs it, so a dry run touches nothing. Ginkgo's seed is the run's.
func Specs(t *testing.T, suite engine.Suite) []any {
	t.Helper()
	if suite.Err != nil {
		t.Fatal(suite.Err)
	}
	config, reporter := engine.Flags()
	accepted, err := known.Read(*knownFlag)
	if err != nil {
		t.Fatal(err)
	}
	target := setup.Target{Rig: *rigFlag, Config: *configFlag, Firmware: *firmwareFlag, Timing: *timingFlag}
	target.Roles = strings.FieldsFunc(*rolesFlag, func(r rune) bool { return r == ',' })
	request, err := target.ReadRig(os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	if request.Kind == setup.HIL && config.ParallelTotal > 1 {
		t.Fatal("boards run one spec at a time: leave out -p")
	}
	if *samplesFlag < 1 || *samplesFlag > plan.MaxSamples {
		t.Fatalf("--samples must be from 1 to %d", plan.MaxSamples)
	}
	h := &host{
		t: t, request: request, accepted: accepted, seed: uint64(config.RandomSeed),
		referee: referee.New(), specs: map[string]types.CodeLocation{}, caller: types.NewCodeLocation(1),
	}
	t.Cleanup(suite.Declare(h))
	ginkgo.AfterSuite(h.close, h.caller)
	return []any{config, reporter}
}

// NoSpecs is Specs for a package that has only plain tests, but lies among suites.
// The ginkgo command waits for a report from each package that it runs.
func NoSpecs(t *testing.T) []any {
	if !specsWereAskedFor() {
		t.Skip("the package has no specs")
	}
	config, reporter := engine.Flags()
	config.FailOnEmpty = false
	t.Cleanup(engine.Suite{Name: "none"}.Declare(nil))
	return []any{config, reporter}
}

// Main is the TestMain of a package among the suites. If the command line has a flag
// of Ginkgo's or one that chooses a rig, it runs TestSpecs and no plain test.
func Main(m *testing.M) {
	flag.Parse()
	if run := flag.Lookup("test.run").Value; run.String() == "" && specsWereAskedFor() {
		_ = run.Set("^TestSpecs$") // any text is valid
	}
	m.Run()
}

// specsWereAskedFor is always true under the ginkgo command, which passes a seed.
func specsWereAskedFor() (asked bool) {
	ours := []string{"rig", "config", "firmware", "timing", "roles", "known", "samples"}
	flag.Visit(func(f *flag.Flag) {
		asked = asked || strings.HasPrefix(f.Name, "ginkgo.") || slices.Contains(ours, f.Name)
	})
	return asked
}
