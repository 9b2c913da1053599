package agent

import (
	"regexp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

const (
	// capacity is how many workflows, steps of one, and rules a board holds.
	capacity = 8
	// ruleTick is the longest that a board takes to look at a new rule.
	ruleTick = 5 * time.Second
)

var automationID = regexp.MustCompile(`(?:wf|rule)-[0-9a-f]{8}`)

// removeAfter removes what a tool's text says was created, and returns its id.
func removeAfter(t *step.Trial, created string) string {
	id := automationID.FindString(created)
	if id != "" {
		t.Cleanup(func() { remove(t, id) })
	}
	return id
}

func remove(t *step.Trial, id string) step.Reply {
	return tool(t, "automation_remove", step.Args("").With("id", id))
}

func listAutomations(t *step.Trial) string { return tool(t, "automation_list", "").Text }

// created is the reply to a request for a workflow or a rule.
type created struct {
	step.Reply
	ID string
}

func create(t *step.Trial, name string, args step.Args) created {
	reply := tool(t, name, args.With("name", "b"))
	return created{Reply: reply, ID: removeAfter(t, reply.Text)}
}

func createWorkflow(t *step.Trial, steps ...step.Args) created {
	var list []string
	for _, s := range steps {
		list = append(list, s.String())
	}
	return create(t, "automation_create_workflow", step.Args("").WithJSON("steps", step.Args("["+strings.Join(list, ",")+"]")))
}

func light(colour string) step.Args { return step.SetLight(colour).Async() }

// next is a step that follows another as soon as the mesh's rate limit lets it.
func next(t *step.Trial, s step.Args) step.Args { return delayed(t.Rig.Dialect.ActionGap, s) }

// pending is a step that is not due while the spec runs.
func pending() step.Args { return delayed(time.Minute, step.ControlState().Async()) }

// expectHalt runs a workflow whose first step fails, and whose second would set the light.
func expectHalt(t *step.Trial, failing step.Args) {
	t.Cleanup(func() { t.Effects() }) // a second step that did start must not outlast the trial
	done := t.UsingMesh("set_status_light")
	timeline := t.FromNow()
	workflow := createWorkflow(t, failing, next(t, light("red")))
	first := timeline.Message(wire.Timeline, step.Fields{"event": "automation_workflow_step"})
	done()
	Expect(first).To(step.Have(step.Fields{"status": "error"}))
	Expect(t.Effects()).To(BeEmpty())
	Expect(listAutomations(t)).NotTo(ContainSubstring(workflow.ID))
}

var _ = Describe("A workflow", FunctionFailure("A workflow is not stored or run as it was asked for."), func() {
	Context("when it runs", Via(wire.Control), func() {
		It("runs a workflow's steps in order, each once", ID("workflow"), Trials(func(t *step.Trial) {
			done := t.UsingMesh("set_status_light")
			Expect(createWorkflow(t, light("yellow"), next(t, light("off"))).Reply).To(step.Return(`created with 2 steps`))
			t.Past().Effect(step.Light(0, 0, 0))
			done()
			Expect(t.Effects()).To(HaveExactElements(step.Light(255, 180, 0), step.Light(0, 0, 0)))
		}))

		DescribeTable("and its first step fails", Needs(rig.NeedBroker),
			func(failing step.Args) { RunTrials(func(t *step.Trial) { expectHalt(t, failing) }) },
			Entry("ends a workflow at a step that may not be sent", ID("workflow-refused-step"),
				SafetyFailure("A workflow can go on after a step that was refused."), step.Args(`{"action":"open_door"}`)),
			Entry("ends a workflow at a step that fails on its board", ID("workflow-failed-step"),
				SafetyFailure("A workflow can go on after a step that failed."), Hardening, light("mauve")),
		)

		It("never runs the step of a workflow that was removed while it waited",
			ID("workflow-cancelled"), Needs(rig.NeedBroker), Slow,
			SafetyFailure("A workflow that was removed can still act."),
			Trials(func(t *step.Trial) {
				const delay = 3 * time.Second
				defer t.UsingMesh("set_status_light")()

				By("creating a workflow whose step is delayed")
				workflow := createWorkflow(t, delayed(delay, light("red")))
				Expect(listAutomations(t)).To(ContainSubstring(workflow.ID + " [b] steps=1"))

				By("removing it, and waiting until the step was due")
				Expect(remove(t, workflow.ID)).To(step.Return(`removed workflow`))
				t.Past().Within(delay).Message(wire.Timeline, step.Fields{"event": "automation_workflow_canceled", "command_id": workflow.ID})
				Expect(remove(t, workflow.ID)).To(step.FailWith(notFound, "not found"))
				Expect(t.Effects()).To(BeEmpty())
			}))
	})

	Context("when it is created", Needs(rig.NeedAgent), func() {
		It("takes one to eight steps, each with an action", ID("workflow-shape"),
			HardeningFailure("A workflow is not held to one to eight steps, each with an action."),
			Trials(func(t *step.Trial) {
				brief := slices.Repeat([]step.Args{`{"action":"x"}`}, capacity)
				Expect(createWorkflow(t).Reply).To(step.FailWith(invalidArg, "steps must be 1-8"))
				Expect(createWorkflow(t, append(brief, `{}`)...).Reply).To(step.FailWith(invalidArg, "steps must be 1-8"))
				Expect(createWorkflow(t, pending(), `{}`).Reply).To(step.FailWith(invalidArg, "step 2 missing action"))
				Expect(createWorkflow(t, append([]step.Args{pending()}, brief[1:]...)...).Reply).To(step.Return(`created with 8 steps`))
			}))

		It("holds eight workflows at a time", ID("workflow-limit"), Thorough,
			HardeningFailure("The table of workflows does not hold exactly eight."),
			Trials(func(t *step.Trial) {
				for range capacity - strings.Count(listAutomations(t), "- wf-") {
					Expect(createWorkflow(t, pending()).Reply).To(step.Return(`created`))
				}
				Expect(createWorkflow(t, pending()).Reply).To(step.FailWith(noRoom, "workflow limit reached"))
			}))
	})
})

// createRule makes a rule that shows red above its threshold, and blue below.
func createRule(t *step.Trial, terms step.Args) created {
	return create(t, "automation_create_rule", terms.Confirmed().WithJSON("above", light("red")).WithJSON("below", light("blue")))
}

// disabledRule are the terms of a rule that is kept but never checked.
const disabledRule step.Args = `{"enabled":false}`

// expectBranch waits for a new rule to act on a climate.
func expectBranch(t *step.Trial, terms step.Args, climate wire.Climate, want step.Effect) {
	t.SetClimate(climate)
	done := t.UsingMesh(step.ReadClimate().Action, "set_status_light")
	lights := t.FromNow().Within(ruleTick)
	rule := createRule(t, terms)
	Expect(rule.Reply).To(step.Return(`created`))
	lights.Event("the rule to set the light", func(e *event.Event) bool { return e.Effect != nil })
	done()
	Expect(remove(t, rule.ID)).To(step.Return(`removed rule`))
	Expect(t.Effects()).To(HaveExactElements(want))
}

var _ = Describe("An automation rule", FunctionFailure("A rule is not stored or followed as it was asked for."), func() {
	Context("when it reads the climate", Via(wire.Sensor, wire.Control), Needs(rig.NeedProbe), Slow, func() {
		It("takes a rule's upper branch only above its threshold", ID("rule-threshold"), Thorough, Trials(func(t *step.Trial) {
			expectBranch(t, `{"threshold":28}`, wire.Climate{Celsius: 28.1, Humidity: 50}, step.Light(255, 0, 0))
			expectBranch(t, `{"threshold":28}`, wire.Climate{Celsius: 28, Humidity: 50}, step.Light(0, 0, 255))
		}))

		It("judges a humidity rule by the humidity", ID("rule-humidity"), Trials(func(t *step.Trial) {
			expectBranch(t, `{"threshold":40,"metric":"humidity_percent"}`, wire.Climate{Celsius: 20, Humidity: 60}, step.Light(255, 0, 0))
		}))
	})

	Context("when it is stored", Needs(rig.NeedAgent), func() {
		It("keeps a rule across a reboot, but not one that was removed",
			ID("rule-after-reboot"), Restarts, Thorough,
			FunctionFailure("A reboot loses a rule, or brings back one that was removed."),
			Trials(func(t *step.Trial) {
				kept, removed := createRule(t, disabledRule.WithInt("threshold", 31)), createRule(t, disabledRule)
				Expect(remove(t, removed.ID)).To(step.Return(`removed rule`))
				t.Reboot(wire.Coordinator)
				Expect(listAutomations(t)).To(And(
					ContainSubstring(kept.ID+" [b] metric=temperature_c threshold=31.00 interval=10s cooldown=30s"), Not(ContainSubstring(removed.ID))))
			}))

		It("holds eight rules, each with both branches", ID("rule-limit"), Thorough,
			HardeningFailure("The table of rules does not hold exactly eight, each with both branches."),
			Trials(func(t *step.Trial) {
				oneSided := disabledRule.Confirmed().WithJSON("above", light("red"))
				Expect(create(t, "automation_create_rule", oneSided).Reply).
					To(step.FailWith(invalidArg, "above and below branches are required"))
				for range capacity - strings.Count(listAutomations(t), "- rule-") {
					Expect(createRule(t, disabledRule).Reply).To(step.Return(`created`))
				}
				Expect(createRule(t, disabledRule).Reply).To(step.FailWith(noRoom, "rule limit reached"))
			}))

		It("keeps the cooldown that the sandbox has accepted", ID("rule-long-cooldown"), Hardening,
			FunctionFailure("A rule does not keep the long cooldown that it was given."),
			Trials(func(t *step.Trial) {
				Expect(createRule(t, disabledRule.WithInt("cooldown_s", 3600)).Reply).To(step.Return(`cooldown=3600s`))
			}))
	})
})

var _ = Describe("A scheduled job", Needs(rig.NeedAgent), FunctionFailure("A scheduled job is not listed, or not removed."), func() {
	It("lists a scheduled job until it is removed", ID("cron-job"), Trials(func(t *step.Trial) {
		By("adding a job")
		name := t.NewID()
		added := tool(t, "cron_add", every(time.Hour).With("name", name).With("message", "Hello."))
		Expect(added).To(step.Return(`\(id=\w{8}\), runs every 3600 seconds`))
		id := addedJob.FindStringSubmatch(added.Text)[1]
		t.Cleanup(func() { removeJob(t, id) })

		By("listing it before and after its removal")
		Expect(tool(t, "cron_list", "")).To(step.Return(name))
		Expect(removeJob(t, id)).To(step.Return(`Removed cron job`))
		Expect(tool(t, "cron_list", "").Text).NotTo(ContainSubstring(name))
	}))
})
