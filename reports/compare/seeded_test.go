package compare_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"meshbench/reports/compare"
	"meshbench/reports/report"
	"meshbench/reports/reporttest"
)

const (
	guardianCPU = "loop/read/guardian/cpu-work"
	policy      = "loop/read/policy"
	dispatch    = "loop/read/dispatch"
)

// simulate marks a report as simulated with a seed.
func simulate(r *report.Report, seed int) *report.Report {
	r.Rig.Timing, r.Seed = report.SimulatedTiming, int64(seed)
	for i := range r.Rounds {
		r.Rounds[i].Pair = fmt.Sprint(seed, "/", i)
	}
	return r
}

// mesh is a simulated run whose schedules owe nothing to another's. Its levels
// and noise are like those of the real firmware; more is added to the metrics that it names.
func mesh(build string, seed int, n reporttest.Noise, rounds int, more map[string]float64) *report.Report {
	metric := func(name, role, unit string, kind report.Kind, level, noise float64) report.Metric {
		m := timing(name, reporttest.Draw(rounds, 1, func() float64 { return max(0, level+noise*n.NormFloat64()) + more[name] }))
		m.Scenario, m.Role, m.Unit, m.Kind = "loop/read", role, unit, kind
		if kind == report.Gauge {
			m.Scenario = ""
		}
		return m
	}
	r := run(build,
		metric(policy, "guardian", report.Milliseconds, report.Timing, 115, 4),
		metric(dispatch, "coordinator", report.Milliseconds, report.Timing, 310, 4),
		metric(total, "", report.Milliseconds, report.Timing, 1300, 15),
		metric(guardianCPU, "guardian", report.Blocks, report.Count, 95_000, 100),
		metric("loop/read/sensor/cpu-work", "sensor", report.Blocks, report.Count, 85, 15),
		metric("loop/read/guardian/busy-wait", "guardian", report.Microseconds, report.Count, 0, 0),
		metric("loop/read/guardian/console-bytes", "guardian", report.Bytes, report.Count, 9900, 15),
		metric("loop/read/guardian/heap-kept", "guardian", report.Bytes, report.Count, 0, 0),
		metric("peak-heap/guardian", "guardian", report.Bytes, report.Gauge, 108_000, 0),
		metric("host-stack/guardian/mqtt", "guardian", report.Bytes, report.Gauge, 3280, 0),
	)
	r.Scenarios = r.Scenarios[:1]
	return simulate(r, seed)
}

func worse(result *compare.Result) (names []string) {
	for _, m := range result.Metrics {
		if m.Gated && m.Verdict == compare.Worse {
			names = append(names, m.Role+": "+m.Name)
		}
	}
	return names
}

func TestOnTheSameSeedsEachCostHasItsThreshold(t *testing.T) {
	for name, rise := range map[string]struct{ harmless, harmful float64 }{
		policy:                             {1, 8},
		guardianCPU:                        {1000, 2850},
		"loop/read/guardian/busy-wait":     {100, 5000},
		"loop/read/guardian/console-bytes": {40, 200},
		"loop/read/guardian/heap-kept":     {2, 16},
		"peak-heap/guardian":               {1000, 4096},
		"host-stack/guardian/mqtt":         {64, 512},
	} {
		t.Run(name, func(t *testing.T) {
			g, n := NewWithT(t), reporttest.NewNoise(1)
			after := func(more float64) *compare.Result {
				return compare.Reports(mesh("a", 1, n, 40, nil), mesh("b", 1, n, 40, map[string]float64{name: more}), nil)
			}
			expect(t, after(rise.harmless), compare.Pass)
			g.Expect(worse(after(rise.harmful))).To(ConsistOf("guardian: " + name))
		})
	}
}

func TestARiseNamesTheFunctionsThatAccountForIt(t *testing.T) {
	n := reporttest.NewNoise(1)
	base, next := mesh("a", 1, n, 10, nil), mesh("b", 1, n, 10, map[string]float64{guardianCPU: 5000})
	base.Scenarios[0].Profile = []report.Cost{{Role: "guardian", Function: "decide", Blocks: 9000}}
	next.Scenarios[0].Profile = []report.Cost{
		{Role: "guardian", Function: "decide", Blocks: 10_900}, {Role: "guardian", Function: "audit", LibraryBlocks: 3000},
		{Role: "guardian", Function: "tick", Blocks: 100}, {Role: "sensor", Function: "read", Blocks: 9000},
	}
	NewWithT(t).Expect(compare.Reports(base, next, nil).Reasons).To(ConsistOf(HaveSuffix(" blocks, in audit, decide")))
}

func TestAStageThatOnlyWaitsOutASavingIsNotWorse(t *testing.T) {
	n := reporttest.NewNoise(1)
	result := compare.Reports(mesh("a", 1, n, 10, nil), mesh("b", 1, n, 10, map[string]float64{policy: -40, dispatch: 40}), nil)
	expect(t, result, compare.Pass)
	NewWithT(t).Expect(metricOf(t, result, policy).Verdict).To(Equal(compare.Better))
}

func TestADoubtfulMetricAsksForMoreSeeds(t *testing.T) {
	g, n := NewWithT(t), reporttest.NewNoise(1)
	result := compare.Reports(mesh("a", 1, n, 1, nil), mesh("b", 1, n, 1, map[string]float64{guardianCPU: 5000}), nil)
	g.Expect(result.Reruns).To(ConsistOf(compare.Rerun{Scenario: "loop/read"}))
	g.Expect(result.Verdict).NotTo(Equal(compare.Regressed))
}

func TestUnchangedSimulationsPass(t *testing.T) {
	for name, seed := range map[string]int{"same seeds": 1, "other seeds": 2} {
		t.Run(name, func(t *testing.T) {
			n := reporttest.NewNoise(2)
			for range 100 {
				next := mesh("b", seed, n, 10, map[string]float64{"loop/read/guardian/heap-kept": n.Float64()})
				result := compare.Reports(mesh("a", 1, n, 10, nil), next, nil)
				expect(t, result, compare.Pass)
				NewWithT(t).Expect(result.SameSeeds).To(Equal(seed == 1))
			}
		})
	}
}

func TestMemoryIsNotComparedAcrossUnlikeWork(t *testing.T) {
	n := reporttest.NewNoise(1)
	base := mesh("a", 1, n, 10, nil)
	base.Metrics = slices.DeleteFunc(base.Metrics, func(m report.Metric) bool { return m.Name == guardianCPU })
	next := mesh("b", 1, n, 10, map[string]float64{"peak-heap/guardian": 50_000})
	next.Metrics = slices.DeleteFunc(next.Metrics, func(m report.Metric) bool { return m.Group() == report.HostStack })
	expect(t, compare.Reports(base, next, nil), compare.Pass)
}

func TestOnTheSameSeedsWorseSamplesNeverHideARegression(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		n, rounds := reporttest.NewNoise(rapid.Uint64().Draw(t, "noise")), rapid.SampledFrom([]int{1, 3, 10}).Draw(t, "rounds")
		base, next := mesh("a", 1, n, rounds, nil), mesh("b", 1, n, rounds, nil)
		var before []string
		for range 4 {
			next = worsened(t, next)
			after := worse(compare.Reports(base, next, nil))
			for _, name := range before {
				// A total's role follows the stage that moved most.
				if !slices.Contains(after, name) && !strings.HasSuffix(name, total) {
					t.Fatalf("%s is no longer among %v", name, after)
				}
			}
			before = after
		}
	})
}

func TestAGaugeOfShardsIsTheirWorst(t *testing.T) {
	shards := func(build string, peaks ...float64) *report.Report {
		var parts []*report.Report
		for _, peak := range peaks {
			parts = append(parts, mesh(build, 1, reporttest.NewNoise(1), 10, map[string]float64{"peak-heap/guardian": peak}))
		}
		return report.Pool(parts)
	}
	expect(t, compare.Reports(shards("a", 0, 9000), shards("b", 9000, 0), nil), compare.Pass)
	expect(t, compare.Reports(shards("a", 0, 9000), shards("b", 9000), nil), compare.Pass)
	expect(t, compare.Reports(shards("a", 0, 9000), shards("b", 0, 20_000), nil), compare.Regressed, "peak-heap/guardian +11000 bytes")
}

func TestAPoolIsOnTheSameSeedsOnlyIfAllItsRunsAre(t *testing.T) {
	g, n := NewWithT(t), reporttest.NewNoise(1)
	const peak = "peak-heap/guardian"
	narrow, next := mesh("a", 2, n, 10, map[string]float64{peak: -20_000}), mesh("b", 2, n, 10, nil)
	mixed := compare.Reports(report.Pool([]*report.Report{mesh("a", 1, n, 10, nil), narrow}), next, nil)
	g.Expect(mixed).To(And(HaveField("SameSeeds", false), HaveField("Paired", false)))
	alike := compare.Reports(report.Pool([]*report.Report{mesh("a", 2, n, 10, nil), narrow}), next, nil)
	g.Expect(alike.SameSeeds).To(BeTrue())
	g.Expect(worse(alike)).To(BeEmpty())
}
