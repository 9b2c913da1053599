package benchtest

import (
	"flag"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/onsi/ginkgo/v2"

	"meshbench/bench/config/known"
	"meshbench/bench/config/rigfile"
	"meshbench/bench/plan"
	"meshbench/bench/setup"
	"meshbench/firmware/wire"
	"meshbench/suites/engine"
)

// The flags of `meshbench run` that choose a rig. They follow -- under ginkgo, and -args under go test.
var (
	rigFlag      = flag.String("rig", "", "local (the default), docker or hil")
	configFlag   = flag.String("config", "", "the rig file, by its absolute path")
	firmwareFlag = flag.String("firmware", "", "the firmware's source by its absolute path, or anything else that meshbench run takes")
	timingFlag   = flag.String("timing", "", "instant or esp32s3")
	knownFlag    = flag.String("known", "", "a known-issues file, or ref, late or v2; a listed failure is skipped")
	samplesFlag  = flag.Int("samples", 1, "trials of each timed spec")
)

// Specs readies a suite to run on the rig that the flags choose, and returns the arguments for RunSpecs:
//
//	func TestPolicy(t *testing.T) { ginkgo.RunSpecs(t, "policy", benchtest.Specs(t, policy.Suite())...) }
//
// The rig starts when the first spec needs it, so a dry run touches nothing. Ginkgo's seed is the run's.
func Specs(t *testing.T, suite engine.Suite) []any {
	t.Helper()
	config, reporter := engine.Flags()
	accepted, err := known.Read(*knownFlag)
	if err != nil {
		t.Fatal(err)
	}
	request := setup.Request{Kind: setup.Kind(*rigFlag), Firmware: *firmwareFlag, Timing: wire.Timing(*timingFlag), Progress: os.Stderr}
	if request.File, err = rigfile.Read(*configFlag); err != nil {
		t.Fatal(err)
	}
	if request.Kind == setup.HIL && config.ParallelTotal > 1 {
		t.Fatal("boards run one spec at a time: leave out -p")
	}
	if *samplesFlag < 1 || *samplesFlag > plan.MaxSamples {
		t.Fatalf("--samples must be from 1 to %d", plan.MaxSamples)
	}
	h := newHost(t, request, accepted, rand.New(rand.NewPCG(uint64(config.RandomSeed), 0)).Uint64())
	t.Cleanup(engine.Declare(h, suite.Scenarios, false))
	ginkgo.AfterSuite(h.close)
	return []any{config, reporter}
}
