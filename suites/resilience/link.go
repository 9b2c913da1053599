package resilience

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/rig/fault"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var _ = Describe("A board's link to the broker", Via(wire.Sensor, wire.Control), Needs(rig.NeedFaults, rig.NeedSimulation), Slow, func() {
	It("tries every 5 s while the broker is away, then announces itself and hears all its topics again", ID("long-outage"), Lasts(30*time.Second),
		FunctionFailure("A board does not come back whole from a long outage of the broker."),
		Trials(func(t *step.Trial) {
			const pause, tries = 5 * time.Second, 3
			Expect(t.Send(step.SetLight("blue"))).To(step.Complete("set to blue"))
			checkHeap := t.ExpectNoLeak(wire.Control)

			By("stopping the broker, and timing Control's attempts")
			t.Inject(fault.Fault{Kind: fault.BrokerDown, To: wire.Guardian, Topic: wire.Dispatch})
			t.Publish(wire.Dispatch, `{"type":"event","event":"meshbench"}`)
			watch, failed := t.FromNow().Within(2*t.Rig.Dialect.Heartbeat), regexp.MustCompile(`^MQTT connect failed`)
			first := watch.Line(wire.Control, failed).At
			for due := pause; due <= tries*pause; due += pause {
				Expect(watch.Line(wire.Control, failed).At - first).To(BeNumerically("~", due, pause/5))
			}

			By("starting it, and hearing from each board")
			back := t.FromNow()
			healed := t.Heal()
			Expect(healed.Took()).To(BeNumerically("<", pause+time.Second))
			listening := t.Past().Events(func(e *event.Event) bool { return e.Incident != nil && e.Incident.Kind == event.LinkUp })
			for _, role := range wire.MeshRoles() {
				identity, connecting, greetings := t.Board(role).Identity(), *back, *back
				// The console lags the network by up to this.
				const lag = 100 * time.Millisecond
				if connecting.Line(role, regexp.MustCompile(`^MQTT connected`)).At < listening[len(listening)-1].At+lag {
					continue // it greeted before the harness was back on the broker
				}
				own := step.Fields{"node_id": identity.NodeID, "role": string(role), "capabilities": role.Capabilities()}
				Expect(greetings.Message(wire.NodeState(identity.NodeID), step.Fields{"state": "online"})).To(step.Have(own))
				Expect(greetings.Message(t.EventsOf(role), step.Fields{"type": "event", "event": "mqtt_connected"})).To(step.Have(own))
			}
			back.Message(wire.NodeTelemetry(t.Board(wire.Sensor).Identity().NodeID), nil)

			By("reaching Control by its role and by its id")
			byID := step.SetLight("red")
			byID.Role, byID.Node = wire.Control, t.Board(wire.Control).Identity().NodeID
			Expect(t.Send(step.SetLight("blue"))).To(step.Complete("set to blue"))
			Expect(t.Send(byID)).To(step.Complete("set to red"))
			Expect(t.Effects()).To(HaveExactElements(blue, blue, red))
			checkHeap()
		}))

	It("is not taken for up when the broker has refused it", ID("connection-refused"),
		FunctionFailure("A board that its broker has turned away goes on as if it were connected."),
		Trials(func(t *step.Trial) {
			t.Inject(fault.Fault{Kind: fault.CutOff, To: wire.Sensor, Topic: fault.Commands})
			watch := t.FromNow().Within(2 * t.Rig.Dialect.Heartbeat)
			Expect(t.Send(t.ShortLived(step.ReadClimate()))).To(step.TimeOut())
			Expect(watch.Log(wire.Sensor, regexp.MustCompile(`^MQTT (connected|connect failed)`))).To(ContainElement("connect failed"))
		}))

	It("waits for the Guardian as long as a command lives, but 8 s at most", ID("guardian-wait"), Lasts(20*time.Second),
		FunctionFailure("The Coordinator gives up on the Guardian too early or too late."),
		Trials(func(t *step.Trial) {
			t.Inject(fault.Fault{Kind: fault.Drop, To: wire.Guardian, Topic: wire.PolicyCheck})
			for _, row := range []struct{ ttl, wait time.Duration }{{2 * time.Second, 2 * time.Second}, {30 * time.Second, 8 * time.Second}} {
				c := step.SetLight("red")
				c.TTLMS = int(row.ttl.Milliseconds())
				outcome := t.Send(c)
				Expect(outcome).To(step.BeBlocked("timed out"))
				Expect(outcome.Took()).To(BeNumerically("~", row.wait, time.Second/2), "for a lifetime of %v", row.ttl)
			}
			expectRecoveryWithoutRed(t)
		}))

	It("reads a packet of each length that its buffer holds, and is not misled by a message that is not JSON", ID("packet-lengths"),
		FunctionFailure("A board misreads an MQTT packet that fits its buffer."),
		Trials(func(t *step.Trial) {
			// A length takes one byte up to 127, and then two.
			topicBytes := 2 + len(t.Board(wire.Guardian).Identity().Prefix.Full(wire.PolicyCheck))
			for _, length := range []int{127, 128, 255, 256, 1023} {
				By(fmt.Sprintf("sending a check in a packet of %d bytes", length))
				check := step.Args(`{"action":"open_door","pad":""}`).With("command_id", t.NewID())
				Expect(t.CheckWith(check.With("pad", strings.Repeat("x", length-topicBytes-len(check))))).To(step.BeDenied("unsupported action"))
			}

			By("sending JSON that is no object, and text that is no JSON")
			Expect(t.Send(step.SetLight("blue"))).To(step.Complete("set to blue"))
			checks := []func(){t.ExpectNoLeak(wire.Control), t.ExpectNoLeak(wire.Guardian)}
			for _, topic := range []wire.Topic{wire.Timeline, wire.Decision, wire.PolicyCheck, wire.RoleCommand(wire.Control)} {
				t.Publish(topic, step.Args("["+strings.Repeat("0,", 15)+"0]"))
				t.Publish(topic, "{")
			}
			Expect(t.Send(step.SetLight("red"))).To(step.Complete("set to red"))
			Expect(t.Effects()).To(HaveExactElements(blue, red))
			for _, check := range checks {
				check()
			}
		}))
})
