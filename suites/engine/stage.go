package engine

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/extensions/globals"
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

// Stage is where, and how often, a spec is played.
type Stage struct {
	// Context ends when the run does.
	Context context.Context
	Rig     *rig.Rig
	IDs     *step.IDs
	// Job has no trials if the spec is to be passed over.
	Job Job
	// Inside, if set, runs what uses the rig or the context, which are in a simulation.
	Inside func(func())
	// Accept, if set, gives the reason why a failure is accepted, or "". The spec is then skipped.
	Accept func(failure string) string
}

// Host gives each spec its stage.
type Host interface {
	Enter(Scenario) Stage
	// Leave follows each Enter, and may still fail the spec. It is given the trials
	// that count, at least one. All but the last have passed.
	Leave(Job, []*step.Record)
	// Interrupt is called when Ginkgo gives up on a spec, as at Ctrl-C.
	Interrupt()
}

// Declare replaces Ginkgo's tree with the specs of the scenarios, to be run on a
// host by RunSpecs. If ordered, they run in the order given. Call done afterwards.
func Declare(host Host, scenarios []Scenario, ordered bool) (done func()) {
	ginkgoInUse.Lock()
	globals.Reset()
	gomega.RegisterFailHandler(fail)
	places := map[string]int{}
	for i, s := range scenarios {
		places[s.ID] = i
	}
	w := &walk{visit: func(s Scenario, args []any) []any {
		place, wanted := places[s.ID]
		if !wanted {
			return []any{ginkgo.Pending}
		}
		args = withContext(args)
		if ordered {
			args = append(slices.DeleteFunc(args, func(arg any) bool { return arg == any(ginkgo.Focus) }), ginkgo.SpecPriority(-place))
		}
		return args
	}}
	end := w.begin()

	ginkgo.BeforeEach(func() {
		text := ginkgo.CurrentSpecReport().LeafNodeText
		id := strings.TrimSuffix(text[strings.LastIndex(text, " [")+len(" ["):], "]")
		playing = &execution{host: host, Stage: host.Enter(scenarios[places[id]])}
		playing.open()
	})
	ginkgo.ReportAfterEach(func(report ginkgo.SpecReport) {
		if x := playing; x != nil {
			playing = nil
			host.Leave(x.Job, x.conclude(report))
		}
	})
	for _, suite := range bySuite(scenarios) {
		w.within = Scenario{Suite: suite[0].Suite}
		ginkgo.Describe(suite[0].Suite, ginkgo.Label(suite[0].Suite), ginkgo.AroundNode(onStage), func() { declareOrigins(suite) })
	}
	return func() {
		end()
		ginkgoInUse.Unlock()
	}
}

func bySuite(scenarios []Scenario) (suites [][]Scenario) {
	for _, s := range scenarios {
		i := slices.IndexFunc(suites, func(suite []Scenario) bool { return suite[0].Suite == s.Suite })
		if i < 0 {
			i, suites = len(suites), append(suites, nil)
		}
		suites[i] = append(suites[i], s)
	}
	return suites
}

func declareOrigins(suite []Scenario) {
	for _, d := range suite[0].setup {
		d.declare()
	}
	declared := map[*declaration]bool{}
	for _, s := range suite {
		if !declared[s.origin] {
			declared[s.origin] = true
			s.origin.declare()
		}
	}
}

// withContext has a spec's body take a context, since only then does Ginkgo wait for it at Ctrl-C.
func withContext(args []any) []any {
	args = slices.Clone(args)
	for i, arg := range args {
		if body, ok := arg.(func()); ok {
			args[i] = func(ginkgo.SpecContext) { body() }
		}
	}
	return args
}

// onStage runs a node of a spec where it can use the rig.
func onStage(ctx context.Context, body func(context.Context)) {
	x := playing
	defer context.AfterFunc(ctx, x.host.Interrupt)()
	x.inside(func() {
		defer ginkgo.GinkgoRecover()
		body(ctx)
	})
}
