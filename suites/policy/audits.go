package policy

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var _ = Describe("The Guardian's audit of the timeline", Needs(rig.NeedPublish, rig.NeedGuardian, rig.NeedWholeFirmware), func() {
	It("audits each kind of event that tells of work, once, and alerts on each error", ID("audit-kinds"), Slow,
		FunctionFailure("An event on the timeline is not audited, or not as what it was."),
		Trials(func(t *step.Trial) {
			const private = "words that only the user may see"
			rows := []struct {
				event, kind, status string
				// decision is empty for an event that needs no audit.
				decision string
			}{
				{"tool_use", "tool", "ok", "observe"},
				{"tool_result", "tool", "error", "watch"},
				{"mesh_command_queued", "dispatch", "ok", "observe"},
				{"mesh_command_result", "result", "timeout", "observe"},
				{"policy_check", "policy", "error", ""},
				{"feishu_inbound", "event", "ok", ""},
				{"final_reply", "reply", "ok", "observe"},
				{"error", "error", "", "watch"},
				{"report", "output", "ok", "observe"},
			}
			ids, checkHeap := make([]string, len(rows)), t.ExpectNoLeak(wire.Guardian)
			for i, row := range rows {
				ids[i] = t.NewID()
				t.Publish(wire.Timeline, step.Args(`{"role":"display_agent","action":"draw"}`).With("node_id", absentNode).With("trace_id", ids[i]).
					With("event", row.event).With("type", row.kind).With("status", row.status).With("summary", private))
			}
			t.Past().Message(t.EventsOf(wire.Guardian), step.Fields{"trace_id": ids[len(ids)-1]})
			t.Check(step.ReadClimate()) // which follows any alert

			for i, row := range rows {
				By("reading what became of " + row.event)
				own := step.Fields{"event": "guardian_audit", "trace_id": ids[i]}
				audits, alerts := t.Past().Messages(t.EventsOf(wire.Guardian), own), t.Past().Messages(wire.Alerts, own)
				audit := step.Have(step.Fields{
					"auditor_node": t.Board(wire.Guardian).Identity().NodeID, "auditor_role": string(wire.Guardian),
					"decision": row.decision, "privacy_mode": "metadata_only", "action": "draw", "observed_node": absentNode, "observed_role": "display_agent",
					"observed_event": row.event, "observed_type": row.kind, "observed_status": row.status,
				})
				if row.decision == "" {
					Expect(audits).To(BeEmpty())
				} else {
					Expect(audits).To(HaveExactElements(audit))
					Expect(string(audits[0].Payload)).NotTo(ContainSubstring(private))
				}
				if row.decision == "watch" {
					Expect(alerts).To(HaveExactElements(audit))
				} else {
					Expect(alerts).To(BeEmpty())
				}
			}
			checkHeap()
		}))
})
