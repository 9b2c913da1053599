package closedloop

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var _ = Describe("What the broker shows of a command", FunctionFailure("What the boards publish about their work is incomplete."), func() {
	Context("in its ids", func() {
		It("carries the caller's command_id and trace_id across all three nodes",
			ID("ids-hold"), Via(wire.Control), Needs(rig.NeedBroker), Trials(func(t *step.Trial) {
				c := t.Named(step.SetLight("blue"))
				c.TraceID = t.NewID()
				Expect(t.Send(c)).To(step.Complete(`set to blue`))

				own, trace := step.Fields{"command_id": c.ID}, step.Fields{"trace_id": c.TraceID, "action": c.Action}
				for _, topic := range []wire.Topic{wire.PolicyCheck, wire.Decision, wire.RoleCommand(wire.Control), t.EventsOf(wire.Control)} {
					Expect(t.Past().Message(topic, own)).To(step.Have(trace), string(topic))
				}
			}))

		It("gives each command an id and a trace of its own when the caller gives none",
			ID("ids-generated"), Via(wire.Sensor), Needs(rig.NeedBroker), Thorough, Trials(func(t *step.Trial) {
				var ids []string
				for range 2 {
					outcome := t.SendWith(step.ReadClimate().Sync())
					Expect(outcome).To(And(step.Complete(`temperature=`), HaveField("CommandID", HavePrefix("cmd-"))))
					Expect(t.Past().Message(t.EventsOf(wire.Sensor), step.Fields{"command_id": outcome.CommandID})).
						To(step.Have(step.Fields{"trace_id": "trace-" + outcome.CommandID}))
					ids = append(ids, outcome.CommandID)
					t.Fence(wire.Sensor)
				}
				Expect(ids[0]).NotTo(Equal(ids[1]))
			}))
	})

	Context("on the timeline and in telemetry", Via(wire.Sensor), Needs(rig.NeedBroker), func() {
		It("has each node tell its part of a command on the timeline", ID("timeline"), Trials(func(t *step.Trial) {
			c := t.Named(step.ReadClimate())
			Expect(t.Send(c)).To(step.Complete(`temperature=`))
			for _, part := range []struct {
				role         wire.Role
				event, phase string
			}{
				{wire.Guardian, "policy_decision", "policy"},
				{wire.Coordinator, "policy_check", "policy"},
				{wire.Coordinator, "mesh_command_queued", "dispatch"},
				{wire.Sensor, "mesh_command_result", "result"},
			} {
				Expect(t.Past().Message(wire.Timeline, step.Fields{"command_id": c.ID, "type": part.event})).
					To(step.Have(step.Fields{"role": string(part.role), "phase": part.phase, "status": "ok"}))
			}
		}))

		// A Sensor sends its first sample as it connects, and the next one 5 s later.
		It("publishes unasked what a read of the Sensor returns", ID("telemetry"), Restarts, Thorough, Trials(func(t *step.Trial) {
			By("rebooting the Sensor, and taking its first sample")
			t.Reboot(wire.Sensor)
			topic := wire.NodeTelemetry(t.Board(wire.Sensor).Identity().NodeID)
			sample := t.Past().Within(t.Rig.Dialect.Heartbeat).Message(topic, step.Fields{"type": "telemetry"})

			By("comparing the sample with a read")
			read := t.Send(step.ReadClimate())
			Expect(read).To(step.Complete(`temperature=`))
			celsius, humidity := step.Number(`temperature=(\S+) C, `, read.Text), step.Number(`humidity=([\d.]+)`, read.Text)
			// A real room drifts between the two.
			Expect(sample.Get("temp").Float()).To(BeNumerically("~", celsius, 1))
			Expect(sample.Get("humidity").Float()).To(BeNumerically("~", humidity, 5))
		}))
	})
})
