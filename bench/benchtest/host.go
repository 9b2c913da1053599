package benchtest

import (
	"context"
	"errors"
	"hash/fnv"
	"math/rand/v2"
	"testing"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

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

	ctx       context.Context
	interrupt context.CancelFunc
	referee   *referee.Referee
	// lab is nil until a spec has needed it, and stop while no rig is up.
	lab   setup.Lab
	stage engine.Stage
	stop  func() (setup.Observed, error)
}

func newHost(t *testing.T, request setup.Request, accepted known.List, seed uint64) *host {
	h := &host{t: t, request: request, accepted: accepted, seed: seed, referee: referee.New()}
	h.ctx, h.interrupt = context.WithCancel(t.Context())
	return h
}

// Enter implements engine.Host.
func (h *host) Enter(s engine.Scenario) engine.Stage {
	name := fnv.New64()
	name.Write([]byte(s.ID))
	seed := h.seed ^ name.Sum64()
	if h.stage.Inside != nil && h.stage.Job.Scenario.Sequence != s.Sequence {
		h.down()
	}
	if err := h.up(s, seed); err != nil {
		ginkgo.AbortSuite("the rig did not start: " + err.Error())
	}
	h.stage.Job = engine.Job{Scenario: s, Trials: 1, Rand: rand.New(rand.NewPCG(seed, 0))}
	if s.Is(engine.LabelTimed) {
		h.stage.Job.Trials = *samplesFlag
	}
	h.stage.Accept = func(failure string) string {
		if status, reason := h.accepted.Judge(s.ID, failure); status == report.Known {
			return reason
		}
		return ""
	}
	return h.stage
}

func (h *host) up(s engine.Scenario, seed uint64) (err error) {
	if h.lab == nil {
		h.request.BuiltInNode = []string{Binary(h.t), setup.NodeArgument}
		if h.lab, err = setup.Choose(h.ctx, h.request); err != nil {
			return err
		}
	}
	switch simulator := h.lab.Simulator(); {
	case simulator != nil && h.stop == nil:
		return h.simulate(simulator, setup.World{Seed: seed, Sanitized: s.Lasts == 0, Sinks: []record.Sink{h.referee.Sink()}})
	case h.stop == nil:
		return h.start()
	case simulator == nil && h.stage.Rig.RestartReason() != "":
		return h.stage.Rig.Restart(h.ctx)
	}
	return nil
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
	h.stage = engine.Stage{Context: services.Context(), Rig: site.Rig, IDs: step.NewIDs()}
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
	booted, over, ended := make(chan engine.Stage), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		observed, err = simulator.Simulate(h.ctx, world, func(ctx context.Context, w *sim.World, on *rig.Rig) {
			w.Outside(func(inside func(func())) {
				booted <- engine.Stage{Context: ctx, Rig: on, IDs: step.IDsFrom(world.Seed), Inside: inside}
				<-over
			})
			_ = on.AwaitIdle(ctx) // an interruption is known already
		})
	}()
	select {
	case h.stage = <-booted:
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

// Leave implements engine.Host.
func (h *host) Leave(job engine.Job, trials []*step.Record) {
	last := trials[len(trials)-1]
	if last.ID != "" && !last.Passed && !last.Skipped {
		for _, line := range runner.FailureEvidence(h.stage.Rig, last).Lines {
			ginkgo.GinkgoWriter.Printf("%9.3f ms %-11s %s\n", line.AtMS, line.Source, line.Text)
		}
	}
	if h.stage.Inside != nil && job.Scenario.Sequence == "" {
		h.down()
	}
	if last.RigFault && !ginkgo.CurrentSpecReport().Failed() {
		ginkgo.Fail(last.Reason)
	}
}

// Interrupt implements engine.Host.
func (h *host) Interrupt() { h.interrupt() }

// down stops the rig, and fails on each defect that it showed and that is not known.
func (h *host) down() {
	stop := h.stop
	if stop == nil {
		return
	}
	h.stop, h.stage = nil, engine.Stage{}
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
	var broken []string
	for _, finding := range h.referee.Findings() {
		if rule := runner.RuleResult(finding, h.accepted); rule.Status == report.Failed {
			broken = append(broken, rule.ID+": "+rule.Reason)
		}
	}
	gomega.Expect(broken).To(gomega.BeEmpty(), "the referee's rules must hold")
}
