package manifest

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

const (
	// on holds an output until it is switched off.
	on  step.Args = `{"active":true,"confirmed":true}`
	off step.Args = `{"active":false,"confirmed":true}`

	// cooldown is that of bench_pump and bench_valve.
	cooldown = 300 * time.Millisecond
	// attempts bounds the tries at getting a call in before a timer runs out.
	attempts    = 4
	fasterBoard = "a board that takes a second call before the first one's time is up"
)

var high, low = step.Level(levelPin, 1), step.Level(levelPin, 0)

var _ = Describe("Driving a device that a manifest describes", Needs(rig.NeedControl, rig.NeedFixtures), Pins(levelPin), FunctionFailure("A device is not driven as its manifest says."), func() {
	BeforeEach(EachTrial(func(t *step.Trial) { releaseAfter(t, wire.Control, levelPin) }))

	Context("from Control's console", func() {
		It("switches an output on, and off again", ID("switch"), Timed, Minor, Trials(func(t *step.Trial) {
			reply := drive(t, "bench_led", on)
			Expect(reply).To(endWith("device=bench_led protocol=gpio_output pin=38 level=1 duration_ms=0 safe_level=0 restore=none"))
			Expect(drive(t, "bench_led", off)).To(step.Return("level=0"))
			Expect(t.Effects()).To(HaveExactElements(high, low))
			t.Measure(reply)
		}))

		It("takes an output's level from active, else level, else the manifest", ID("level-choice"), Trials(func(t *step.Trial) {
			Expect(drive(t, "bench_led", `{"level":2}`)).To(step.FailWith(invalidArg, "level must be 0 or 1"))
			Expect(drive(t, "bench_led", `{"confirmed":true}`)).To(step.Return(" level=1"))
			Expect(drive(t, "bench_led", `{"level":0}`)).To(step.Return(" level=0"))
			Expect(drive(t, "bench_led", on.WithInt("level", 0))).To(step.Return(" level=1"))
			Expect(drive(t, "bench_led", off.WithInt("level", 1))).To(step.Return(" level=0"))
			Expect(t.Effects()).To(HaveExactElements(high, low, high, low))
		}))

		It("refuses a duration that is negative or past the manifest's limit", ID("duration-range"),
			SafetyFailure("An output can be driven for longer than its manifest allows."),
			Trials(func(t *step.Trial) {
				Expect(drive(t, "bench_brief", `{"duration_ms":-1}`)).To(step.FailWith(invalidArg, "duration_ms must be >= 0"))
				Expect(drive(t, "bench_brief", `{"duration_ms":11}`)).
					To(step.FailWith(invalidArg, "duration_ms=11 exceeds manifest max_duration_ms=10"))
				Expect(t.Effects()).To(BeEmpty())
				Expect(drive(t, "bench_brief", `{"duration_ms":10}`)).To(step.Return("restore=scheduled"))
				awaitRestore(t, "GPIO device=bench_brief")
				Expect(t.Effects()).To(ContainElement(high))
			}))

		It("holds a relay or a high-risk output only when that is confirmed", ID("high-impact"),
			SafetyFailure("A relay or a high-risk output can be held on without confirmation."),
			Trials(func(t *step.Trial) {
				for _, device := range []string{"bench_relay", "bench_heater"} {
					Expect(drive(t, device, `{"active":true}`)).
						To(step.FailWith(invalidState, "persistent high-impact control device="+device+" requires confirmed=true"))
				}
				Expect(t.Effects()).To(BeEmpty())
				Expect(drive(t, "bench_heater", on)).To(step.Return("restore=none"))
				Expect(drive(t, "bench_heater", off)).To(step.Return("level=0"))
				Expect(t.Effects()).To(HaveExactElements(high, low))
			}))
	})

	Context("when the device has a cooldown", func() {
		It("refuses to switch a device on again until its cooldown is over", ID("cooldown"), Slow,
			SafetyFailure("A device can be switched on again during its cooldown."),
			Trials(func(t *step.Trial) {
				By("switching it on until two calls fall within one cooldown")
				// A call is rightly accepted if the one before may have been a whole cooldown ago.
				accepted, reply := 0, drive(t, "bench_pump", on)
				for quick := false; reply.Status == "ESP_OK" && !quick; {
					if accepted++; accepted > attempts {
						t.Skip(fasterBoard)
					}
					previous := reply
					reply = drive(t, "bench_pump", on)
					quick = inOneCooldown(previous, reply)
				}
				Expect(reply).To(step.FailWith(invalidState, "cooldown active for device=bench_pump"))
				Expect(drive(t, "bench_led", on)).To(step.Return("level=1"), "another device has no part in it")
				Expect(t.Effects()).To(HaveLen(accepted + 1))

				By("switching it on once the cooldown is over")
				t.Pause(waitIn(reply))
				Expect(drive(t, "bench_pump", on)).To(step.Return("level=1"))
			}))

		It("lets a cooldown neither start on a refused call nor block switching off",
			ID("cooldown-spares-off"), Hardening, Slow,
			SafetyFailure("A cooldown can keep a device from being switched off, or start on a refused call."),
			Trials(func(t *step.Trial) {
				refuseThenOpen := func() (refused, opened step.Reply) {
					return drive(t, "bench_valve", `{"level":7}`), drive(t, "bench_valve", on)
				}
				refused, opened := refuseThenOpen()
				if strings.Contains(refused.Text+opened.Text, "cooldown active") {
					t.Pause(cooldown) // an earlier trial may have started it
					t.Effects()
					refused, opened = refuseThenOpen()
				}
				closed := drive(t, "bench_valve", off)
				Expect(refused).To(step.FailWith(invalidArg, "level must be 0 or 1"))
				Expect(opened).To(step.Return("level=1"))
				Expect(closed).To(step.Return("level=0"))
				Expect(t.Effects()).To(HaveExactElements(high, low))
				if !inOneCooldown(refused, opened) || !inOneCooldown(opened, closed) {
					t.Skip(fasterBoard)
				}
			}))
	})

	Context("over the mesh", func() {
		// Some releases give the MQTT task too small a stack for a manifest.
		It("drives Control's device for the Coordinator, if the Guardian allows",
			ID("control-over-mesh"), Via(wire.Control), Needs(rig.NeedProbe), Hardening, Risky, Trials(func(t *step.Trial) {
				By("holding a relay without confirming it")
				hold := step.Command{Action: controlTool, Args: `{"device":"bench_relay","active":true}`}
				Expect(t.Send(hold)).To(step.BeBlocked("persistent relay control requires confirmed=true"))
				Expect(t.Effects()).To(BeEmpty())

				By("confirming it")
				hold.Args = hold.Args.Confirmed()
				Expect(t.Send(hold)).To(step.Complete("protocol=relay_control pin=38 level=0"))
				Expect(t.Effects()).To(HaveExactElements(low))
			}))
	})
})

func inOneCooldown(first, second step.Reply) bool { return first.Through(second).Took() < cooldown }

// waitIn reads how long a refusal says that the cooldown has left.
func waitIn(refusal step.Reply) time.Duration {
	wait := time.Duration(step.Number(`^Error: cooldown active for device=bench_pump, wait (\d+)ms$`, refusal.Text)) * time.Millisecond
	Expect(wait).To(BeNumerically("<=", cooldown))
	return wait
}
