package runner

import (
	"context"
	"errors"
	"fmt"

	"meshbench/bench/journal"
	"meshbench/bench/kernel"
	"meshbench/bench/setup"
	"meshbench/reports/report"
	"meshbench/rig"
	"meshbench/rig/record"
)

// up starts the rig, unless it is up.
func (r *Run) up(ctx context.Context) (err error) {
	if r.rig != nil {
		return nil
	}
	if persistent := r.config.Rig; persistent != nil {
		r.site, r.rig, err = persistent.attach(ctx, r.config.Lab, r.dir, r.referee.Sink())
	} else {
		r.site = &setup.Site{Dir: r.dir, Sinks: []record.Sink{r.referee.Sink()}}
		r.rig, err = r.site.Start(ctx, r.config.Lab, kernel.Options{OnDegraded: r.degrade})
	}
	if err != nil {
		return r.recordFailedStart(err)
	}
	r.fresh = true

	described := r.config.Lab.Describe()
	if err := sameBuild(r.Report().Build, described.Build); err != nil {
		return err
	}
	r.journal.Add(journal.Entry{Identity: &journal.Identity{Build: described.Build, Rig: described.Rig}})
	r.note(described.Notes...)
	if r.config.Plan.Shortened {
		r.note("At a board's pace the default run leaves out the scenarios labelled thorough, and does not time those labelled minor. Name suites or a label to have them.")
	}
	if r.config.Plan.Paced {
		r.estimate.Do(func() {
			r.Events.Publish(Event{Estimate: r.config.Plan.Estimate(r.site.Rig, r.journal.RoundsEnded())})
		})
	}
	return nil
}

// recordFailedStart makes a result of a start that failed through the firmware, and
// returns any other error.
func (r *Run) recordFailedStart(err error) error {
	if !errors.Is(err, setup.ErrFirmware) {
		return err
	}
	if err := r.probeStorage(); err != nil {
		return err
	}
	r.failBoot(err.Error())
	return nil
}

func (r *Run) failBoot(reason string) {
	r.gaveUp = setup.ErrFirmware.Error()
	r.journal.Add(journal.Entry{Finding: &report.Scenario{
		ID: report.BootScenario, Suite: report.BootSuite, Title: "boots until it is ready", Status: report.Failed, Trials: 1, Reason: r.mask(reason),
		Severity: report.Crash, Meaning: "The firmware does not start.",
	}})
}

// Down stops the rig, so that another run can have the boards. The next round
// starts it again.
func (r *Run) Down() {
	if r.rig != nil {
		r.recordCrashes()
		stop := r.rig.Stop
		if r.config.Rig != nil {
			stop = r.config.Rig.detach
		}
		r.fault(context.Background(), stop())
	}
	r.rig, r.site = nil, nil
}

// restart reboots the boards, unless nothing has happened since they last booted.
func (r *Run) restart(ctx context.Context) error {
	if r.fresh && r.site.Rig.RestartReason() == "" {
		return nil
	}
	r.recordCrashes()
	err := r.site.Rig.Restart(ctx)
	if err != nil && ctx.Err() == nil {
		r.note("A restart had to be repeated: " + err.Error())
		err = r.site.Rig.Restart(ctx)
	}
	if err != nil {
		return fmt.Errorf("the boards could not be restarted: %w", err)
	}
	r.fresh = true
	return nil
}

// recordCrashes keeps what a restart is about to clear. The referee holds a
// crash against the firmware, but a brownout or a power cut is the bench's fault.
func (r *Run) recordCrashes() {
	for _, board := range r.site.Rig.Boards() {
		switch crash := board.Vitals().Crash; {
		case rig.SupplyFailed(crash):
			r.journal.Add(journal.Entry{Fault: r.mask(fmt.Sprintf("the supply of the %s failed: %s", board, crash))})
		case crash != "":
			r.note(fmt.Sprintf("The %s crashed: %s", board, crash))
		}
	}
}
