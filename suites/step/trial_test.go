package step_test

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"regexp"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/bench/setup"
	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/rig/llm"
	"meshbench/suites/step"
)

// bench runs trials on emulated nodes, without Ginkgo.
type bench struct {
	*WithT
	rig    *rig.Rig
	series *step.Series
}

type failure string

func newBench(t *testing.T) bench {
	on := benchtest.Rig(t, setup.Request{})
	series := step.NewSeries(t.Context(), on, "own/a", rand.New(rand.NewPCG(1, 2)), step.NewIDs())
	series.Fail = func(message string, _ ...int) { panic(failure(message)) }
	return bench{WithT: NewWithT(t), rig: on, series: series}
}

// passes runs a trial to its end.
func (b bench) passes(body func(*step.Trial)) *step.Record {
	t := b.series.Begin()
	defer t.End(event.TrialPassed)
	body(t)
	t.Finish()
	return t.Record()
}

// fails runs a trial that must fail with the message.
func (b bench) fails(message string, body func(*step.Trial)) *step.Record {
	t := b.series.Begin()
	defer t.End("not passed")
	b.Expect(func() { body(t); t.Finish() }).To(PanicWith(WithTransform(func(f failure) string { return string(f) }, ContainSubstring(message))))
	return t.Failure()
}

func TestEffectsAreReadOnceAndOnlyWhenCommandsHaveRun(t *testing.T) {
	b := newBench(t)
	b.passes(func(t *step.Trial) {
		b.Expect(t.Dispatch(step.SetLight("red"))).To(step.BeQueued())
		b.Expect(t.Effects()).To(HaveExactElements(step.Light(255, 0, 0)))
		b.Expect(t.Effects()).To(BeEmpty())
		t.Send(step.SetLight("blue"))
	})
	b.passes(func(t *step.Trial) {
		b.Expect(t.Send(step.SetLight("red").Lasting(30001))).To(step.BeBlocked("duration_ms"))
		b.Expect(t.Effects()).NotTo(ContainElement(step.Light(255, 0, 0)))
	})
}

func TestTheHarnessCanPlayTheCoordinator(t *testing.T) {
	b := newBench(t)
	b.passes(func(t *step.Trial) {
		c := t.Named(step.SetLight("green"))
		b.Expect(t.Check(c)).To(step.BeAllowed("allowed"))
		forged := c
		forged.Signer = step.WrongKey
		b.Expect(t.Deliver(forged)).To(step.BeDropped("signature mismatch"))
		b.Expect(t.Deliver(c)).To(step.Complete("set to green"))
		b.Expect(t.Effects()).To(HaveExactElements(step.Light(0, 255, 0)))
	})
}

func TestATrialMeasuresItsStepAndCountsOnlyItsOwnTraffic(t *testing.T) {
	b := newBench(t)
	var sent step.Outcome
	command := b.passes(func(t *step.Trial) {
		sent = t.Send(step.ReadClimate())
		t.Measure(sent)
		t.Fence(wire.Sensor)
	})
	turn := b.passes(func(t *step.Trial) {
		b.Expect(t.Ask("Hello.", llm.Say("Hi."))).To(step.Answer("Hi."))
		t.Fence(wire.Control)
	})
	b.Expect(command.Took()).To(Equal(sent.Took()))
	b.Expect(command).To(And(HaveField("Timed", true), HaveField("Messages", BeNumerically(">=", 4)), HaveField("LLMCalls", 0)))
	b.Expect(turn).To(And(HaveField("Timed", false), HaveField("Messages", 0), HaveField("LLMCalls", 1)))
}

func TestALapForgetsItsFences(t *testing.T) {
	b := newBench(t)
	b.passes(func(t *step.Trial) {
		t.Fence(wire.Control)
		t.Lap()
		b.Expect(reflect.ValueOf(t).Elem().FieldByName("fences").Len()).To(BeZero(), "a soak has a fence in every lap")
	})
}

func TestCleanupsRunLastFirstEvenIfOneFails(t *testing.T) {
	b := newBench(t)
	var order []int
	b.fails("the second", func(t *step.Trial) {
		t.Cleanup(func() { order = append(order, 1) })
		t.Cleanup(func() { t.Failf("the second") })
		t.Cleanup(func() { order = append(order, 3) })
	})
	b.Expect(order).To(HaveExactElements(3, 1))
}

func TestSilenceIsTheFirmwaresFaultAndBrokenEquipmentTheRigs(t *testing.T) {
	b := newBench(t)
	b.Expect(b.fails("no cable", func(t *step.Trial) { t.Must(errors.New("no cable")) }).RigFault).To(BeTrue())
	b.Expect(b.rig.RestartReason()).To(BeEmpty())

	silence := b.fails("the control to log /never/", func(t *step.Trial) {
		t.Past().Within(50*time.Millisecond-b.rig.Dialect.Patience).Log(wire.Control, regexp.MustCompile("never"))
	})
	b.Expect(silence).To(And(HaveField("RigFault", false), HaveField("TimedOut", true)))
	b.Expect(b.rig.RestartReason()).NotTo(BeEmpty(), "a late answer must not reach the next trial")
}

func TestAnIncidentFailsATrialUnlessItIsTolerated(t *testing.T) {
	b := newBench(t)
	reset := func(*step.Trial) {
		b.rig.Recorder.Note(event.Event{Origin: event.Node, Board: wire.Sensor, Incident: &event.Incident{Kind: event.Reset}})
	}
	b.passes(func(t *step.Trial) {
		t.Tolerate(func(*event.Event) bool { return true })
		t.Intercept() // which has incidents of its own to tolerate
		reset(t)
	})
	b.Expect(b.fails("sensor: ", reset)).To(And(HaveField("RigFault", false), HaveField("Reason", HavePrefix("sensor: "))))
}
