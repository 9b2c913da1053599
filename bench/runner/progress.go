package runner

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"meshbench/bench/journal"
	"meshbench/bench/kernel"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

const (
	// namedFailures is how many scenarios are named as they fail. The report has them all.
	namedFailures = 3
	// fewRounds each get a line.
	fewRounds = 10
	// The time between two lines that tell of more rounds doubles from the first of these to the second.
	firstInterval, longestInterval = time.Minute, 10 * time.Minute
)

// progress shows a bar on a terminal, and elsewhere a line now and then.
type progress struct {
	out io.Writer
	// Of so many rounds, so many have ended.
	rounds, ended int
	// side begins each line when two runs take turns.
	side string
	// bar is nil when out is not a terminal.
	bar *progressbar.ProgressBar
	// told is when a line last told of a round.
	began, told time.Time
	// failed has the scenarios that have failed, or met a rig error.
	failed map[string]bool
}

func (r *Run) progressService() kernel.Service {
	return r.Subscriber("progress", func() (func(context.Context, Event), error) {
		plan, from := r.config.Plan, r.journal.RoundsEnded()
		p := &progress{out: r.config.Progress, rounds: plan.Selection.Rounds, ended: from, began: time.Now(), told: time.Now(), failed: map[string]bool{}}
		if r.config.Side != "" {
			p.side = r.config.Side + ": "
		}
		p.say("%s", r.opening(p.rounds-from))
		if file, ok := p.out.(*os.File); ok && p.side == "" && term.IsTerminal(int(file.Fd())) {
			p.bar = progressbar.NewOptions(max(1, plan.JobCount(from)),
				progressbar.OptionSetWriter(file), progressbar.OptionSetWidth(30), progressbar.OptionShowCount(),
				progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
			p.describe()
		}
		return p.show, nil
	})
}

func (r *Run) opening(roundsLeft int) string {
	if roundsLeft == 0 {
		return "No round is left to run in " + r.dir
	}
	plan := r.config.Plan
	text := fmt.Sprintf("Running %s in %s, with seed %d", words.Count(len(plan.Scenarios), "scenario"), words.Count(roundsLeft, "round"), plan.Seed)
	if r.isProvisional() {
		return text
	}
	return text + ", into " + r.dir
}

func (p *progress) show(_ context.Context, e Event) {
	switch {
	case e.Estimate >= time.Minute:
		p.say("This will take about %s.", e.Estimate.Round(10*time.Second))
	case e.RoundEnded > p.rounds: // a rerun
	case e.Result != nil && (e.Result.Status == report.Failed || e.Result.Status == report.Error):
		p.noteFailure(e.Result)
	case e.Degraded != nil:
		p.say("degraded: %s: %q", e.Degraded.Service, e.Degraded.Cause)
	case e.RoundEnded > 0 && p.bar == nil && (e.RoundEnded == p.rounds || p.isDue()):
		p.told = time.Now()
		p.say("round %d of %d done after %.1f s%s", e.RoundEnded, p.rounds, time.Since(p.began).Seconds(), p.failures())
	}
	// A terminal that cannot be drawn on costs the run nothing.
	switch {
	case p.bar == nil:
	case e.Result != nil || e.PassedOver != "":
		p.describe()
		_ = p.bar.Add(1)
	case e.RoundEnded > 0:
		p.ended = e.RoundEnded
		p.describe()
	case e.Finished != nil:
		_ = p.bar.Finish()
	}
}

// isDue reports whether it is time to tell of a round. Two runs that take turns share the lines.
func (p *progress) isDue() bool {
	interval := min(max(firstInterval, p.told.Sub(p.began)), longestInterval)
	if p.side != "" {
		return time.Since(p.told) >= 2*interval
	}
	return p.rounds <= fewRounds || time.Since(p.told) >= interval
}

// noteFailure names none when two runs take turns, as only what differs between them matters.
func (p *progress) noteFailure(result *journal.Result) {
	if !p.failed[result.Scenario] && len(p.failed) < namedFailures && p.side == "" {
		p.say("%s: %s", result.Status, words.Line(result.Scenario))
	}
	p.failed[result.Scenario] = true
}

func (p *progress) failures() string {
	if len(p.failed) == 0 {
		return ""
	}
	return fmt.Sprintf(", %d not passing", len(p.failed))
}

func (p *progress) describe() {
	p.bar.Describe(fmt.Sprintf("round %d/%d%s", min(p.ended+1, p.rounds), p.rounds, p.failures()))
}

func (p *progress) say(format string, args ...any) {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	fmt.Fprintln(p.out, p.side+fmt.Sprintf(format, args...))
}
