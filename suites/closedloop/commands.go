package closedloop

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// The commands are sent from the console, so these run on a stock image.
var _ = Describe("A mesh command", FunctionFailure("A command does not have its effect, or does not bring back its result."), func() {
	Context("when it is sent to the Sensor", Via(wire.Sensor), func() {
		It("returns what the Sensor really read", ID("sensor-read"), Timed, Trials(func(t *step.Trial) {
			reading := t.FreshClimate()
			outcome := t.Send(step.ReadClimate())
			Expect(outcome).To(step.Complete(reading))
			t.Measure(outcome)
		}))
	})

	Context("when it is sent to Control", Via(wire.Control), func() {
		It("sets Control's light once, to the colour asked for", ID("status-light"), Timed, Trials(func(t *step.Trial) {
			outcome := t.Send(step.SetLight("blue"))
			Expect(outcome).To(step.Complete(`set to blue`))
			Expect(t.Effects()).To(HaveExactElements(step.Light(0, 0, 255)))
			t.Measure(outcome)
		}))

		It("returns once a command is queued, and runs it just once", ID("async-command"), Trials(func(t *step.Trial) {
			c := t.Named(step.SetLight("cyan"))
			queued := t.Dispatch(c)
			Expect(queued).To(step.BeQueued())
			ran := t.Past().Executed(wire.Control, c.ID)
			Expect(ran).To(step.Complete(`set to cyan`))
			Expect(t.Effects()).To(HaveExactElements(step.Light(0, 180, 255)))
		}))

		It("drives a pin of Control high, and low again", ID("pin-write"), Pins(step.SparePin), Trials(func(t *step.Trial) {
			Expect(t.Send(step.WritePin(step.SparePin, 1))).To(step.Complete(`GPIO 4 set HIGH`))
			Expect(t.Effects()).To(HaveExactElements(step.Level(step.SparePin, 1)))
			Expect(t.Send(step.WritePin(step.SparePin, 0))).To(step.Complete(`GPIO 4 set LOW`))
			Expect(t.Effects()).To(HaveExactElements(step.Level(step.SparePin, 0)))
		}))

		It("turns Control's servo to the angle asked for", ID("servo"), Pins(wire.ServoPin), Trials(func(t *step.Trial) {
			Expect(t.Send(step.Command{Action: "servo_write", Args: `{"angle":90}`})).To(step.Complete(`set to 90 degrees`))
			Expect(t.Effects()).To(HaveExactElements(step.Pulse(1500)))
		}))
	})

	Context("when another is in flight", Via(wire.Sensor, wire.Control), func() {
		It("gives each of two commands in flight its own result", ID("overlapping-commands"), Trials(func(t *step.Trial) {
			reading := t.FreshClimate()

			By("queueing a command for Control")
			first := t.Named(step.SetLight("purple"))
			Expect(t.Dispatch(first)).To(step.BeQueued())

			By("reading the Sensor without waiting for it")
			second := t.Named(step.ReadClimate())
			Expect(t.Send(second)).To(And(step.Complete(reading), HaveField("CommandID", second.ID)))
			Expect(t.Past().Executed(wire.Control, first.ID)).To(step.Complete(`set to purple`))
			Expect(t.Effects()).To(HaveExactElements(step.Light(180, 0, 255)))
		}))
	})

	Context("when it names a node", func() {
		It("reaches a node by its id and role", ID("addressed-to-node"), Via(wire.Sensor), Thorough, Trials(func(t *step.Trial) {
			reading, c := t.FreshClimate(), step.ReadClimate()
			c.Role, c.Node = wire.Sensor, t.Board(wire.Sensor).Identity().NodeID
			Expect(t.Send(c)).To(step.Complete(reading))
		}))

		It("reaches a node by its id when no role is given",
			ID("addressed-by-id-alone"), Via(wire.Control), Hardening,
			FunctionFailure("A node cannot be addressed by its id alone."),
			Trials(func(t *step.Trial) {
				c := step.SetLight("white")
				c.Node = t.Board(wire.Control).Identity().NodeID
				Expect(t.Send(c)).To(step.Complete(`set to white`))
				Expect(t.Effects()).To(HaveExactElements(step.Light(255, 255, 255)))
			}))
	})

	Context("when it asks Control for its state", Via(wire.Control), func() {
		It("tells Control's latest commands, with how each ended", ID("control-history"), Hardening,
			FunctionFailure("Control does not report its latest commands."),
			Trials(func(t *step.Trial) {
				good, bad := t.Named(step.SetLight("blue")), t.Named(unknownColor())
				Expect(t.Send(good)).To(step.Complete(`set to blue`))
				Expect(t.Send(bad)).To(step.BeRefused(badColor))

				state := step.ControlState()
				state.TTLMS = 3000
				Expect(t.Send(state)).To(step.Complete(`"emergency_stop":false.*` + bad.ID + `[^}]*"status":"error"`))
			}))
	})
})
