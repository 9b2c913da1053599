package agent

import (
	"fmt"
	"regexp"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/rig/event"
	"meshbench/rig/llm"
	"meshbench/suites/step"
)

// leeway is how far a timed action may stray, for a clock that counts seconds or a trip over the mesh.
const leeway = 1500 * time.Millisecond

// between matches a span of time, give or take the leeway.
func between(least, most time.Duration) OmegaMatcher {
	return step.Matcher(fmt.Sprintf("a time from %v to %v", least, most), func(d time.Duration) bool {
		return least-leeway <= d && d <= most+leeway
	})
}

// gaps are the spans from each time to the next.
func gaps(times []time.Duration) (spans []time.Duration) {
	for i := 1; i < len(times); i++ {
		spans = append(spans, times[i]-times[i-1])
	}
	return spans
}

// stamp is the uptime at which a board made a message. It may have waited long to be published.
func stamp(m step.Message) time.Duration {
	if ts := m.Get("ts_ms"); ts.Exists() {
		return time.Duration(ts.Int()) * time.Millisecond
	}
	// A long event is cut short of its time, but its id ends in that too.
	return time.Duration(step.Number(`-(\d+)$`, m.Text("event_id"))) * time.Millisecond
}

// byModel has the model call a tool, for arguments that are too long for a console line.
func byModel(t *step.Trial, name string, args step.Args) string {
	results := t.Ask("See to my schedule.", llm.Use(name, args), llm.Say("Done.")).ToolResults()
	Expect(results).To(HaveLen(1))
	return results[0]
}

// turnStarts are the times at which turns have begun in a chat.
func turnStarts(t *step.Trial, channel, chatID string) (times []time.Duration) {
	for _, e := range t.Past().Events(func(e *event.Event) bool { return e.Line != nil && e.Line.Kind == event.Log }) {
		if to := t.Rig.Dialect.Patterns.TurnBegan.FindStringSubmatch(e.Line.Text); to != nil && to[1] == channel && to[2] == chatID {
			times = append(times, e.At)
		}
	}
	return times
}

// promptsSeen are the last words of the user in each request that the model has had.
func promptsSeen(t *step.Trial) (prompts []string) {
	for _, request := range t.Past().Requests("") {
		prompts = append(prompts, request.Prompt())
	}
	return prompts
}

// wallClock is the Coordinator's local time when the recording began.
type wallClock struct{ zero time.Time }

// readWallClock learns the time from a refusal that names it, and the zone from the clock's tool.
func readWallClock(t *step.Trial) wallClock {
	refusal := tool(t, "cron_add", once(time.Unix(1, 0)).With("name", "past").With("message", "Hello."))
	now := listedTime("now=", refusal.Text)
	shown, err := time.Parse(time.DateTime, regexp.MustCompile(`[\d-]{10} [\d:]{8}`).FindString(tool(t, "get_current_time", "").Text))
	Expect(err).NotTo(HaveOccurred())
	zone := time.FixedZone("", int(shown.Sub(now).Round(time.Minute).Seconds()))
	return wallClock{zero: now.In(zone).Add(-refusal.To)}
}

func (c wallClock) at(recorded time.Duration) time.Time { return c.zero.Add(recorded) }

func (c wallClock) now(t *step.Trial) time.Time { return c.at(t.Rig.Recorder.Now()) }
