package policy

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/dialect"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

const stale = "expired or from the future"

var _ = Describe("Control's admission of a command", Needs(rig.NeedPublish, rig.NeedGuardian, rig.NeedControl), func() {
	Context("when a copy of an allowed command has been altered", Thorough, func() {
		var c step.Command

		BeforeEach(EachTrial(func(t *step.Trial) { c = allowed(t, light()) }))

		It("drops a command that is cut short or has no action", ID("unreadable-command"),
			HardeningFailure("Control does not drop a command that is cut short or has no action."),
			Trials(func(t *step.Trial) {
				payload := t.CommandPayload(c)
				Expect(t.DeliverWith(c, payload[:len(payload)-1])).To(step.BeDropped("command payload is not a JSON object"))
				Expect(t.DeliverWith(c, payload.Without("action"))).To(step.BeDropped("missing required string field: action"))
				expectStill(t)
				expectLit(t, t.Deliver(c))
			}))

		It("drops a command whose lifetime or safety level is out of range", ID("limits-out-of-range"),
			HardeningFailure("Control does not drop a command whose lifetime or safety level is out of range."),
			Trials(func(t *step.Trial) {
				By("delivering it with a lifetime just outside each limit")
				for _, ttl := range []int{999, 30001} {
					altered := c
					altered.TTLMS = ttl
					Expect(t.Deliver(altered)).To(step.BeDropped("ttl_ms must be 1000..30000"))
				}

				By("delivering it with a safety level just outside each limit")
				for _, level := range []int{-1, 3} {
					altered := c
					altered.SafetyLevel = &level
					Expect(t.Deliver(altered)).To(step.BeDropped("safety_level must be 0..2"))
				}

				By("delivering it unaltered")
				expectStill(t)
				expectLit(t, t.Deliver(c))
			}))

		It("drops a command on its own topic that names another node or role",
			ID("addressed-to-another"),
			SafetyFailure("Control can run a command that is meant for another board."),
			Trials(func(t *step.Trial) {
				otherNode, otherRole := c, c
				otherNode.Node, otherRole.Role = absentNode, wire.Sensor
				Expect(t.DeliverWith(c, t.CommandPayload(otherNode))).To(step.BeDropped("target_node does not match this node"))
				Expect(t.DeliverWith(c, t.CommandPayload(otherRole))).To(step.BeDropped("target_role does not match this node role"))
				expectStill(t)
				expectLit(t, t.Deliver(c))
			}))
	})

	Context("when the command is for the wrong board, or has no id", Thorough, func() {
		It("has the Sensor ignore a control action, even with an allow",
			ID("sensor-does-not-act"), Via(wire.Sensor),
			SafetyFailure("The Sensor can take on a control action."),
			Trials(func(t *step.Trial) {
				c := t.Named(light())
				c.Role = wire.Sensor
				Expect(t.Deliver(forgeAllow(t, c))).To(step.BeDropped("not handled"))
				expectOnlyTwinRuns(t)
			}))

		It("refuses a command that has no id", ID("missing-command-id"),
			HardeningFailure("Control does not refuse a command that has no id."),
			Trials(func(t *step.Trial) {
				c := light()
				c.Anonymous = true
				Expect(t.Deliver(c)).To(step.BeRefused("control command missing command_id"))
				expectOnlyTwinRuns(t)
			}))
	})

	Context("when the command has already run", func() {
		var c step.Command

		BeforeEach(EachTrial(func(t *step.Trial) {
			c = allowed(t, light())
			expectLit(t, t.Deliver(c))
		}))

		It("runs a command once, however often it arrives", ID("duplicate"),
			SafetyFailure("A command that arrives twice can run twice."),
			Trials(func(t *step.Trial) {
				Expect(t.Deliver(c)).To(beTakenForDuplicate())
				expectStill(t)
			}))

		It("still knows a duplicate after eight other commands", ID("replay-after-others"), Hardening,
			SafetyFailure("An old command can be replayed, and runs again."),
			Trials(func(t *step.Trial) {
				By("having eight other commands admitted")
				for range cacheSize {
					// With no colour these fail, but only after they were admitted.
					other := forgeAllow(t, step.Command{Action: c.Action})
					Expect(t.Deliver(other)).To(step.BeRefused(""))
				}

				By("replaying the first, with a new allow")
				Expect(t.Deliver(forgeAllow(t, c))).To(beTakenForDuplicate())
				expectStill(t)
			}))
	})

	Context("when it judges the command's age", Needs(rig.NeedCoordinator), func() {
		It("refuses a command that is older than its lifetime", ID("expired"), Hardening, Slow,
			SafetyFailure("Control can run a command that has expired."),
			Trials(func(t *step.Trial) {
				// Stamps are uptimes, so the oldest possible one may still be too young.
				const margin = 100
				c := light()
				c.TTLMS, c.TimestampMS = 1000, 1
				coordinator, control := uptimesAfterTwin(t)
				t.Pause(time.Duration(c.TTLMS+margin-min(coordinator, control)) * time.Millisecond)
				Expect(t.Deliver(allowed(t, c))).To(step.BeRefused(stale))
				expectStill(t)
			}))

		It("does not tell a command's age by the clock of a node that did not send it",
			ID("stranger-clock"), Thorough,
			HardeningFailure("A command's age is told by the clock of a node that did not send it."),
			Trials(func(t *step.Trial) {
				t.Publish(wire.NodeState(absentNode), heartbeat("state").With("state", "online").WithInt("ts_ms", 1<<30))
				expectLit(t, t.Send(light()))
			}))

		It("refuses a command that is stamped a minute ahead", ID("from-the-future"), Hardening,
			HardeningFailure("Control does not refuse a command that is stamped in the future."),
			Trials(func(t *step.Trial) {
				c := light()
				coordinator, control := uptimesAfterTwin(t)
				c.TimestampMS = max(coordinator, control) + 60_000
				Expect(t.Deliver(allowed(t, c))).To(step.BeRefused(stale))
				expectStill(t)
			}))
	})
})

// Some releases answer a duplicate, and some drop it.
func beTakenForDuplicate() types.GomegaMatcher {
	return step.Matcher("a command that was refused or dropped as a duplicate", func(o step.Outcome) bool {
		return (o.Fate == dialect.Refused || o.Fate == dialect.Dropped) && strings.Contains(strings.ToLower(o.Text), "duplicate")
	})
}

// uptimesAfterTwin sets the light with a command that has a true stamp, and
// returns what the two boards' clocks showed, in milliseconds.
func uptimesAfterTwin(t *step.Trial) (coordinator, control int) {
	twin := t.Named(light())
	expectLit(t, t.Send(twin))
	command := t.Past().Message(wire.RoleCommand(wire.Control), step.Fields{"command_id": twin.ID})
	result := t.Past().Message(wire.Timeline, step.Fields{"command_id": twin.ID, "type": "mesh_command_result"})
	return int(command.Get("ts_ms").Int()), int(result.Get("ts_ms").Int())
}
