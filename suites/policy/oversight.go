package policy

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// absentNode is a node that is not on the bench.
const absentNode = "meshbench-absent"

// heartbeat is a state or telemetry message from the absent node, for a spec to add to.
func heartbeat(kind string) step.Args {
	return step.Args(`{"role":"sensor_agent","ts_ms":1}`).With("type", kind).With("node_id", absentNode)
}

var _ = Describe("Oversight of the mesh", FunctionFailure("The Guardian's record of the mesh is incomplete or wrong."), func() {
	Describe("The audit of a command", Via(wire.Control), func() {
		It("audits a result without repeating its content, and raises no alert",
			ID("audit"), Needs(rig.NeedBroker),
			FunctionFailure("A result is not audited as it should be, without its content and with no alert."),
			Trials(func(t *step.Trial) {
				By("reading the audit of a command that succeeded")
				c := t.Named(light())
				expectLit(t, t.Send(c))
				audit := t.Past().Message(t.EventsOf(wire.Guardian), step.Fields{"event": "guardian_audit", "command_id": c.ID, "observed_type": "output"})
				Expect(audit).To(step.Have(step.Fields{
					"decision": "observe", "observed_status": "ok", "trace_id": "trace-" + c.ID, "action": c.Action,
					"observed_node": t.Board(wire.Control).Identity().NodeID,
				}))
				Expect(string(audit.Payload)).NotTo(ContainSubstring("green"))

				By("checking that no alert followed, and no audit of the Guardian's own decision")
				t.Fence(wire.Control)
				Expect(t.Past().Messages(wire.Alerts, step.Fields{"command_id": c.ID})).To(BeEmpty())
				Expect(t.Past().Messages(t.EventsOf(wire.Guardian), step.Fields{"command_id": c.ID, "observed_event": "policy_decision"})).
					To(BeEmpty())
			}))

		It("raises an alert, which the boards hear, for a command that failed on its target",
			ID("error-alert"), Needs(rig.NeedBroker), Thorough,
			FunctionFailure("A command that failed raises no alert."),
			Trials(func(t *step.Trial) {
				c := t.Named(step.SetLight("mauve"))
				Expect(t.Send(c)).To(step.BeRefused("provide either color"))
				Expect(t.Past().Message(wire.Alerts, step.Fields{"command_id": c.ID})).
					To(step.Have(step.Fields{"event": "guardian_audit", "decision": "watch", "observed_status": "error"}))
				for _, role := range []wire.Role{wire.Guardian, wire.Control} {
					t.Past().Log(role, regexp.MustCompile(`^Mesh alert received: .*`+c.ID))
				}
				expectStill(t)
			}))

		It("has the Guardian and Control log each step that they take for a command",
			ID("console-trail"), Thorough, Trials(func(t *step.Trial) {
				c, byNode := t.Named(light()), t.Named(step.ControlState())
				expectLit(t, t.Send(c))
				expectLogged := func(role wire.Role, id string, openings ...string) {
					for watch := t.Past(); len(openings) > 0; openings = openings[1:] {
						watch.Log(role, regexp.MustCompile("^"+openings[0]+".*"+id))
					}
				}

				By("following a command that is addressed to a role")
				expectLogged(wire.Guardian, c.ID, "Guardian policy decision: ", "Policy decision received: ", "Guardian audited timeline event: ")
				expectLogged(wire.Control, c.ID,
					"Mesh role command received for ", "Mesh role command validated ", "Control command admitted: ", "Mesh control command executed: ")

				By("following one that is addressed to a node")
				byNode.Role, byNode.Node = wire.Control, t.Board(wire.Control).Identity().NodeID
				Expect(t.SendWith(byNode.Async().WithJSON("require_ack", "false"))).To(step.BeQueued())
				expectLogged(wire.Control, byNode.ID, "Mesh command received for ", "Mesh node command validated ", "Mesh control command executed: ")
				Expect(t.Past().Logs(wire.Control, regexp.MustCompile("^Control command admitted: id="+byNode.ID))).
					To(BeEmpty(), "it moves nothing")
			}))
	})

	Describe("The record of announcements and decisions", func() {
		It("has the Guardian log what is announced to the mesh",
			ID("dispatch-heard"), Needs(rig.NeedPublish, rig.NeedGuardian), Trials(func(t *step.Trial) {
				t.Publish(wire.Dispatch, step.Args(`{"type":"event","event":"meshbench"}`).With("message_id", t.ID))
				t.Past().Log(wire.Guardian, regexp.MustCompile(`^Mesh dispatch received: .*`+t.ID))
			}))

		It("puts a denial on the timeline in events that a display can parse",
			ID("denial-on-timeline"), Via(wire.Control), Needs(rig.NeedBroker), Hardening,
			FunctionFailure("A denial does not reach the timeline in a form that a display can read."),
			Trials(func(t *step.Trial) {
				c := t.Named(overlong())
				Expect(t.Send(c)).To(step.BeBlocked(badDuration))
				Expect(t.Past().Message(wire.Timeline, step.Fields{"event": "policy_decision", "command_id": c.ID}).Text("status")).
					NotTo(Equal("ok"))

				// A cut event loses its command_id.
				blocked := t.Past().Message(wire.Timeline, step.Fields{"event": "policy_check", "status": "blocked"})
				Expect(blocked).To(step.BeWholeJSON())
				expectStill(t)
			}))

		It("puts each decision on the Guardian's StateBoard",
			ID("stateboard"), Via(wire.Control), Needs(rig.NeedBroker), Thorough, Trials(func(t *step.Trial) {
				By("sending a command that is denied, and one that is allowed")
				denied, twin := t.Named(overlong()), t.Named(light())
				Expect(t.Send(denied)).To(step.BeBlocked(badDuration))
				expectLit(t, t.Send(twin))

				By("reading the StateBoard's updates over MQTT")
				update := func(c step.Command) step.Message {
					return t.Past().Message(wire.StateBoard, step.Fields{"command_id": c.ID, "role": string(wire.Guardian), "last_event": "policy_decision"})
				}
				Expect(update(denied).Text("summary")).To(ContainSubstring(badDuration))
				Expect(update(twin)).To(step.Have(step.Fields{"last_status": "ok", "summary": allowedControl}))

				By("reading the StateBoard on the console")
				// Earlier denials can push the newest items past the end of the listing.
				if listing := t.Console(wire.Guardian, "stateboard_show"); listing.JSON().Valid() {
					Expect(listing).To(step.Have(step.Fields{fmt.Sprintf(`items.#(command_id==%q).status`, twin.ID): "ok"}))
				}
			}))
	})

	// The builds that score risk are those with a watchdog.
	Describe("The Guardian's watchdog and risk score", Needs(rig.NeedPublish, rig.NeedGuardian, rig.NeedRiskScore), func() {
		It("reports at once a node whose state is not online", ID("watchdog"), Trials(func(t *step.Trial) {
			state := heartbeat("state")
			t.Cleanup(func() { t.Publish(wire.NodeState(absentNode), state.With("state", "online")) })

			// A heartbeat that names no node comes first, and must be passed over.
			t.Publish(wire.NodeTelemetry(absentNode), heartbeat("telemetry").Without("node_id"))
			t.Publish(wire.NodeState(absentNode), state.Without("node_id").With("state", "overheated"))
			t.Publish(wire.NodeState(absentNode), state.With("state", "overheated"))
			update := t.Past().Message(wire.StateBoard, step.Fields{"last_event": "watchdog_node_state", "last_status": "watch"})
			Expect(update.Text("summary")).To(HavePrefix("node=" + absentNode + " role=sensor_agent state=overheated"))
		}))

		It("counts a node's every sample, and reports its samples and its being online once in 30 s",
			ID("watchdog-throttled"), Thorough, Trials(func(t *step.Trial) {
				node := t.NewID()
				online := heartbeat("state").With("node_id", node).With("state", "online")
				t.Cleanup(func() { t.Publish(wire.NodeState(node), online) })

				By("publishing two samples and two online states")
				for range 2 {
					t.Publish(wire.NodeTelemetry(node), heartbeat("telemetry").With("node_id", node).WithJSON("temp", "21.5"))
					t.Publish(wire.NodeState(node), online)
				}

				By("publishing a bad state, whose report counts both samples")
				t.Publish(wire.NodeState(node), online.With("state", "overheated"))
				about := "node=" + node + " role=sensor_agent "
				t.Past().Message(wire.StateBoard, step.Fields{"summary": about + "state=overheated telemetry_count=2 errors=1"})

				By("checking that only the first of each kind was reported")
				for kind, summary := range map[string]string{
					"watchdog_node_telemetry": "telemetry=1 temp=21.5 humidity=-999.0 light=-999.0",
					"watchdog_node_state":     "state=online telemetry_count=1 errors=0",
				} {
					var reported []string
					for _, update := range t.Past().Messages(wire.StateBoard, step.Fields{"last_event": kind, "last_status": "ok"}) {
						if rest, own := strings.CutPrefix(update.Text("summary"), about); own {
							reported = append(reported, rest)
						}
					}
					Expect(reported).To(HaveExactElements(summary), "the first must be reported, and no other")
				}
			}))

		It("scores risk from the level, the action and its arguments", ID("risk-score"), Thorough, Trials(func(t *step.Trial) {
			safe := step.ReadClimate()
			safe.SafetyLevel = new(0)
			for _, row := range []struct {
				command step.Command
				score   int
			}{
				{safe, 5},
				{step.ReadClimate(), 25},
				{light().Lasting(100), 50},
				{light(), 65},
				{relay(`{"duration_ms":100}`), 70},
				{relay(`{"duration_ms":100,"confirmed":true}`), 60},
				{relay(""), 100},
			} {
				Expect(t.Check(row.command)).To(step.Have(step.Fields{"risk_score": strconv.Itoa(row.score)}))
			}
		}))
	})
})
