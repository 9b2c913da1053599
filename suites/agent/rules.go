package agent

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// eagerRule reads and acts as often as the sandbox lets a rule, and shows red above 28 and blue below.
func eagerRule() step.Args {
	return step.Args(`{"name":"eager","confirmed":true,"threshold":28,"interval_s":5,"cooldown_s":5}`).
		WithJSON("above", light("red")).WithJSON("below", light("blue"))
}

// startRule returns the id of a new rule.
func startRule(t *step.Trial, rule step.Args) string {
	text := byModel(t, "automation_create_rule", rule)
	Expect(text).To(HavePrefix("OK"))
	return removeAfter(t, text)
}

// nextCheck waits for a rule to ask for a reading and to act on it, and returns what it did.
func nextCheck(t *step.Trial) []step.Effect {
	t.FromNow().Within(2*ruleTick).Message(wire.RoleCommand(wire.Sensor), nil)
	t.Pause(ruleTick - time.Second)
	return t.Effects()
}

// rebootWithControl reboots both boards, as Control takes commands for expired if its uptime is far ahead.
func rebootWithControl(t *step.Trial) {
	t.PowerOff(wire.Coordinator)
	t.Reboot(wire.Control)
	t.Reboot(wire.Coordinator)
}

// timesOf are the times at which a board made some messages.
func timesOf(messages []step.Message) (times []time.Duration) {
	for _, m := range messages {
		times = append(times, stamp(m))
	}
	return times
}

var _ = Describe("A rule over time", Via(wire.Sensor, wire.Control), Needs(rig.NeedLLM, rig.NeedSimulation),
	FunctionFailure("A rule acts when it should hold, or holds when it should act."), func() {
		red, blue := step.Light(255, 0, 0), step.Light(0, 0, 255)

		It("changes branch only at the edges of its dead band, before and after a reboot, and never without a reading",
			ID("rule-hysteresis"), Restarts, Lasts(90*time.Second), Trials(func(t *step.Trial) {
				expectAt := func(celsius float64, want OmegaMatcher) {
					t.SetClimate(wire.Climate{Celsius: celsius, Humidity: 50})
					Expect(nextCheck(t)).To(want, "at %v C", celsius)
				}
				// A rule may repeat the branch that it is on.
				holds := func(shown step.Effect) OmegaMatcher {
					return step.Matcher("the light to stay at "+shown.GomegaString(), func(effects []step.Effect) bool {
						return !slices.ContainsFunc(effects, func(e step.Effect) bool { return !e.Is(shown) })
					})
				}

				t.SetClimate(wire.Climate{Celsius: -30, Humidity: 50})
				id := startRule(t, eagerRule().WithJSON("hysteresis_c", "2.5"))
				expectAt(-30, HaveEach(blue))
				expectAt(30.4, holds(blue))
				expectAt(30.5, HaveExactElements(red))
				expectAt(25.6, holds(red))

				By("unplugging the sensor")
				t.SetClimate(wire.Climate{Unplugged: true})
				Expect(nextCheck(t)).To(BeEmpty())
				t.Past().Message(wire.Timeline, step.Fields{"event": "automation_rule", "command_id": id, "phase": "observe", "status": "error"})
				expectAt(25.5, HaveExactElements(blue))
				t.Past().Message(wire.Timeline, step.Fields{"event": "automation_rule", "phase": "act", "status": "ok"})

				By("rebooting, after which the rule is on neither branch")
				t.SetClimate(wire.Climate{Celsius: 28.1, Humidity: 50})
				rebootWithControl(t)
				expectAt(28.1, HaveEach(red))
				expectAt(25.6, holds(red))
				expectAt(25.5, HaveExactElements(blue))

				By("putting a rule with the default band of one degree in its place")
				Expect(remove(t, id)).To(step.Return(`removed`))
				t.SetClimate(wire.Climate{Celsius: 28.5, Humidity: 50})
				startRule(t, eagerRule())
				expectAt(28.5, HaveEach(red))
				expectAt(27.1, holds(red))
				expectAt(27, HaveExactElements(blue))
			}))

		It("keeps each rule to its own cooldown and interval, and runs none that is disabled or removed",
			ID("rule-cooldown"), Pins(step.SparePin), Restarts, Lasts(90*time.Second), Trials(func(t *step.Trial) {
				const cooldown, interval = 18 * time.Second, 13 * time.Second
				const round = 2 * ruleTick // a tick, and the commands of two rules
				tagged := func(tag string) step.Args { return eagerRule().WithJSON("sensor_args", step.Args("").With("tag", tag)) }
				readings := func(w *step.Watch, tag string) []time.Duration {
					return timesOf(w.Messages(wire.RoleCommand(wire.Sensor), step.Fields{"args.tag": tag}))
				}
				control := t.Board(wire.Control).Identity().NodeID
				raise := step.Args(`{"action":"gpio_write"}`).With("target_node", control).With("args_json", `{"pin":4,"state":1}`)

				By("creating three rules, which a reboot then loads")
				t.SetClimate(wire.Climate{Celsius: 20, Humidity: 60})
				startRule(t, tagged("disabled").WithJSON("enabled", "false"))
				cooling := startRule(t, tagged("cooling").WithInt("cooldown_s", int(cooldown.Seconds())))
				startRule(t, tagged("slow").WithInt("interval_s", int(interval.Seconds())).With("metric", "humidity_percent").WithJSON("above", raise))
				listed := listAutomations(t)
				rebootWithControl(t)
				Expect(listAutomations(t)).To(Equal(listed))

				By("turning the climate round after each action")
				booted, lights := t.FromNow(), t.FromNow().Within(cooldown+round)
				var acted []time.Duration
				for i, want := range []step.Effect{blue, red, blue} {
					shown := lights.Event("the rule to set the light", func(e *event.Event) bool { return e.Effect != nil && e.Effect.Signal == wire.SignalLight })
					Expect(*shown.Effect).To(Equal(want.Effect))
					acted = append(acted, shown.At)
					t.SetClimate(wire.Climate{Celsius: []float64{35, 20}[i%2], Humidity: 60})
				}
				Expect(gaps(acted)).To(HaveEach(between(cooldown, cooldown+round)))

				By("removing that rule")
				Expect(remove(t, cooling)).To(step.Return(`removed`))
				removed := t.FromNow()
				t.Pause(2 * ruleTick)
				Expect(readings(removed, "cooling")).To(BeEmpty())
				Expect(readings(t.Past(), "disabled")).To(BeEmpty())
				Expect(gaps(readings(booted, "slow"))).To(HaveEach(between(interval, interval+round)))
				Expect(booted.Messages(wire.NodeCommand(control), step.Fields{"action": "gpio_write"})).NotTo(BeEmpty())
				others := slices.DeleteFunc(t.Effects(), func(e step.Effect) bool { return e.Signal == wire.SignalLight })
				Expect(others).To(HaveEach(step.Level(step.SparePin, 1)))
			}))
	})

var _ = Describe("A rule's terms", Needs(rig.NeedAgent, rig.NeedWholeFirmware), func() {
	It("fills in a rule's defaults, and stores nothing of one that it refuses", ID("rule-terms"),
		FunctionFailure("A rule is stored with other terms than it was given, or although it was refused."),
		Trials(func(t *step.Trial) {
			before := listAutomations(t)
			sound := step.Args(`{"name":"b","confirmed":true,"enabled":false,"above":{"action":"x"},"below":{"action":"y"}}`)
			for _, row := range []struct {
				args   step.Args
				reason string
			}{
				{sound.Without("name"), "name"}, {sound.Without("above"), "required"}, {sound.With("below", "y"), "required"},
				{sound.Without("above.action"), "action"}, {sound.Without("below.action"), "action"},
			} {
				refusal := tool(t, "automation_create_rule", row.args)
				removeAfter(t, refusal.Text)
				Expect(refusal).To(step.FailWith(invalidArg, row.reason), "for %s", row.args)
			}
			Expect(remove(t, "")).To(step.FailWith(invalidArg, "id"))
			Expect(listAutomations(t)).To(Equal(before))

			plain := createRule(t, disabledRule)
			exact := create(t, "automation_create_rule",
				sound.With("metric", "humidity_percent").WithJSON("threshold", "61.25").WithInt("interval_s", 86400).WithInt("cooldown_s", 300))
			Expect(remove(t, plain.ID[:len(plain.ID)-1])).To(step.FailWith(notFound, "not found"))
			Expect(listAutomations(t)).To(And(
				ContainSubstring(plain.ID+" [b] metric=temperature_c threshold=35.00 interval=10s cooldown=30s enabled=no"),
				ContainSubstring(exact.ID+" [b] metric=humidity_percent threshold=61.25 interval=86400s cooldown=300s enabled=no")))
		}))
})
