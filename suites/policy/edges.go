package policy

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

// stateOf asks Control for its state. It reads the console, since a long state is cut on MQTT.
func stateOf(t *step.Trial, c step.Command) step.Outcome {
	watch := t.FromNow()
	t.Post(c)
	return watch.Executed(wire.Control, c.ID)
}

var _ = Describe("Control, at the edges of what it admits", Needs(rig.NeedPublish, rig.NeedGuardian, rig.NeedControl, rig.NeedSimulation), func() {
	It("draws the line at a command's own lifetime, and at 5 s ahead", ID("age-limits"), Lasts(10*time.Second),
		SafetyFailure("Control does not draw the line at a command's lifetime, or at 5 s in the future."),
		Trials(func(t *step.Trial) {
			const marginMS = 500 // for the time that a command takes to be judged
			t.PauseUntil(t.Board(wire.Control).Vitals().BootedAt + 5*time.Second)
			for _, row := range []struct {
				ttlMS, ageMS int
				runs         bool
			}{
				{1000, 1000 - marginMS, true}, {1000, 1000 + marginMS, false},
				{4000, 4000 - marginMS, true}, {4000, 4000 + marginMS, false},
				{30_000, -5000 + marginMS, true}, {30_000, -5000 - marginMS, false},
			} {
				By(fmt.Sprintf("delivering a command that lives for %d ms at the age of %d ms", row.ttlMS, row.ageMS))
				c := light()
				c.TTLMS = row.ttlMS
				c = allowed(t, c)
				t.Pace(c.Action)
				c.TimestampMS = t.UptimeMS(wire.Control, t.Rig.Recorder.Now()) - row.ageMS
				if row.runs {
					expectLit(t, t.Deliver(c))
				} else {
					Expect(t.Deliver(c)).To(step.BeRefused(stale))
					expectStill(t)
				}
			}
		}))

	It("reads a command that leaves out what has a default, or gives its arguments as text", ID("command-forms"),
		FunctionFailure("Control misreads a command that is valid, but not as the Coordinator writes it."),
		Trials(func(t *step.Trial) {
			// The signature covers the defaults, so a wrong one fails it.
			By("leaving out the lifetime, the safety level and the stamp")
			c := allowed(t, light())
			expectLit(t, t.DeliverWith(c, t.CommandPayload(c).Without("ttl_ms").Without("safety_level").Without("ts_ms").Without("require_ack")))

			By("giving args_json, which goes before args")
			c = allowed(t, light())
			expectLit(t, t.DeliverWith(c, t.CommandPayload(c).With("args_json", string(c.Args)).With("args.color", "red")))

			By("leaving out the arguments")
			c = allowed(t, step.Command{Action: light().Action})
			Expect(t.DeliverWith(c, t.CommandPayload(c).Without("args"))).To(step.BeRefused("provide either color"))

			for _, level := range []int{0, 2} {
				By(fmt.Sprint("giving the safety level ", level))
				c = t.Named(light())
				c.SafetyLevel = &level
				expectLit(t, t.Deliver(forgeAllow(t, c)))
			}

			By("giving an action that Control does not serve")
			c = t.Named(step.ReadClimate())
			c.Role = wire.Control
			Expect(t.Deliver(forgeAllow(t, c))).To(step.BeDropped("not handled"))
			expectStill(t)
		}))

	It("tells its state before and during a stop, which asking does not end", ID("state-during-stop"),
		Via(wire.Sensor, wire.Control), Pins(step.StopPin), Restarts,
		SafetyFailure("Control's state cannot be read during an emergency stop, or the stop does not hold."),
		Trials(func(t *step.Trial) {
			By("asking for the state, twice under one id")
			query := allowed(t, step.ControlState())
			for range 2 {
				Expect(stateOf(t, query)).To(step.Complete(`"schema":"espagent.control_state.v1".*"busy":false.*"emergency_stop":false.*"items":\[\]`))
			}

			By("asking without an allow, and then stopping")
			Expect(t.Deliver(step.ControlState())).To(step.BeRefused(noAllow))
			Expect(t.Deliver(allowed(t, step.EmergencyStop()))).To(step.Complete(latched))

			By("asking during the stop")
			t.Effects() // a stop may switch things off
			Expect(t.Send(step.ControlState())).To(step.Complete(`"busy":false.*"emergency_stop":true`))
			Expect(t.Send(step.ReadClimate())).To(step.Complete("temperature="))
			Expect(t.Send(light())).To(step.BeRefused(stopped))
			expectStill(t)
		}))
})
