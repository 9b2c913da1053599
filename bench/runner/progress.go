package runner

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"meshbench/bench/kernel"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// progress shows a bar on a terminal, and elsewhere a line for each round.
type progress struct {
	out    io.Writer
	rounds int
	// side begins each line when two runs take turns.
	side string
	// bar is nil when out is not a terminal.
	bar   *progressbar.ProgressBar
	began time.Time
}

func (r *Run) progressService() kernel.Service {
	return r.Subscriber("progress", func() (func(context.Context, Event), error) {
		plan, from := r.config.Plan, r.journal.RoundsEnded()
		p := &progress{out: r.config.Progress, rounds: plan.Selection.Rounds, began: time.Now()}
		if r.config.Side != "" {
			p.side = r.config.Side + ": "
		}
		p.say("%s", r.opening(p.rounds-from))
		if file, ok := p.out.(*os.File); ok && p.side == "" && term.IsTerminal(int(file.Fd())) {
			p.bar = progressbar.NewOptions(max(1, plan.JobCount(from)),
				progressbar.OptionSetWriter(file), progressbar.OptionSetWidth(30), progressbar.OptionShowCount(),
				progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
			p.describe(from + 1)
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
	case e.Result != nil && (e.Result.Status == report.Failed || e.Result.Status == report.Error):
		p.say("%s: %s", e.Result.Status, e.Result.Scenario)
	case e.Degraded != nil:
		p.say("degraded: %s: %q", e.Degraded.Service, e.Degraded.Cause)
	case e.RoundEnded > 0 && p.bar == nil:
		p.say("round %d of %d done after %.1f s", e.RoundEnded, p.rounds, time.Since(p.began).Seconds())
	}
	// A terminal that cannot be drawn on costs the run nothing.
	switch {
	case p.bar == nil:
	case e.Result != nil || e.PassedOver != "":
		_ = p.bar.Add(1)
	case e.RoundEnded > 0:
		p.describe(min(e.RoundEnded+1, p.rounds))
	case e.Finished != nil:
		_ = p.bar.Finish()
	}
}

func (p *progress) describe(round int) { p.bar.Describe(fmt.Sprintf("round %d/%d", round, p.rounds)) }

func (p *progress) say(format string, args ...any) {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	fmt.Fprintln(p.out, p.side+fmt.Sprintf(format, args...))
}
