package main

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/firmware/testenv"
	"meshbench/firmware/wire"
	"meshbench/suites/step"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == floorArgument {
		main()
		return
	}
	os.Exit(m.Run())
}

func TestEverySubjectIsMeasured(t *testing.T) {
	o := options{Meshbench: benchtest.Binary(t), Python: "/usr/bin/python3", Pings: 5, Floods: 2, FloodLines: 2000}
	if err := exec.CommandContext(t.Context(), o.Python, "-c", "import pexpect, serial").Run(); err != nil {
		testenv.Lacks(t, "python3-pexpect and python3-serial", err)
	}
	g := NewWithT(t)
	var table strings.Builder
	g.Expect(o.compare(t.Context(), &table)).To(Succeed())
	g.Expect(table.String()).To(And(MatchRegexp(`median( +[\d.]+ ms){3}`), MatchRegexp(`taken in( +[\d.]+ MB/s){3}`)))
}

func TestErrorsAreTakenAgainstTheDevicesOwnDelays(t *testing.T) {
	g := NewWithT(t)
	claimsNoTime := func(_ context.Context, j job) ([]float64, error) {
		return make([]float64, j.trials), readLoop(t.Output(), j.ports[0], j.command, j.trials)
	}
	g.Expect(options{Pings: 3}.addedErrors(t.Context(), claimsNoTime, wire.MeshRoles())).To(HaveEach(BeNumerically(">=", step.Milliseconds(leastDelay))))
}

func TestALostLineIsNoticed(t *testing.T) {
	NewWithT(t).Expect(checkRecording(t.TempDir(), job{trials: 1, floodLines: 3})).To(MatchError("the recording has 0 lines of 3"))
}
