package engine

import (
	"context"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/formatter"
	"github.com/onsi/ginkgo/v2/types"

	"meshbench/rig"
	"meshbench/suites/step"
)

// Flags is Ginkgo's configuration as the command line gave it. A round's own replaces Ginkgo's copy.
var Flags = sync.OnceValues(ginkgo.GinkgoConfiguration)

// Round is a list of jobs to run in order on one rig.
type Round struct {
	Rig  *rig.Rig
	IDs  *step.IDs
	Jobs []Job
	// Before readies the rig for a job. If it returns false, the job does not run, and has no result.
	Before func(Job) bool
	// After is given the job's trials, as Host.Leave is.
	After func(Job, []*step.Record)
	// Outside, on a simulated rig, takes Ginkgo out of simulated time, and its specs back in.
	Outside func(work func(inside func(func())))
}

// Run has Ginkgo run the jobs' specs.
func (r Round) Run(ctx context.Context) {
	switch {
	case len(r.Jobs) == 0:
	case r.Outside == nil:
		r.run(ctx, func(do func()) { do() })
	default:
		r.Outside(func(inside func(func())) { r.run(ctx, inside) })
	}
}

func (r Round) run(ctx context.Context, inside func(func())) {
	host := roundHost{Round: r, ctx: ctx, inside: inside, jobs: map[string]Job{}}
	scenarios := make([]Scenario, len(r.Jobs))
	for i, job := range r.Jobs {
		scenarios[i], host.jobs[job.Scenario.ID] = job.Scenario, job
	}
	t := newTree(host, scenarios)
	defer t.end()
	t.planned = true
	names, declarations := declarationsOf(scenarios)
	for _, name := range names {
		t.addSuite(name, declarations[name])
	}

	Flags()
	// Results are reported through After.
	defer func(out io.Writer) { formatter.ColorableStdOut = out }(formatter.ColorableStdOut)
	formatter.ColorableStdOut = io.Discard

	config, reporter := types.NewDefaultSuiteConfig(), types.NewDefaultReporterConfig()
	config.Timeout, config.FailOnEmpty, config.RandomizeAllSpecs = math.MaxInt64, true, true
	reporter.Succinct = true
	ginkgo.RunSpecs(host, "meshbench", config, reporter)
}

// declarationsOf returns the scenarios' suites, and the top-level nodes that each needs for them.
func declarationsOf(scenarios []Scenario) (suites []string, bySuite map[string][]*declaration) {
	bySuite = map[string][]*declaration{}
	seen := map[*declaration]bool{}
	for _, s := range scenarios {
		if bySuite[s.Suite] == nil {
			suites, bySuite[s.Suite] = append(suites, s.Suite), slices.Clone(s.setup)
		}
		if !seen[s.origin] {
			seen[s.origin], bySuite[s.Suite] = true, append(bySuite[s.Suite], s.origin)
		}
	}
	return suites, bySuite
}

// roundHost is the Host of a round's specs.
type roundHost struct {
	Round
	ctx    context.Context
	inside func(func())
	jobs   map[string]Job
}

func (h roundHost) Enter(s Scenario) Env {
	env := Env{Context: h.ctx, Rig: h.Rig, IDs: h.IDs, Job: h.jobs[s.ID], Inside: h.inside}
	h.inside(func() {
		if h.ctx.Err() != nil || !h.Before(env.Job) {
			env.Job.Trials = 0
		}
	})
	return env
}

func (h roundHost) Leave(job Job, trials []*step.Record) {
	if job.Trials > 0 {
		h.inside(func() { h.After(job, trials) })
	}
}

// Interrupt has nothing to do, as the signal that Ginkgo saw also ends the round's context.
func (roundHost) Interrupt() {}

// Fail takes Ginkgo's word that a spec failed, which After has already had.
func (roundHost) Fail() {}
