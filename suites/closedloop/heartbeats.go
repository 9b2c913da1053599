package closedloop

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

func expectPeriodic(t *step.Trial, role wire.Role, beats []step.Message) {
	const late = 400 * time.Millisecond
	period := t.Rig.Dialect.Heartbeat
	Expect(len(beats)).To(BeNumerically(">", 2), "the %s's heartbeats", role.Short())
	for i, beat := range beats[1:] {
		Expect(beat.At-beats[i].At).To(BeNumerically("~", period, late), "between two of the %s's heartbeats", role.Short())
		expectStamped(t, role, beat)
	}
}

var _ = Describe("What the boards publish unasked", Via(wire.Sensor, wire.Control), Needs(rig.NeedBroker, rig.NeedSimulation), func() {
	It("sends each board's state, or the Sensor's fresh readings, once a period on one connection", ID("heartbeats"), Lasts(30*time.Second),
		FunctionFailure("A board's heartbeat or telemetry is missing, late or wrong."),
		Trials(func(t *step.Trial) {
			sensor := t.Board(wire.Sensor).Identity().NodeID
			// A sample may be under way, or be the monitor's last.
			afterChange := func(topic wire.Topic) step.Message {
				t.Pause(time.Second)
				return t.FromNow().Within(t.Rig.Dialect.Heartbeat).Message(topic, nil)
			}
			expectSample := func(climate wire.Climate) step.Message {
				By(fmt.Sprintf("reading a sample of %+v", climate))
				t.SetClimate(climate)
				sample := afterChange(wire.NodeTelemetry(sensor))
				Expect(sample).To(step.Have(merged(from(t, wire.Sensor), step.Fields{"type": "telemetry", "capabilities": wire.Sensor.Capabilities()})))
				Expect(sample.Get("temp").Float()).To(Equal(climate.Celsius))
				Expect(sample.Get("humidity").Float()).To(Equal(climate.Humidity))
				return sample
			}
			tenths := func(least, span int) float64 { return float64(least+t.Rand.IntN(span)) / 10 }
			air := wire.Air{CO2PPM: 600 + t.Rand.IntN(900), TVOCPPB: 1 + t.Rand.IntN(300)}
			t.Probe(wire.Sensor, wire.ProbeRequest{Air: &air})

			for _, climate := range []wire.Climate{
				{Celsius: tenths(100, 200), Humidity: tenths(400, 300)}, {Celsius: tenths(-300, 200), Humidity: tenths(10, 200)}, {Celsius: 0, Humidity: 90.5},
			} {
				expectSample(climate)
			}
			expectPeriodic(t, wire.Sensor, t.Past().Messages(wire.NodeTelemetry(sensor), nil))

			By("unplugging the thermometer")
			t.SetClimate(wire.Climate{Unplugged: true})
			t.Pause(time.Second)
			unplugged := t.FromNow()
			Expect(afterChange(wire.NodeState(sensor))).To(step.Have(step.Fields{"state": "online"}))
			Expect(unplugged.Messages(wire.NodeTelemetry(sensor), nil)).To(BeEmpty())

			// By now the gas sensor has warmed up.
			Expect(expectSample(wire.Climate{Celsius: 21.5, Humidity: 45})).
				To(step.Have(step.Fields{"co2": fmt.Sprint(air.CO2PPM), "tvoc": fmt.Sprint(air.TVOCPPB)}))

			for _, role := range []wire.Role{wire.Coordinator, wire.Control, wire.Guardian} {
				By("reading the states of the " + role.Short())
				board := t.Board(role)
				states := t.Past().Messages(wire.NodeState(board.Identity().NodeID), nil)
				Expect(states).To(HaveEach(step.Have(merged(from(t, role), step.Fields{"type": "state", "state": "online", "capabilities": role.Capabilities()}))))
				Expect(states[0].Text("responsibilities")).To(ContainSubstring(role.Short()))
				expectPeriodic(t, role, states)
				Expect(t.Past().Messages(wire.NodeTelemetry(board.Identity().NodeID), nil)).To(BeEmpty())
			}
			for _, role := range wire.MeshRoles() {
				Expect(t.Past().Messages(t.EventsOf(role), step.Fields{"event": "mqtt_connected"})).To(BeEmpty(), "the %s connected again", role.Short())
			}
		}))
})
