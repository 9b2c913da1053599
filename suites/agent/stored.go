package agent

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// bootWith reboots the Coordinator with these files of jobs and of rules in its flash.
func bootWith(t *step.Trial, jobs, rules string) {
	t.Flash("/spiffs/cron.json", jobs)
	t.Flash("/spiffs/automation.json", rules)
	t.Reboot(wire.Coordinator)
}

var _ = Describe("The files of jobs and rules", Needs(rig.NeedAgent, rig.NeedSimulation), Restarts,
	FunctionFailure("Jobs or rules in flash are misread, or a damaged file stops the scheduler."), func() {
		It("loads the sound entries of a file, with their defaults, up to what the tables hold, and none of a damaged file", ID("stored-entries"), Trials(func(t *step.Trial) {
			t.LeaveCoordinatorAlone()
			clock := readWallClock(t)
			tomorrow := clock.now(t).AddDate(0, 0, 1).Truncate(time.Minute)
			job := func(name string, terms step.Args) string {
				return terms.With("id", name).With("name", name).With("message", "Hello.").String()
			}
			hourly := step.Args(`{"kind":"every","interval_s":3600}`)
			jobs := []string{
				`{"id":"mute","name":"mute","kind":"every","interval_s":60}`, job("weekly", `{"kind":"weekly"}`),
				job("hour24", `{"kind":"daily","hour":24,"minute":0}`), job("minute60", `{"kind":"daily","hour":0,"minute":60}`),
				job("nohour", `{"kind":"daily","minute":0}`),
				job("hourly", hourly), job("blank", hourly.With("channel", "").With("chat_id", "")), job("off", hourly.WithJSON("enabled", "false")),
				job("once", step.Args(`{"kind":"at"}`).WithInt("at_epoch", int(tomorrow.Unix()))),
				job("daily", step.Args(`{"kind":"daily"}`).WithInt("hour", tomorrow.Hour()).WithInt("minute", tomorrow.Minute())),
			}
			rules := []string{`7`, `{"id":"rule-plain","name":"plain"}`}
			for i := range jobCapacity {
				jobs = append(jobs, job(fmt.Sprint("job", i), hourly))
				rules = append(rules, disabledRule.With("id", fmt.Sprint("rule-", i)).String())
			}
			bootWith(t, `{"jobs":[`+strings.Join(jobs, ",")+`]}`, `{"rules":[`+strings.Join(rules, ",")+`]}`)

			listed := listJobs(t)
			Expect(listed).To(And(HaveLen(jobCapacity), HaveKey("job10")), "the first sixteen that are sound")
			Expect(listed["hourly"]).To(MatchRegexp(`every 3600s, enabled, .*last=0, ch=system:cron$`))
			Expect(listedTime("next=", listed["hourly"])).To(BeTemporally("~", clock.now(t).Add(time.Hour), 10*time.Second))
			Expect(listed["blank"]).To(HaveSuffix("ch=system:cron"))
			Expect(listed["off"]).To(ContainSubstring("disabled, next=0"))
			Expect(listed["once"]).To(HaveSuffix("at %d, enabled, last=0, ch=system:cron", tomorrow.Unix()))
			Expect(listedTime("next=", listed["daily"])).To(BeTemporally("==", tomorrow))

			automations := listAutomations(t)
			Expect(automations).To(MatchRegexp(`rule-plain \[plain\] metric=temperature_c .* interval=10s cooldown=30s enabled=yes`))
			Expect(strings.Count(automations, "- rule-")).To(Equal(capacity))
			Expect(automations).To(ContainSubstring("rule-6 "), "the first eight that are sound")

			By("booting with files that are empty, cut short or of another shape")
			for _, damaged := range []string{``, `{"jobs":[{"id":"`, `{"jobs":7,"rules":7}`} {
				bootWith(t, damaged, damaged)
				Expect(listJobs(t)).To(BeEmpty(), "from %q", damaged)
				Expect(automationID.FindAllString(listAutomations(t), -1)).To(BeEmpty(), "from %q", damaged)
				addJob(t, "new", every(time.Hour))
				rule := createRule(t, disabledRule)
				Expect(automationID.FindAllString(listAutomations(t), -1)).To(HaveExactElements(rule.ID))
			}
		}))
	})
