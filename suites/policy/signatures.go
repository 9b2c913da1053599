package policy

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

const badSignature = "mesh command signature mismatch"

func signedBy(signer step.Signer, c step.Command) step.Command {
	c.Signer = signer
	return c
}

var _ = Describe("The signature on a command", func() {
	// The command has its allow, so only the signature can be wrong.
	Context("when a target checks it", Needs(rig.NeedPublish, rig.NeedGuardian, rig.NeedControl, rig.NeedMeshKey), func() {
		var c step.Command

		BeforeEach(EachTrial(func(t *step.Trial) { c = allowed(t, light()) }))

		It("drops a command that is not signed, and runs the same one signed", ID("unsigned"),
			SafetyFailure("A command that is not signed can run."),
			Trials(func(t *step.Trial) {
				Expect(t.Deliver(signedBy(step.Unsigned, c))).To(step.BeDropped("missing mesh command signature"))
				expectStill(t)
				expectLit(t, t.Deliver(c))
			}))

		It("has both targets drop a command that is signed with another key",
			ID("wrong-key"), Needs(rig.NeedSensor), Thorough,
			SafetyFailure("A command that is signed with another key can run."),
			Trials(func(t *step.Trial) {
				By("delivering a read and a command with the wrong key")
				read := allowed(t, step.ReadClimate())
				Expect(t.Deliver(signedBy(step.WrongKey, read))).To(step.BeDropped(badSignature))
				Expect(t.Deliver(signedBy(step.WrongKey, c))).To(step.BeDropped(badSignature))
				expectStill(t)

				By("delivering both with the right key")
				Expect(t.Deliver(read)).To(step.Complete(`temperature=`))
				expectLit(t, t.Deliver(c))
			}))

		It("drops a command in which any signed value has been changed",
			ID("altered-after-signing"), Thorough,
			SafetyFailure("A command can be changed after it was signed, and still run."),
			Trials(func(t *step.Trial) {
				payload := t.CommandPayload(c)
				for _, altered := range []step.Args{
					payload.With("command_id", t.NewID()),
					payload.With("trace_id", "another"),
					payload.With("target_node", t.Board(wire.Control).Identity().NodeID),
					payload.Without("target_role"),
					payload.With("action", "ws2812_set"),
					payload.With("args.color", "red"),
					payload.WithInt("ttl_ms", 29999),
					payload.WithInt("safety_level", 0),
					payload.WithInt("ts_ms", 1),
				} {
					Expect(t.DeliverWith(c, altered)).To(step.BeDropped(badSignature), string(altered))
				}
				expectStill(t)
				expectLit(t, t.Deliver(c))
			}))

		It("takes no part of the right signature for the whole", ID("partial-signature"), Thorough,
			SafetyFailure("Part of a signature passes for the whole."),
			Trials(func(t *step.Trial) {
				payload := t.CommandPayload(c)
				right := event.Payload(payload).Text("signature")
				for _, wrong := range []string{right[:32], right[:63] + "x", "x" + right[1:], strings.ToUpper(right)} {
					Expect(t.DeliverWith(c, payload.With("signature", wrong))).To(step.BeDropped(badSignature))
				}
				expectStill(t)
				expectLit(t, t.Deliver(c))
			}))

		It("accepts the previous key while keys are being rotated",
			ID("previous-key"), Needs(rig.NeedPreviousKey), Timed, Minor,
			FunctionFailure("A command that is signed with the previous key is dropped during a rotation."),
			Trials(func(t *step.Trial) {
				outcome := t.Deliver(signedBy(step.PreviousKey, c))
				expectLit(t, outcome)
				t.Measure(outcome)
			}))
	})

	Context("when the Coordinator makes it", Via(wire.Control), Needs(rig.NeedBroker, rig.NeedMeshKey), func() {
		It("signs with the current key, so that the previous one can be retired",
			ID("signs-with-current-key"),
			HardeningFailure("The Coordinator does not sign with the current key, so the previous one cannot be retired."),
			Trials(func(t *step.Trial) {
				c := t.Named(light())
				expectLit(t, t.Send(c))
				command := t.Past().Message(wire.RoleCommand(wire.Control), step.Fields{"command_id": c.ID})
				Expect(command).To(step.Have(step.Fields{"signature": t.Rig.Dialect.Signing.Sign(t.Rig.MeshKey, signedValues(command))}))
			}))
	})
})

func signedValues(command step.Message) wire.Signed {
	number := func(key string) int64 { return command.Get(key).Int() }
	return wire.Signed{
		CommandID: command.CommandID(), TraceID: command.Text("trace_id"),
		TargetNode: command.Text("target_node"), TargetRole: command.Text("target_role"),
		Action: command.Text("action"), Args: command.Get("args").Raw,
		TTLMS: number("ttl_ms"), SafetyLevel: number("safety_level"), TimestampMS: number("ts_ms"),
		Nonce: command.Text("nonce"), TaskID: command.Text("task_id"), ParentTaskID: command.Text("parent_task_id"),
		SourceChannel: command.Text("source_channel"), SourceChatID: command.Text("source_chat_id"),
		DeadlineMS: number("deadline_ms"), RetryCount: number("retry_count"),
	}
}
