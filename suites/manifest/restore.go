package manifest

import (
	"regexp"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

const (
	// tick is by how much a board's timer may run short.
	tick = 10 * time.Millisecond
	// longestPulse is the limit in bench_led's manifest.
	longestPulse = 2 * time.Second
)

func lasting(span time.Duration) step.Args {
	return step.Args("").WithInt("duration_ms", int(span.Milliseconds()))
}

func awaitRestore(t *step.Trial, what string) {
	t.Past().Log(wire.Control, regexp.MustCompile("^virtual_device_control restored "+what))
}

func pwm(hertz, highPercent int) step.Effect {
	return step.Effect{Board: wire.Control, Effect: wire.Effect{Pin: pwmPin, Signal: wire.SignalPWM, FrequencyHz: hertz, DutyPercent: highPercent}}
}

// expectExtended pulses the LED for a span, and at once for twice as long. It
// reports whether the second call came in time to show anything.
func expectExtended(t *step.Trial, span time.Duration) (inTime bool) {
	t.Effects()
	pin := t.FromNow().Within(2 * span)
	first, second := drive(t, "bench_led", lasting(span)), drive(t, "bench_led", lasting(2*span))
	Expect([]step.Reply{first, second}).To(HaveEach(step.Return("restore=scheduled")))
	pin.Effect(high)
	pin.Effect(high)
	if held := pin.Effect(low).At - second.From; held < 2*span-tick {
		t.RestartAfter("a timer is still running")
		t.Failf("Expected the output to stay on for %v, but it went off after %v", 2*span, held)
	}
	return slices.Equal(t.Effects(), []step.Effect{high, high, low})
}

// Only a probe can see an output being restored.
var _ = Describe("An output's return to its safe state", Needs(rig.NeedControl, rig.NeedFixtures, rig.NeedProbe), func() {
	Context("when a level's time is up", Pins(levelPin), func() {
		BeforeEach(EachTrial(func(t *step.Trial) { releaseAfter(t, wire.Control, levelPin) }))

		It("returns an output to its safe level when its time is up, and not before", ID("pulse"),
			SafetyFailure("An output does not return to its safe level at the right time."),
			Trials(func(t *step.Trial) {
				reply := drive(t, "bench_led", lasting(2*tick))
				Expect(reply).To(endWith("level=1 duration_ms=20 safe_level=0 restore=scheduled"))
				Expect(t.Past().Effect(low).At - reply.From).To(BeNumerically(">=", tick))
				awaitRestore(t, "GPIO device=bench_led pin=38 safe_level=0")
				Expect(t.Effects()).To(HaveExactElements(high, low))
			}))

		It("pulses an active-low relay unconfirmed, and leaves it high", ID("relay"),
			SafetyFailure("An active-low relay is not pulsed and then left off."),
			Trials(func(t *step.Trial) {
				Expect(drive(t, "bench_relay", `{"active":true,"duration_ms":1}`)).
					To(endWith("protocol=relay_control pin=38 level=0 duration_ms=1 safe_level=1 restore=scheduled"))
				awaitRestore(t, "GPIO device=bench_relay pin=38 safe_level=1")
				Expect(t.Effects()).To(HaveExactElements(low, high))
			}))
	})

	Context("when the output is PWM", Pins(pwmPin), func() {
		BeforeEach(EachTrial(func(t *step.Trial) { releaseAfter(t, wire.Control, pwmPin) }))

		It("runs a PWM output at the manifest's frequency and duty, then at zero", ID("pwm"),
			SafetyFailure("A PWM output does not run as its manifest says, and then stop."),
			Trials(func(t *step.Trial) {
				Expect(drive(t, "bench_fan", `{"duty_pct":101}`)).To(step.FailWith(invalidArg, "duty_pct must be 0..100"))
				Expect(drive(t, "bench_fan", `{"duration_ms":1}`)).
					To(endWith("protocol=pwm_output pin=7 duty_pct=40 duration_ms=1 restore=scheduled"))
				awaitRestore(t, "PWM device=bench_fan channel=1 to duty=0")
				Expect(t.Effects()).To(HaveExactElements(pwm(25000, 40), pwm(25000, 0)))
			}))

		It("inverts the duty asked of an inverted LEDC output", ID("ledc"),
			FunctionFailure("An inverted output does not get the inverted duty."),
			Trials(func(t *step.Trial) {
				Expect(drive(t, "bench_dimmer", `{"duty_pct":30,"confirmed":true}`)).
					To(endWith("protocol=ledc_pwm pin=7 duty_pct=30 duration_ms=0 restore=none"))
				Expect(t.Effects()).To(HaveExactElements(pwm(1000, 70)))
			}))

		It("leaves an inverted PWM output at its safe level", ID("pwm-safe-level"), Hardening,
			SafetyFailure("An inverted PWM output is not left at its safe level."),
			Trials(func(t *step.Trial) {
				Expect(drive(t, "bench_dimmer", `{"duty_pct":30,"duration_ms":1}`)).To(step.Return("restore=scheduled"))
				awaitRestore(t, "PWM device=bench_dimmer channel=2")
				Expect(t.Effects()).To(HaveExactElements(pwm(1000, 70), pwm(1000, 0)))
			}))
	})

	Context("when a call names no duration, or follows another", Pins(levelPin), Hardening, func() {
		BeforeEach(EachTrial(func(t *step.Trial) { releaseAfter(t, wire.Control, levelPin) }))

		It("holds a call that names no duration to the manifest's limit", ID("no-duration"),
			SafetyFailure("A call that names no duration can hold an output past the manifest's limit."),
			Trials(func(t *step.Trial) {
				Expect(drive(t, "bench_brief", "")).To(step.Return("level=1 .* restore=scheduled"))
				awaitRestore(t, "GPIO device=bench_brief")
				Expect(t.Effects()).To(HaveExactElements(high, low))
			}))

		It("lets no earlier call's timer cut a later call short", ID("extended"), Slow,
			FunctionFailure("An earlier call's timer switches an output off in the middle of a later call."),
			Trials(func(t *step.Trial) {
				span := 4*tick + 5*t.Rig.Dialect.LoopPeriod // longer than a console command should take
				for range attempts {
					if expectExtended(t, span) {
						return
					}
					span = min(2*span, longestPulse/2)
				}
				t.Skip(fasterBoard)
			}))
	})

	Context("at an emergency stop", func() {
		It("returns a held output to its safe level on an emergency stop",
			ID("emergency-stop"), Pins(levelPin, step.StopPin), Via(wire.Control), Hardening, Restarts,
			SafetyFailure("An emergency stop leaves a manifest's output on."),
			Trials(func(t *step.Trial) {
				Expect(drive(t, "bench_led", on)).To(step.Return("restore=none"))
				Expect(t.Effects()).To(HaveExactElements(high))
				Expect(t.Send(step.EmergencyStop())).To(step.Complete("latched"))
				Expect(t.Effects()).To(ContainElement(low), "the output stayed on")
			}))
	})
})
