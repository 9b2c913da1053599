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
	}
}
