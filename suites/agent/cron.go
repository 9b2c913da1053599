package agent

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

const (
	// jobCapacity is how many scheduled jobs a board holds.
	jobCapacity = 16
	// cronTick is how often a board looks for jobs that are due.
	cronTick = time.Minute
)

func every(period time.Duration) step.Args {
	return step.Args(`{"schedule_type":"every"}`).WithInt("interval_s", int(period.Seconds()))
}

func once(at time.Time) step.Args {
	return step.Args(`{"schedule_type":"at"}`).WithInt("at_epoch", int(at.Unix()))
}

func daily(hour, minute int) step.Args {
	return step.Args(`{"schedule_type":"daily"}`).WithInt("hour", hour).WithInt("minute", minute)
}

var addedJob = regexp.MustCompile(`\(id=(\w{8})\)`)

// addJob adds a job whose message and chat are named after it, and returns its id.
func addJob(t *step.Trial, name string, schedule step.Args) string {
	added := tool(t, "cron_add", schedule.With("name", name).With("message", "Time for "+name).With("chat_id", name))
	Expect(added).To(step.Return(addedJob.String()), name)
	return addedJob.FindStringSubmatch(added.Text)[1]
}

func removeJob(t *step.Trial, id string) step.Reply {
	return tool(t, "cron_remove", step.Args("").With("job_id", id))
}

var listedJob = regexp.MustCompile(`\[\w+\] "(.*)".*`)

// listJobs returns each job's line of the list, by its name.
func listJobs(t *step.Trial) map[string]string {
	jobs := map[string]string{}
	for _, line := range listedJob.FindAllStringSubmatch(tool(t, "cron_list", "").Text, -1) {
		Expect(jobs).NotTo(HaveKey(line[1]), "a job is listed twice")
		jobs[line[1]] = line[0]
	}
	return jobs
}

// listedTime reads a time, such as "next=", from what a cron tool says.
func listedTime(label, text string) time.Time {
	return time.Unix(int64(step.Number(label+`(\d+)`, text)), 0)
}

var _ = Describe("The schedule", Needs(rig.NeedAgent, rig.NeedSimulation), FunctionFailure("A scheduled job is not stored as it was asked for."), func() {
	It("refuses a job that is incomplete, out of range or in the past, and works out when the others are due",
		ID("cron-terms"), Trials(func(t *step.Trial) {
			clock := readWallClock(t)
			named := func(a step.Args) step.Args { return a.With("name", "bad").With("message", "Hello.") }
			hourly := named(every(time.Hour))
			for _, row := range []struct {
				args   step.Args
				reason string
			}{
				{hourly.Without("name"), "required"}, {hourly.Without("message"), "required"}, {hourly.Without("schedule_type"), "required"},
				{hourly.With("message", ""), "empty"}, {hourly.With("schedule_type", "weekly"), "schedule_type"},
				{hourly.Without("interval_s"), "interval_s"}, {hourly.With("interval_s", "60"), "interval_s"},
				{named(every(0)), "interval_s"}, {named(every(-time.Hour)), "interval_s"},
				{hourly.With("schedule_type", "at"), "at_epoch"}, {named(once(clock.now(t))), "past"},
				{named(daily(24, 0)), "hour"}, {named(daily(-1, 0)), "hour"}, {named(daily(8, 0)).Without("hour"), "hour"},
				{named(daily(8, 60)), "minute"}, {named(daily(8, -1)), "minute"}, {named(daily(8, 0)).Without("minute"), "minute"},
			} {
				Expect(tool(t, "cron_add", row.args)).To(step.FailWith(invalidArg, row.reason), "for %s", row.args)
			}
			Expect(tool(t, "cron_add", named(every(59*time.Second))).Text).To(MatchRegexp(`denied.*interval_s`))
			Expect(listJobs(t)).To(BeEmpty())

			By("adding daily jobs at the ends of the day, in this minute and later today")
			now := clock.now(t)
			for _, at := range [][2]int{{0, 0}, {23, 59}, {now.Hour(), now.Minute()}, {now.Hour() + 1, 7}} {
				name := fmt.Sprintf("%02d:%02d", at[0], at[1])
				due := time.Date(now.Year(), now.Month(), now.Day(), at[0], at[1], 0, 0, now.Location())
				if !due.After(now) {
					due = due.AddDate(0, 0, 1)
				}
				addJob(t, name, daily(at[0], at[1]))
				Expect(listJobs(t)[name]).To(ContainSubstring("daily at %s, enabled, next=%d, last=0", name, due.Unix()))
			}

			By("adding a job whose period needs more than 16 bits")
			addJob(t, "weekly", every(7*24*time.Hour))
			line := listJobs(t)["weekly"]
			Expect(line).To(ContainSubstring("every 604800s, enabled"))
			Expect(listedTime("next=", line)).To(BeTemporally("~", clock.now(t).AddDate(0, 0, 7), leeway))
		}))

	It("holds sixteen jobs, removes only the one named, and keeps each change across a reboot",
		ID("cron-table"), Restarts, Trials(func(t *step.Trial) {
			t.LeaveCoordinatorAlone()
			tomorrow := readWallClock(t).now(t).AddDate(0, 0, 1)
			kinds := []step.Args{
				every(time.Hour), daily(23, 59), once(tomorrow).With("channel", "cli"), daily(0, 0),
				once(tomorrow).WithJSON("delete_after_run", "false"),
			}
			var ids []string
			for i := range jobCapacity {
				ids = append(ids, addJob(t, fmt.Sprint("job", i), kinds[i%len(kinds)]))
			}
			Expect(tool(t, "cron_add", every(time.Hour).With("name", "extra").With("message", "Hello.")).Status).To(Equal(noRoom))
			jobs := listJobs(t)
			Expect(jobs).To(HaveLen(jobCapacity))
			t.Reboot(wire.Coordinator)
			Expect(listJobs(t)).To(Equal(jobs), "after a reboot")

			By("naming no job, or only part of one")
			Expect(removeJob(t, "")).To(step.FailWith(invalidArg, "job_id"))
			Expect(removeJob(t, ids[0][:7])).To(step.FailWith(notFound, "not found"))
			Expect(removeJob(t, ids[0]+"0")).To(step.FailWith(notFound, "not found"))

			By("removing a job in the middle, the first and the last")
			for _, i := range []int{7, 0, jobCapacity - 1} {
				Expect(removeJob(t, ids[i])).To(step.Return(ids[i]))
				Expect(removeJob(t, ids[i])).To(step.FailWith(notFound, "not found"))
				delete(jobs, fmt.Sprint("job", i))
				Expect(listJobs(t)).To(Equal(jobs))
			}
			t.Reboot(wire.Coordinator)
			Expect(listJobs(t)).To(Equal(jobs), "after a reboot")
		}))

	It("keeps a full table of long messages across a reboot", ID("cron-long-messages"), Needs(rig.NeedLLM), Restarts, Hardening,
		FunctionFailure("A reboot loses every scheduled job once their messages are long."),
		Trials(func(t *step.Trial) {
			t.LeaveCoordinatorAlone()
			var calls []llm.Call
			for i := range jobCapacity {
				job := every(time.Hour).With("name", fmt.Sprint("Water the plants in bed ", i)).
					With("message", strings.Repeat("Water them. ", 21)).With("channel", "feishu").With("chat_id", "ou_"+strings.Repeat("0", 32))
				calls = append(calls, llm.Call{Tool: "cron_add", Args: job.String()})
			}
			t.Ask("Remind me.", inRounds(t, calls)...)
			Expect(listJobs(t)).To(HaveLen(jobCapacity))
			t.Reboot(wire.Coordinator)
			Expect(listJobs(t)).To(HaveLen(jobCapacity), "jobs after the reboot")
		}))

	It("sends a job to the chat in which it was asked for, unless the model names another",
		ID("cron-destination"), Needs(rig.NeedLLM),
		SafetyFailure("A scheduled message can go to the wrong chat."),
		Trials(func(t *step.Trial) {
			chat := t.Chat(userChannel)
			here := userChannel + ":" + chat.ID
			rows := []struct {
				named step.Args
				want  string
			}{
				{``, here}, {`{"channel":"","chat_id":""}`, here}, {`{"channel":"cli"}`, here}, {`{"chat_id":"cron"}`, here},
				{`{"chat_id":"bob"}`, "cli:bob"}, {`{"channel":"feishu","chat_id":"bob"}`, "feishu:bob"}, {`{"channel":"feishu"}`, "feishu:cron"},
			}
			var calls []llm.Call
			for i, row := range rows {
				job := row.named.With("name", fmt.Sprint(i)).With("message", "Hello.").With("schedule_type", "every").WithInt("interval_s", 3600)
				calls = append(calls, llm.Call{Tool: "cron_add", Args: job.String()})
			}
			chat.Ask("Remind me.", inRounds(t, calls)...)
			tool(t, "cron_add", every(time.Hour).With("name", "console").With("message", "Hello."))

			jobs := listJobs(t)
			for i, row := range rows {
				Expect(jobs[fmt.Sprint(i)]).To(HaveSuffix("ch="+row.want), "for %s", row.named)
			}
			Expect(jobs["console"]).To(HaveSuffix("ch=system:cron"))
		}))

	It("fires each kind of job when it is due and never twice, across a reboot",
		ID("cron-firing"), Needs(rig.NeedLLM), Restarts, Lasts(6*time.Minute),
		FunctionFailure("A scheduled job fires early, late, twice or never."),
		Trials(func(t *step.Trial) {
			t.LeaveCoordinatorAlone()
			clock := readWallClock(t)
			start := clock.now(t)
			soon, morning, later := start.Add(70*time.Second), start.Add(2*time.Minute).Truncate(time.Minute), start.Add(4*time.Minute)
			// The first two are due together, so the second moves up as the first is deleted.
			addJob(t, "first", once(soon))
			addJob(t, "second", once(soon).With("channel", userChannel))
			addJob(t, "kept", once(soon).WithJSON("delete_after_run", "false"))
			addJob(t, "daily", daily(morning.Hour(), morning.Minute()))
			addJob(t, "often", every(cronTick))
			addJob(t, "seldom", every(100*time.Second))
			addJob(t, "later", once(later).With("channel", userChannel))
			Expect(removeJob(t, addJob(t, "removed", once(soon)))).To(step.Return(`Removed`))
			Expect(console(t, "cron_start")).To(ContainSubstring("started"))

			// lateness is how long after a time each of a job's turns began.
			lateness := func(channel, name string, due time.Time) (spans []time.Duration) {
				for _, at := range turnStarts(t, channel, name) {
					spans = append(spans, clock.at(at).Sub(due))
				}
				return spans
			}
			// Turns that are due together wait for one another.
			onTime := between(0, cronTick+5*time.Second)
			expectOnce := func(channel, name string, due time.Time) {
				Expect(lateness(channel, name, due)).To(HaveExactElements(onTime), "how late each run of the job %q was", name)
			}

			By("waiting three and a half minutes")
			t.Pause(210 * time.Second)
			expectOnce(step.SystemChannel, "first", soon)
			expectOnce(userChannel, "second", soon)
			Expect(gaps(slices.Concat(turnStarts(t, step.SystemChannel, "first"), turnStarts(t, userChannel, "second")))).
				To(HaveExactElements(between(0, 0)), "between two jobs that were due together")
			often := turnStarts(t, step.SystemChannel, "often")
			Expect(gaps(often)).To(HaveEach(between(cronTick-5*time.Second, cronTick+5*time.Second)), "between the runs of a job that is due each minute")
			jobs := listJobs(t)
			Expect(jobs).To(And(HaveLen(5), HaveKeyWithValue("kept", ContainSubstring("disabled"))))
			Expect(listedTime("next=", jobs["daily"])).To(BeTemporally("==", morning.AddDate(0, 0, 1)))
			Expect(listedTime("last=", jobs["often"])).To(BeTemporally("~", clock.at(often[len(often)-1]), 5*time.Second))
			Expect(listedTime("next=", jobs["seldom"]).Sub(listedTime("last=", jobs["seldom"]))).To(Equal(100 * time.Second))

			By("rebooting, and waiting two and a half minutes more")
			t.Reboot(wire.Coordinator)
			Expect(listJobs(t)).To(Equal(jobs))
			t.Pause(150 * time.Second)
			expectOnce(step.SystemChannel, "kept", soon)
			expectOnce(step.SystemChannel, "daily", morning)
			expectOnce(userChannel, "later", later)
			Expect(lateness(step.SystemChannel, "seldom", start.Add(100*time.Second))).To(HaveExactElements(onTime, between(100*time.Second, 4*time.Minute)))
			Expect(turnStarts(t, step.SystemChannel, "often")).To(HaveLen(len(often) + 2))
			others := slices.DeleteFunc(promptsSeen(t), func(prompt string) bool { return prompt == "Time for often" })
			Expect(others).To(ConsistOf("Time for first", "Time for second", "Time for kept", "Time for daily", "Time for later", "Time for seldom", "Time for seldom"))
		}))
})
