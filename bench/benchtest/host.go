package benchtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"meshbench/bench/config/known"
	"meshbench/bench/kernel"
	"meshbench/bench/runner"
	"meshbench/bench/setup"
	"meshbench/reports/report"
	"meshbench/rig"
	"meshbench/rig/record"
	"meshbench/rig/sim"
	"meshbench/suites/engine"
	"meshbench/suites/referee"
	"meshbench/suites/step"
)

// host gives the specs that Ginkgo chooses a rig: one for them all, or in simulated time a world each.
type host struct {
	t        *testing.T
	request  setup.Request
	accepted known.List
	seed     uint64

	referee *referee.Referee
	// specs has where each spec that ran is written, by id, and caller the test that runs them.
	specs  map[string]types.CodeLocation
	caller types.CodeLocation
	// lab is nil until a spec has needed it, and stop while no rig is up.
	lab  setup.Lab
	env  engine.Env
	stop func() (setup.Observed, error)
	// ctx ends when Ginkgo gives up on a spec. The next spec, if any, gets a new rig.
	ctx    context.Context
	cancel atomic.Pointer[context.CancelFunc]
}

// Enter implements engine.Host.
func (h *host) Enter(s engine.Scenario) engine.Env {
	h.specs[s.ID] = ginkgo.CurrentSpecReport().LeafNodeLocation
	name := fnv.New64()
	name.Write([]byte(s.ID))
	seed := h.seed ^ name.Sum64()
	sameWorld := s.Sequence != "" && s.Sequence == h.env.Job.Scenario.Sequence
	if h.stop != nil && (h.ctx.Err() != nil || h.simulated() && !sameWorld) {
		h.down()
	}
	if err := h.up(s, seed); err != nil {
		ginkgo.AbortSuite("the rig did not start: " + err.Error())
	}
	h.env.Job = engine.Job{Scenario: s, Trials: 1, Rand: rand.New(rand.NewPCG(seed, 0))}
	if s.Is(engine.LabelTimed) {
		h.env.Job.Trials = *samplesFlag
	}
	h.env.Fail = h.fail
	return h.env
}

func (h *host) simulated() bool { return h.env.Inside != nil }

// up starts the rig, or restarts its boards if the last spec asked for that.
func (h *host) up(s engine.Scenario, seed uint64) (err error) {
	if h.stop != nil {
		h.env.In(func() {
			if h.env.Rig.RestartReason() != "" {
				err = h.env.Rig.Restart(h.env.Context)
			}
		})
		return err
	}
	ctx, cancel := context.WithCancel(h.t.Context())
	h.ctx = ctx
	h.cancel.Store(&cancel)
	if h.lab == nil {
		if h.request.Kind != setup.HIL { // boards are spared the build
			h.request.BuiltInNode = []string{Binary(h.t), setup.NodeArgument}
		}
		if h.lab, err = setup.Choose(ctx, h.request); err != nil {
			return err
		}
	}
	if simulator := h.lab.Simulator(); simulator != nil {
		return h.simulate(simulator, setup.World{Seed: seed, Sanitized: s.Lasts == 0, Sinks: []record.Sink{h.referee.Sink()}})
	}
	return h.start()
}

func (h *host) start() error {
	release, err := h.lab.Reserve(h.ctx)
	if err != nil {
		return err
	}
	site := &setup.Site{Dir: h.t.TempDir(), Sinks: []record.Sink{h.referee.Sink()}}
	services, err := site.Start(h.ctx, h.lab, kernel.Options{})
	if err != nil {
		release()
		return err
	}
	h.env = engine.Env{Context: services.Context(), Rig: site.Rig, IDs: step.NewIDs()}
	h.stop = func() (setup.Observed, error) {
		defer release()
		return setup.Observed{}, services.Stop()
	}
	return nil
}

// simulate boots a world, which stands still between the nodes of a spec.
func (h *host) simulate(simulator *setup.Simulator, world setup.World) error {
	var observed setup.Observed
	var err error
	booted, over, ended := make(chan engine.Env), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		observed, err = simulator.Simulate(h.ctx, world, func(ctx context.Context, w *sim.World, on *rig.Rig) {
			w.Outside(func(inside func(func())) {
				booted <- engine.Env{Context: ctx, Rig: on, IDs: step.IDsFrom(world.Seed), Inside: inside}
				<-over
			})
			_ = on.AwaitIdle(ctx) // an interruption is known already
		})
	}()
	select {
	case h.env = <-booted:
		h.stop = func() (setup.Observed, error) {
			close(over)
			<-ended
			return observed, err
		}
		return nil
	case <-ended:
		return err
	}
}

// fail ends a spec as `meshbench run` would judge it: without secrets, and as skipped if the failure is known.
func (h *host) fail(failure *step.Record, callerSkip int) {
	message := h.env.Rig.Recorder.Mask(failure.Reason)
	if failure.RigFault {
		ginkgo.Fail("An error, and no verdict on the firmware: "+message, callerSkip)
	}
	if status, reason := h.accepted.Judge(h.env.Job.Scenario.ID, message); status == report.Known {
		ginkgo.Skip("a known issue: "+reason, callerSkip)
	}
	ginkgo.Fail(message, callerSkip)
}

// Leave implements engine.Host.
func (h *host) Leave(job engine.Job, trials []*step.Record) {
	last := trials[len(trials)-1]
	if last.ID != "" && !last.Passed && !last.Skipped {
		ginkgo.GinkgoWriter.Print("The trial's events:\n", describe(runner.FailureEvidence(h.env.Rig, last).Lines))
	}
	if h.simulated() && job.Scenario.Sequence == "" {
		h.down()
	}
	if last.RigFault && !ginkgo.CurrentSpecReport().Failed() {
		ginkgo.Fail(last.Reason)
	}
}

// Interrupt implements engine.Host.
func (h *host) Interrupt() {
	if cancel := h.cancel.Load(); cancel != nil {
		(*cancel)()
	}
}

// down stops the rig, and fails on each defect that it showed and that is not known.
func (h *host) down() {
	stop := h.stop
	if stop == nil {
		return
	}
	h.stop, h.env = nil, engine.Env{}
	observed, err := stop()
	for _, defect := range observed.Defects {
		if status, reason := h.accepted.Judge(runner.DefectID(defect), defect.String()); status == report.Failed {
			err = errors.Join(err, errors.New(reason))
		}
	}
	if err != nil {
		ginkgo.Fail(err.Error())
	}
}

// close ends the suite with the referee's rules, which hold whatever the specs were about.
func (h *host) close() {
	h.down()
	for _, finding := range h.referee.Findings() {
		if rule := runner.RuleResult(finding, h.accepted); rule.Status == report.Failed {
			first := rule.Failures[0]
			broken := fmt.Errorf("%s was broken: %s\n%s", rule.ID, rule.Reason, describe(first.Lines))
			// Only so can a failure be placed at a spec that is over.
			ginkgo.DeferCleanup(func() error { return broken }, cmp.Or(h.specs[first.During], h.caller))
		}
	}
}

func describe(lines []report.Line) string {
	var text strings.Builder
	for _, line := range lines {
		fmt.Fprintf(&text, "%9.3f ms %-11s %s\n", line.AtMS, line.Source, line.Text)
	}
	return text.String()
}
