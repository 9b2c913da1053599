package engine_test

import (
	"testing"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/bench/plan"
	"meshbench/rig"
	"meshbench/suites/engine"
	"meshbench/suites/engine/testdata/beforesuite"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var passes = Trials(func(*step.Trial) {})

func ids(suite engine.Suite) (ids []string) {
	for _, s := range suite.Scenarios {
		ids = append(ids, s.ID)
	}
	return ids
}

func TestASpecHasItsOwnDecoratorsAndItsContainers(t *testing.T) {
	g := NewWithT(t)
	suite := engine.NewSuite("own", func() {
		ginkgo.Describe("outer", Needs(rig.NeedBroker), Pins(4), Slow, func() {
			ginkgo.DescribeTable("table", Needs(rig.NeedLLM), func(int) {},
				ginkgo.Entry("first", ID("a"), Needs(rig.NeedBroker, rig.NeedProbe), Pins(5), Timed, Version(3), 1),
				ginkgo.Entry("second", ID("b (or [c])"), 2))
			ginkgo.It("third", ID("d"), passes)
		})
	})
	g.Expect(suite.Err).NotTo(HaveOccurred())
	has := func(id, title string, version int, labels []string, pins []int, needs ...rig.Need) OmegaMatcher {
		return And(HaveField("ID", id), HaveField("Title", title), HaveField("Version", version),
			HaveField("Labels", labels), HaveField("Pins", pins), HaveField("Needs", needs))
	}
	g.Expect(suite.Scenarios).To(HaveExactElements(
		has("own/a", "first", 3, []string{"slow", "timed"}, []int{4, 5}, rig.NeedBroker, rig.NeedLLM, rig.NeedProbe),
		has("own/b (or [c])", "second", 1, []string{"slow"}, []int{4}, rig.NeedBroker, rig.NeedLLM),
		has("own/d", "third", 1, []string{"slow"}, []int{4}, rig.NeedBroker)))
}

func TestAPendingSpecIsNoScenarioAndNeedsNoID(t *testing.T) {
	g := NewWithT(t)
	suite := engine.NewSuite("own", func() {
		ginkgo.PIt("is still to be written")
		ginkgo.PDescribe("later", func() { ginkgo.It("waits", ID("waits"), passes) })
		ginkgo.It("runs", ID("runs"), passes)
	})
	g.Expect(suite.Err).NotTo(HaveOccurred())
	g.Expect(ids(suite)).To(HaveExactElements("own/runs"))
}

func TestASuiteHasNoBeforeSuite(t *testing.T) {
	NewWithT(t).Expect(beforesuite.Suite().Err).To(MatchError(MatchRegexp(`beforesuite.go:\d+: a suite cannot have a top-level BeforeSuite`)))
}

func TestAMistakeInASpecIsRefusedWithItsLine(t *testing.T) {
	const line = `engine/suite_test.go:\d+`
	for want, declare := range map[string]func(){
		line + `: the spec "has none" needs an ID`: func() { ginkgo.It("has none", passes) },
		line + `: the label "pin:four"`:            func() { ginkgo.It("drives", ID("a"), ginkgo.Label("pin:four"), passes) },
		line + `: the id "own/a" is already that of the spec at .*` + line: func() {
			ginkgo.Describe("both", ID("a"), func() {
				ginkgo.It("first", passes)
				ginkgo.It("second", passes)
			})
		},
	} {
		_, _, err := plan.Filter{}.Select([]engine.Suite{engine.NewSuite("own", declare)})
		NewWithT(t).Expect(err).To(MatchError(MatchRegexp(want)))
	}
}

var _ = ginkgo.It("is alone in its file", ID("alone"), passes)

func TestAPackagesSuiteHasEveryFileAndTheListedOnesFirst(t *testing.T) {
	g := NewWithT(t)
	all := ids(engine.PackageSuite("own", "round_test"))
	last := len(all) - 1
	g.Expect(all[last]).To(Equal("own/alone"))
	g.Expect(ids(engine.PackageSuite("own", "suite_test"))).To(Equal(append([]string{"own/alone"}, all[:last]...)))
}
