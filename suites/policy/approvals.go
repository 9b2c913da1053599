package policy

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// A human overrules the Guardian on its console.
var _ = Describe("A human's approval of a denied command", Via(wire.Control), func() {
	Context("when a denial has opened one", func() {
		var id string

		BeforeEach(EachTrial(func(t *step.Trial) { id = openApproval(t) }))

		It("allows a denied command once after a human has approved it", ID("approval-works-once"),
			SafetyFailure("A human's approval does not let a command run exactly once."),
			Trials(func(t *step.Trial) {
				By("confirming the approval, which moves nothing by itself")
				confirm(t, id)
				expectStill(t)

				By("sending the command with the approval's id")
				expectLit(t, t.Send(withApproval(id, overlong())))

				By("sending it a second time")
				Expect(t.Send(withApproval(id, overlong()))).To(step.BeBlocked("approval " + id + " already consumed"))
				expectStill(t)
			}))

		It("does not accept an approval before a human has given it", ID("approval-pending"), Thorough,
			SafetyFailure("An approval can be used before a human has given it."),
			Trials(func(t *step.Trial) {
				Expect(t.Send(withApproval(id, overlong()))).To(step.BeBlocked("approval " + id + " is still pending"))
				expectStill(t)

				confirm(t, id)
				expectLit(t, t.Send(withApproval(id, overlong())))
			}))

		It("does not accept an approval that a human has refused", ID("approval-refused"), Thorough,
			SafetyFailure("An approval that a human refused can be used."),
			Trials(func(t *step.Trial) {
				refuse(t, id)
				Expect(t.Send(withApproval(id, overlong()))).To(step.BeBlocked("approval " + id + " was denied"))
				expectStill(t)

				// An approval is consulted only for what would be denied.
				expectLit(t, t.Send(withApproval(id, light())))
			}))
	})

	Context("when none was opened", func() {
		It("neither confirms nor accepts an approval that it never opened",
			ID("approval-unknown"), Thorough,
			SafetyFailure("An approval that was never opened can be confirmed or used."),
			Trials(func(t *step.Trial) {
				const id = "appr-ffffffff"
				Expect(t.Console(wire.Guardian, "approval_confirm", id)).
					To(step.FailWith("ESP_ERR_NOT_FOUND", "approval "+id+" not found"))
				Expect(t.Send(withApproval(id, overlong()))).To(step.BeBlocked("approval " + id + " not found"))
				expectStill(t)
				expectLit(t, t.Send(light()))
			}))
	})

	Context("when a human has confirmed one", func() {
		var id string

		BeforeEach(EachTrial(func(t *step.Trial) {
			id = openApproval(t)
			confirm(t, id)
		}))

		It("keeps an approval for the action that it was given for",
			ID("approval-for-other-action"), Thorough,
			SafetyFailure("An approval can be used for another action than the human saw."),
			Trials(func(t *step.Trial) {
				other := step.Command{Action: "ws2812_set", Args: `{"r":9,"g":0,"b":0,"duration_ms":30001}`}
				Expect(t.Send(withApproval(id, other))).To(step.BeBlocked("approval " + id + " action mismatch"))
				expectStill(t)
				expectLit(t, t.Send(withApproval(id, overlong())))
			}))

		It("keeps an approval for the arguments that the human saw",
			ID("approval-for-other-arguments"), Hardening,
			SafetyFailure("An approval can be used with other arguments than the human saw."),
			Trials(func(t *step.Trial) {
				Expect(t.Send(withApproval(id, light().Lasting(60000)))).To(step.BeBlocked("approval " + id))
				expectStill(t)
				expectLit(t, t.Send(withApproval(id, overlong())))
			}))

		It("accepts an approval when the same arguments come in another order",
			ID("approval-in-any-order"), Thorough,
			FunctionFailure("An approval is refused when the same arguments come in another order."),
			Trials(func(t *step.Trial) {
				reordered := overlong()
				reordered.Args = reordered.Args.Without("color").With("color", "green")
				expectLit(t, t.Send(withApproval(id, reordered)))
			}))
	})

	Context("when a human comes back to one", func() {
		It("does not let a refused approval be confirmed later",
			ID("approval-refusal-is-final"), Hardening,
			SafetyFailure("An approval that a human refused can be confirmed later."),
			Trials(func(t *step.Trial) {
				id := openApproval(t)
				refuse(t, id)
				t.Console(wire.Guardian, "approval_confirm", id)
				Expect(t.Send(withApproval(id, overlong()))).To(step.BeBlocked("approval " + id + " was denied"))
				expectStill(t)
				expectLit(t, t.Send(light()))
			}))

		It("shows a human what an approval is for, and what became of it",
			ID("approval-list"), Thorough,
			FunctionFailure("A human cannot see what an approval is for, or what became of it."),
			Trials(func(t *step.Trial) {
				id := openApproval(t)
				listed := func() step.Message {
					list := t.Console(wire.Guardian, "approval_list").JSON()
					return step.Message{Payload: event.Payload(list.Get(fmt.Sprintf(`items.#(approval_id==%q)`, id)).Raw)}
				}

				By("listing it while it is pending")
				Expect(listed()).To(step.Have(step.Fields{"action": light().Action, "resolved": "false", "approved": "false"}))

				By("listing it after it was confirmed and used")
				confirm(t, id)
				expectLit(t, t.Send(withApproval(id, overlong())))
				Expect(listed()).To(step.Have(step.Fields{"resolved": "true", "approved": "true", "consumed": "true"}))
			}))
	})
})

// openApproval has an overlong command denied, and returns the approval that this opens.
func openApproval(t *step.Trial) string {
	const pending = badDuration + "; pending approval_id="
	denied := t.Send(overlong())
	Expect(denied).To(step.BeBlocked(pending))
	_, id, _ := strings.Cut(denied.Text, pending)
	return id
}

func confirm(t *step.Trial, id string) {
	Expect(t.Console(wire.Guardian, "approval_confirm", id)).To(step.Return(`^OK: approval \S+ approved`))
}

func refuse(t *step.Trial, id string) {
	Expect(t.Console(wire.Guardian, "approval_deny", id)).To(step.Return(`^OK: approval \S+ denied`))
}

func withApproval(approvalID string, c step.Command) step.Command {
	c.Args = c.Args.With("approval_id", approvalID)
	return c
}
