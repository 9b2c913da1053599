package policy

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// texts are the values that a JSON array of objects has under a key.
func texts(items gjson.Result, key string) (values []string) {
	for _, item := range items.Array() {
		values = append(values, item.Get(key).String())
	}
	return values
}

// Each spec goes on until the ring has wrapped.
var _ = Describe("What a board keeps of its latest commands", Needs(rig.NeedPublish, rig.NeedGuardian, rig.NeedSimulation), func() {
	It("has Control hold eight allows, know its last eight commands again, and list them oldest first", ID("control-remembers"), Needs(rig.NeedControl),
		SafetyFailure("Control forgets a recent allow, or a recent command, which can then run again."),
		Trials(func(t *step.Trial) {
			expectOldest := func(c step.Command, status, summary string) {
				Expect(stateOf(t, forgeAllow(t, step.ControlState()))).To(step.Complete(fmt.Sprintf(
					`"busy":false.*"items":\[\{"command_id":"%s","action":"%s","status":"%s","summary":"[^"]*%s`, c.ID, c.Action, status, summary)))
			}

			By("running a command that fails, and two that succeed")
			failed := forgeAllow(t, step.SetLight("mauve"))
			Expect(t.Deliver(failed)).To(step.BeRefused("provide either color"))
			for range 2 {
				expectLit(t, t.Deliver(forgeAllow(t, light())))
			}
			checkHeap := t.ExpectNoLeak(wire.Control)
			expectOldest(failed, "error", "provide either color")

			By("allowing eight more, and only then delivering them")
			var recent []step.Command
			for range cacheSize {
				recent = append(recent, forgeAllow(t, light()))
			}
			for _, c := range recent {
				Expect(t.Deliver(c)).To(step.Complete("set to green"))
			}
			Expect(t.Effects()).To(HaveLen(cacheSize))

			By("delivering each again")
			for _, c := range recent {
				Expect(t.Deliver(c)).To(beTakenForDuplicate())
			}
			expectStill(t)
			expectOldest(recent[0], "ok", "set to green")
			checkHeap()
		}))

	It("has the Guardian keep its last eight approvals apart", ID("approvals-apart"),
		SafetyFailure("A human's word on one approval is lost, or counts for another."),
		Trials(func(t *step.Trial) {
			var ids, commands []string
			open := func(c step.Command, reason string) {
				c = t.Named(c)
				denial := t.Check(c)
				Expect(denial).To(step.BeDenied(reason + "; pending approval_id="))
				_, id, _ := strings.Cut(denial.Text("reason"), "approval_id=")
				ids, commands = append(ids, id), append(commands, c.ID)
			}
			use := func(id string) step.Decision { return t.Check(withApproval(id, overlong())) }
			list := func() gjson.Result { return t.Console(wire.Guardian, "approval_list").JSON().Get("items") }

			By("opening one, which is used")
			open(overlong(), badDuration)
			confirm(t, ids[0])
			Expect(use(ids[0])).To(step.BeAllowed(ids[0]))
			checkHeap := t.ExpectNoLeak(wire.Guardian)

			By("denying what no human may approve")
			misaddressed, read := overlong(), step.ReadClimate()
			misaddressed.Role, read.Role = wire.Sensor, wire.Control
			for _, c := range []step.Command{misaddressed, read, {Action: "open_door"}} {
				Expect(t.Check(c)).To(step.BeDenied(""), c.Action)
				Expect(t.Check(withApproval(ids[0], c)).Text("reason")).NotTo(ContainSubstring("approval"), c.Action)
			}
			Expect(texts(list(), "approval_id")).To(Equal(ids))

			By("opening eight more, the last for its safety level")
			for range cacheSize - 1 {
				open(overlong(), badDuration)
			}
			risky := light()
			risky.SafetyLevel = new(2)
			open(risky, "safety_level requires human confirmation")
			listed := list()
			for i, id := range ids[1:] {
				item := listed.Get(fmt.Sprintf(`#(approval_id==%q)`, id))
				Expect([]string{item.Get("command_id").Str, item.Get("trace_id").Str, item.Get("target_role").Str}).
					To(HaveExactElements(commands[i+1], "trace-"+commands[i+1], string(wire.Control)), id)
			}
			Expect(texts(listed, "reason")).To(ContainElements(badDuration, "safety_level requires human confirmation"))
			for _, flag := range []string{"resolved", "approved", "consumed"} {
				Expect(texts(listed, flag)[len(listed.Array())-cacheSize:]).To(HaveEach("false"), flag)
			}

			By("confirming two and refusing one")
			confirm(t, ids[2])
			confirm(t, ids[cacheSize])
			refuse(t, ids[3])
			flags := func(id string) string {
				return list().Get(fmt.Sprintf(`#(approval_id==%q).[resolved,approved,consumed]`, id)).Raw
			}
			Expect([]string{flags(ids[2]), flags(ids[3])}).To(HaveExactElements("[true,true,false]", "[true,false,false]"))
			Expect(t.Console(wire.Guardian, "approval_confirm", ids[1][:len(ids[1])-1])).To(step.FailWith("ESP_ERR_NOT_FOUND", "not found"))
			Expect(use(ids[1])).To(step.BeDenied("still pending"))
			Expect(use(ids[2][:len(ids[2])-1])).To(step.BeDenied("not found"))
			Expect(use(ids[2])).To(step.BeAllowed(ids[2]))
			Expect(use(ids[3])).To(step.BeDenied("was denied"))
			Expect(t.Check(withApproval(ids[cacheSize], risky))).To(step.BeAllowed(ids[cacheSize]))

			By("confirming a used one again")
			t.Console(wire.Guardian, "approval_confirm", ids[2])
			Expect(use(ids[2])).To(step.BeDenied("already consumed"))
			Expect(use(ids[0])).To(step.BeDenied(ids[0]))
			checkHeap()
		}))

	It("has the Guardian list its last twelve decisions, oldest first", ID("stateboard-order"),
		FunctionFailure("The StateBoard does not list the latest decisions in order."),
		Trials(func(t *step.Trial) {
			const depth = 12
			var ids, statuses, reasons []string
			for _, count := range []int{2, depth + 1} {
				for i := range count {
					c, status, reason := t.Named(step.ReadClimate()), "ok", allowedRead
					if i%3 == 0 {
						c.Action, status, reason = "open_door", "blocked", "unsupported action"
					}
					t.Check(c)
					ids, statuses, reasons = append(ids, c.ID), append(statuses, status), append(reasons, reason)
				}
				board := t.Console(wire.Guardian, "stateboard_show")
				Expect(board).To(step.Have(step.Fields{
					"schema": "espagent.stateboard.v1", "node_id": t.Board(wire.Guardian).Identity().NodeID, "role": string(wire.Guardian),
				}))
				// The board's earlier work may come first.
				items, latest := board.JSON().Get("items"), min(len(ids), depth)
				last := func(values []string) []string { return values[max(len(values)-latest, 0):] }
				Expect(last(texts(items, "command_id"))).To(Equal(last(ids)))
				Expect(last(texts(items, "status"))).To(Equal(last(statuses)))
				Expect(last(texts(items, "summary"))).To(Equal(last(reasons)))
				Expect(last(texts(items, "event"))).To(HaveEach("policy_decision"))
				Expect(items.Get("@reverse.0.ts_ms").Int()).To(BeNumerically("~", t.UptimeMS(wire.Guardian, board.From), 1000))
			}
		}))
})
