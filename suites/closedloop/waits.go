package closedloop

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// poll allows for the Coordinator's looking for an answer only now and then.
const poll = 400 * time.Millisecond

var _ = Describe("The Coordinator's wait for a result", Via(wire.Sensor), Needs(rig.NeedBroker, rig.NeedSimulation), FunctionFailure("The Coordinator does not wait for a result as long, or in the way, that it was asked to."), func() {
	It("waits for a command's lifetime, in the foreground or the background, or not at all", ID("wait-times"), Lasts(15*time.Second), Trials(func(t *step.Trial) {
		lasting := func(ttlMS int) step.Command {
			c := t.Named(unanswered(t))
			c.TTLMS = ttlMS
			return c
		}
		sent := func(c step.Command) step.Message {
			return t.Past().Message(wire.NodeCommand(c.Node), step.Fields{"command_id": c.ID})
		}
		ending := func(c step.Command) step.Fields { return step.Fields{"event": "mesh_async_result", "command_id": c.ID} }

		By("getting a result in the background")
		read := t.Named(step.ReadClimate())
		Expect(t.Dispatch(read)).To(step.BeQueued())
		Expect(t.Past().Message(wire.Timeline, ending(read))).
			To(step.Have(step.Fields{"phase": "result", "status": "ok", "target_role": string(wire.Sensor), "action": read.Action}))
		checkHeap := t.ExpectNoLeak(wire.Coordinator)

		By("sending a command that wants no answer")
		unheeded := lasting(2000)
		Expect(t.SendWith(unheeded.Sync().WithJSON("require_ack", "false"))).To(step.BeQueued())
		Expect(sent(unheeded)).To(step.Have(step.Fields{"require_ack": "false"}))

		By("giving up in the background")
		lost := lasting(3000)
		Expect(t.Dispatch(lost)).To(step.BeQueued())
		timeout := t.Past().Message(wire.Timeline, ending(lost))
		Expect(timeout).To(step.Have(step.Fields{"status": "timeout", "target_role": string(wire.Sensor), "target_node": lost.Node}))
		Expect(timeout.At - sent(lost).At).To(BeNumerically("~", 3*time.Second, poll))

		By("giving up in the foreground, after a second at the least")
		for _, row := range []struct{ askedMS, wantMS int64 }{{999, 1000}, {2500, 2500}} {
			c := lasting(int(row.askedMS))
			outcome := t.Send(c)
			Expect(outcome).To(step.TimeOut())
			Expect(sent(c).Get("ttl_ms").Int()).To(Equal(row.wantMS))
			Expect(outcome.To - sent(c).At).To(BeNumerically("~", time.Duration(row.wantMS)*time.Millisecond, poll))
		}
		Expect(t.Past().Messages(wire.Timeline, ending(unheeded))).To(BeEmpty())

		By("refusing calls that make no command")
		asked := t.FromNow()
		Expect(t.SendWith(read.Sync().Without("action"))).To(step.BeUnsent("action is required"))
		Expect(t.SendWith(read.Sync().WithInt("safety_level", -1))).To(step.BeUnsent("safety_level must be"))
		Expect(t.SendWith(read.Sync().With("args_json", "{"))).To(step.BeUnsent("args_json is not valid JSON"))
		Expect(asked.Messages(wire.PolicyCheck, nil)).To(BeEmpty())
		checkHeap()
	}))

	It("gives each of many commands in a row its own result, and tells a chat of one", ID("many-results"), Needs(rig.NeedLLM, rig.NeedToolRounds), Trials(func(t *step.Trial) {
		Expect(t.Send(step.ReadClimate())).To(step.Complete("temperature="))
		var checks []func()
		for _, role := range []wire.Role{wire.Coordinator, wire.Sensor, wire.Guardian} {
			checks = append(checks, t.ExpectNoLeak(role))
		}
		// More than a board keeps results of. Each id begins with the next, and may not pass for it.
		for id := t.NewID() + "0123456789"; len(id) > 10; id = id[:len(id)-1] {
			reading, c := t.FreshClimate(), step.ReadClimate()
			c.ID = id
			Expect(t.Send(c)).To(And(step.Complete(reading), HaveField("CommandID", id)))
		}
		for _, check := range checks {
			check()
		}

		reading, c := t.FreshClimate(), t.Named(step.ReadClimate())
		chat := t.Ask("How is the attic?", llm.Use(step.MeshTool, c.Async()), llm.Say("I am asking."), llm.Say("Fine.")).Chat
		Expect(nextPrompt(chat)).To(And(MatchRegexp(reading), ContainSubstring("command_id="+c.ID), ContainSubstring("action="+c.Action)))
	}))
})
