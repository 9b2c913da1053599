package explore

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAWorldThatCannotBeSimulatedIsNoPass(t *testing.T) {
	g := NewWithT(t)
	failures := outcome{err: errors.New("the simulation is stuck")}.failures()
	g.Expect(failures).To(HaveExactElements(HaveField("ID", "error/the-simulation-is-stuck")))
	stuck, crash := Found{Failure: failures[0]}, Found{Failure: Failure{ID: "defect/crash/fire"}}

	g.Expect(Result{Sequences: 9, Unjudged: 1}.doubt()).To(Succeed())
	g.Expect(Result{Sequences: 9, Unjudged: 5}.doubt()).To(MatchError(ContainSubstring("most sequences")))
	g.Expect(Result{Sequences: 9, Failures: []Found{stuck}}.doubt()).To(MatchError(ContainSubstring("could not be simulated")))
	g.Expect(Result{Sequences: 9, Unjudged: 5, Failures: []Found{stuck, crash}}.doubt()).To(Succeed(), "a failure outranks it")
}
