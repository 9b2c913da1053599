package engine

import (
	"context"
	"math/rand/v2"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"meshbench/rig"
	"meshbench/suites/step"
)

// Job is one scenario's share of a round.
type Job struct {
	Scenario Scenario
	// WarmUps are trials that count only if they fail.
	WarmUps, Trials int
	Rand            *rand.Rand
}

// Env is the rig on which a spec runs, and how often it does.
type Env struct {
	// Context ends when the run does.
	Context context.Context
	Rig     *rig.Rig
	IDs     *step.IDs
	// Job has no trials if the spec is not to run after all.
	Job Job
	// Inside, if set, runs what uses the rig or the context, which are in a simulation.
	Inside func(func())
	// Fail, if set, takes the place of ginkgo.Fail for steps and matchers. It is told whose fault the failure is.
	Fail func(failure *step.Record, callerSkip int)
}

// In runs something that uses the rig or the context.
func (e Env) In(do func()) {
	if e.Inside == nil {
		do()
		return
	}
	e.Inside(do)
}

// Host provides the rig for Ginkgo's specs, and takes their results.
type Host interface {
	// Enter is called before any setup of a spec.
	Enter(Scenario) Env
	// Leave is called after its last cleanup, and may still fail it. It is given
	// the trials that count, at least one. All but the last have passed.
	Leave(Job, []*step.Record)
	// Interrupt is called when Ginkgo gives up on a spec, at Ctrl-C or a timeout.
	Interrupt()
}

// Declare replaces Ginkgo's tree with the suite's specs, for RunSpecs to select
// and order as it does any others. Call done after RunSpecs.
func (s Suite) Declare(host Host) (done func()) {
	t := newTree(host, s.Scenarios)
	t.addSuite(s.Name, s.declarations)
	return t.end
}

// tree is Ginkgo's tree of specs, declared again to run on a host.
type tree struct {
	walk
	host Host
	// places has the index of each scenario that is to run, by its id.
	places    map[string]int
	scenarios []Scenario
	// byText finds the scenario of the spec that Ginkgo is running.
	byText map[string]Scenario
}

func newTree(host Host, scenarios []Scenario) *tree {
	t := &tree{host: host, scenarios: scenarios, places: map[string]int{}, byText: map[string]Scenario{}}
	for i, s := range scenarios {
		t.places[s.ID] = i
	}
	t.visit = t.spec
	t.begin()
	gomega.RegisterFailHandler(fail)
	ginkgo.BeforeEach(t.enter)
	ginkgo.ReportAfterEach(t.leave)
	return t
}

func (t *tree) addSuite(name string, declarations []*declaration) {
	ginkgo.Describe(name, ginkgo.Label(name), ginkgo.AroundNode(onRig), func() {
		// This comes before the spec's own AfterEach and DeferCleanup, which would change the evidence.
		ginkgo.JustAfterEach(func(ginkgo.SpecContext) { current.abandon() })
		t.within = Scenario{Suite: name}
		for _, d := range declarations {
			d.declare()
		}
	})
}

func (t *tree) spec(s Scenario, args []any) []any {
	place, wanted := t.places[s.ID]
	if !wanted || s.pending {
		return asPending(args)
	}
	t.byText[s.text()] = t.scenarios[place]
	if t.planned {
		args = append(args, ginkgo.SpecPriority(-place))
	}
	return args
}

func (t *tree) enter(ctx ginkgo.SpecContext) {
	defer context.AfterFunc(ctx, t.host.Interrupt)()
	current = nil // an earlier attempt's, under --flake-attempts
	current = &execution{host: t.host, Env: t.host.Enter(t.byText[ginkgo.CurrentSpecReport().LeafNodeText])}
	// The setup of a sequence is also the other specs', so there the Trials are skipped instead.
	if current.Job.Scenario.Sequence == "" {
		current.skipUnlessRunnable()
	}
}

func (t *tree) leave(report ginkgo.SpecReport) {
	x := current
	current = nil
	if s, wanted := t.byText[report.LeafNodeText]; x == nil && wanted && t.planned && report.Failure.Message != "" {
		// Ginkgo has skipped the rest of a sequence, and the plan still needs each one's result.
		x = &execution{Env: t.host.Enter(s)}
	}
	if x != nil {
		t.host.Leave(x.Job, x.conclude(report))
	}
}

// onRig runs a node of a spec where it can use the rig.
func onRig(ctx context.Context, body func(context.Context)) {
	x := current
	if x == nil { // the rig did not start, and this is a cleanup
		body(ctx)
		return
	}
	defer context.AfterFunc(ctx, x.host.Interrupt)()
	x.In(func() {
		defer ginkgo.GinkgoRecover()
		body(ctx)
	})
}
