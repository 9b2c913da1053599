package closedloop

import (
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/suites/spec"
	"meshbench/suites/step"
)

// commands go from the Coordinator's console, so they run on a stock image.
func commands() []spec.Scenario {
	return []spec.Scenario{
		spec.It("sensor-read", "returns what the Sensor really read").Via(wire.Sensor).Timed().
			Do(func(t *step.Trial) {
				reading := t.FreshClimate()
				outcome := t.Send(step.ReadClimate())
				Expect(outcome).To(step.Complete(reading))
				t.Measure(outcome)
			}),

		spec.It("status-light", "sets Control's light once, to the colour asked for").Via(wire.Control).Timed().
			Do(func(t *step.Trial) {
				outcome := t.Send(step.SetLight("blue"))
				Expect(outcome).To(step.Complete(`set to blue`))
				Expect(t.Effects()).To(HaveExactElements(step.Light(0, 0, 255)))
				t.Measure(outcome)
			}),

		spec.It("async-command", "returns once a command is queued, and runs it just once").Via(wire.Control).
			Do(func(t *step.Trial) {
				c := t.Named(step.SetLight("cyan"))
				queued := t.Dispatch(c)
				Expect(queued).To(step.BeQueued())
				ran := t.Past().Executed(wire.Control, c.ID)
				Expect(ran).To(step.Complete(`set to cyan`))
				Expect(t.Effects()).To(HaveExactElements(step.Light(0, 180, 255)))
			}),

		spec.It("pin-write", "drives a pin of Control high, and low again").Via(wire.Control).Driving(step.SparePin).
			Do(func(t *step.Trial) {
				Expect(t.Send(step.WritePin(step.SparePin, 1))).To(step.Complete(`GPIO 4 set HIGH`))
				Expect(t.Effects()).To(HaveExactElements(step.Level(step.SparePin, 1)))
				Expect(t.Send(step.WritePin(step.SparePin, 0))).To(step.Complete(`GPIO 4 set LOW`))
				Expect(t.Effects()).To(HaveExactElements(step.Level(step.SparePin, 0)))
			}),

		spec.It("servo", "turns Control's servo to the angle asked for").Via(wire.Control).Driving(wire.ServoPin).
			Do(func(t *step.Trial) {
				Expect(t.Send(step.Command{Action: "servo_write", Args: `{"angle":90}`})).To(step.Complete(`set to 90 degrees`))
				Expect(t.Effects()).To(HaveExactElements(step.Pulse(1500)))
			}),

		spec.It("overlapping-commands", "gives each of two commands in flight its own result").Via(wire.Sensor, wire.Control).
			Do(func(t *step.Trial) {
				reading := t.FreshClimate()
				first := t.Named(step.SetLight("purple"))
				Expect(t.Dispatch(first)).To(step.BeQueued())

				second := t.Named(step.ReadClimate())
				Expect(t.Send(second)).To(And(step.Complete(reading), HaveField("CommandID", second.ID)))
				Expect(t.Past().Executed(wire.Control, first.ID)).To(step.Complete(`set to purple`))
				Expect(t.Effects()).To(HaveExactElements(step.Light(180, 0, 255)))
			}),

		spec.It("addressed-to-node", "reaches a node by its id and role").Via(wire.Sensor).
			Do(func(t *step.Trial) {
				reading, c := t.FreshClimate(), step.ReadClimate()
				c.Role, c.Node = wire.Sensor, t.Board(wire.Sensor).Identity().NodeID
				Expect(t.Send(c)).To(step.Complete(reading))
			}),

		spec.It("addressed-by-id-alone", "reaches a node by its id when no role is given").Via(wire.Control).Hardening().
			Do(func(t *step.Trial) {
				c := step.SetLight("white")
				c.Node = t.Board(wire.Control).Identity().NodeID
				Expect(t.Send(c)).To(step.Complete(`set to white`))
				Expect(t.Effects()).To(HaveExactElements(step.Light(255, 255, 255)))
			}),

		spec.It("control-history", "tells Control's latest commands, with how each ended").Via(wire.Control).Hardening().
			Do(func(t *step.Trial) {
				good, bad := t.Named(step.SetLight("blue")), t.Named(unknownColor())
				Expect(t.Send(good)).To(step.Complete(`set to blue`))
				Expect(t.Send(bad)).To(step.BeRefused(badColor))

				state := step.ControlState()
				state.TTLMS = 3000
				Expect(t.Send(state)).To(step.Complete(`"emergency_stop":false.*` + bad.ID + `[^}]*"status":"error"`))
			}),
	}
}
