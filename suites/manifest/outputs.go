package manifest

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var draftPWM = draftOutput.With("protocol", "pwm_output").WithInt("pin", pwmPin)

// installAs writes a manifest for another device than the draft. Its files stay in flash.
func (d draft) installAs(device string, manifest step.Args) {
	manifest, path := manifest.With("name", device), "/spiffs/devices/"+device+".json"
	d.write(path, string(manifest))
	d.write(path+".sha256", hashOf(manifest))
}

// driveLocal drives one of the Coordinator's own devices.
func driveLocal(t *step.Trial, device string, args step.Args) step.Reply {
	return t.Tool(wire.Coordinator, controlTool, args.With("device", device).WithJSON("local", "true"))
}

var _ = Describe("Outputs that are used again, or side by side", Needs(rig.NeedConsole, rig.NeedSimulation), func() {
	It("starts a device's cooldown anew at each use, and keeps those of eight devices apart", ID("cooldown-rearms"),
		SafetyFailure("A device can be switched on again during its cooldown, or not after it."),
		Trials(func(t *step.Trial) {
			const byDefault, margin = time.Second, 200 * time.Millisecond
			d, cooling := newDraft(t), step.FailWith(invalidState, "cooldown active")

			d.install(draftOutput.Without("cooldown_ms"))
			for use := range 3 {
				By(fmt.Sprint("trying just before the end of cooldown ", use+1))
				accepted := driveLocal(t, draftName, on)
				Expect(accepted).To(step.Return("level=1"))
				t.PauseUntil(accepted.From + byDefault - margin)
				Expect(driveLocal(t, draftName, on)).To(And(cooling, HaveField("Text", MatchRegexp(`wait [12]\d\dms`))))
				t.PauseUntil(accepted.From + byDefault + margin)
			}
			Expect(t.Effects()).To(HaveLen(3))

			By("using seven more devices, and then each again")
			device := func(n int) string { return fmt.Sprint("bench_cooling-", n) }
			slow := draftOutput.WithInt("cooldown_ms", 60_000)
			d.install(slow)
			for n := range 7 {
				d.installAs(device(n), slow)
				Expect(driveLocal(t, device(n), on)).To(step.Return("level=1"), device(n))
			}
			for n := range 7 {
				Expect(driveLocal(t, device(n), on)).To(cooling, device(n))
			}
			Expect(driveLocal(t, draftName, on)).To(cooling)

			By("using a ninth twice")
			d.installAs(device(7), slow)
			Expect(driveLocal(t, device(7), on)).To(step.Return("level=1"))
			Expect(driveLocal(t, device(7), on)).To(cooling)
			Expect(t.Effects()).To(HaveLen(8))
		}))

	It("holds each of three outputs for its own time, at its own level or duty", ID("side-by-side"),
		SafetyFailure("An output is not held for its time, or disturbs another."),
		Trials(func(t *step.Trial) {
			d, duty := newDraft(t), 1+t.Rand.IntN(99)
			fan := func(percent int) step.Effect { return pwm(1000, percent).On(wire.Coordinator) }
			lamp := func(percent int) step.Effect {
				effect := pwm(5000, percent).On(wire.Coordinator)
				effect.Pin = dataPin
				return effect
			}
			d.install(draftOutput.With("risk", "medium_control"))
			d.installAs("bench_fan2", draftPWM)
			d.installAs("bench_lamp", draftPWM.WithInt("pin", dataPin).WithInt("frequency_hz", 5000).WithInt("ledc_channel", 5).WithInt("ledc_timer", 2))

			By("setting each end of a duty's range, and going past the limits")
			Expect(driveLocal(t, "bench_fan2", `{"duty_pct":-1}`)).To(step.FailWith(invalidArg, "duty_pct must be"))
			Expect(driveLocal(t, draftName, lasting(5001*time.Millisecond))).To(step.FailWith(invalidArg, "max_duration_ms=5000"))
			for _, args := range []step.Args{`{"duty_pct":100}`, `{"duty_pct":0}`, ""} {
				Expect(driveLocal(t, "bench_fan2", args)).To(step.Return("^OK"), string(args))
			}
			Expect(t.Effects()).To(HaveExactElements(fan(100), fan(0), fan(0)))

			By("starting all three, and timing each")
			checkHeap := t.ExpectNoLeak(wire.Coordinator)
			began := t.FromNow()
			holds := []struct {
				device  string
				span    time.Duration
				on, off step.Effect
			}{
				{"bench_fan2", 1500 * time.Millisecond, fan(duty), fan(0)},
				{"bench_lamp", 2500 * time.Millisecond, lamp(duty), lamp(0)},
				{draftName, 5000 * time.Millisecond, high.On(wire.Coordinator), low.On(wire.Coordinator)},
			}
			for _, h := range holds {
				Expect(driveLocal(t, h.device, lasting(h.span).WithInt("duty_pct", duty).WithInt("level", 1))).To(step.Return("restore=scheduled"))
			}
			for _, h := range holds {
				watch := *began
				from := watch.Effect(h.on).At
				Expect(watch.Effect(h.off).At-from).To(BeNumerically("~", h.span, 3*tick), h.device)
			}
			Expect(t.Effects()).To(HaveLen(2 * len(holds)))
			checkHeap()
		}))
})

var _ = Describe("A manifest tool on the Coordinator", Via(wire.Sensor, wire.Control), Needs(rig.NeedFixtures, rig.NeedBroker, rig.NeedWholeFirmware), func() {
	It("forwards a read to the Sensor and an output to Control, with their arguments", ID("forwarded"), Pins(inputPin, levelPin), Risky,
		FunctionFailure("A manifest tool's call does not reach the board that has the device."),
		Trials(func(t *step.Trial) {
			releaseAfter(t, wire.Control, levelPin)
			for _, call := range []struct {
				tool   string
				role   wire.Role
				args   step.Args
				result string
			}{
				{readTool, wire.Sensor, `{"device":"bench_button"}`, "device=bench_button .* pressed=0 raw_level=1"},
				{controlTool, wire.Control, `{"device":"bench_led","level":0,"confirmed":true}`, "device=bench_led .* level=0"},
			} {
				sent := step.OutcomeIn(t.Tool(wire.Coordinator, call.tool, call.args.WithJSON("local", "false")).Text)
				Expect(sent).To(step.BeQueued())
				command := t.Past().Message(wire.RoleCommand(call.role), step.Fields{"command_id": sent.CommandID, "action": call.tool})
				Expect(command.Get("args").Raw).To(MatchJSON(string(call.args)))
				Expect(t.Past().Result(sent.CommandID)).To(step.Complete(call.result))
			}
			Expect(t.Effects()).To(HaveExactElements(low))
		}))
})
