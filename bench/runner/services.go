package runner

import (
	"context"
	"strings"
	"time"

	"meshbench/bench/journal"
	"meshbench/bench/kernel"
	"meshbench/bench/services/notify"
	"meshbench/firmware/coverage"
	"meshbench/reports/report"
)

// Event is something that the run has done. Exactly one field is set.
type Event struct {
	// Estimate is how long a paced run is expected to take.
	Estimate time.Duration
	Result   *journal.Result
	Covered  *Covered
	// PassedOver is a scenario that the round did not need to run.
	PassedOver string
	// RoundEnded counts from 1.
	RoundEnded int
	Degraded   *report.Degraded
	Finished   *report.Report
}

// Covered tells, in a run with coverage, what one world ran of the firmware.
type Covered struct {
	Scenarios []string
	Lines     []coverage.Line
}

const eventBacklog = 4096

// Subscriber is an optional service that handles the run's events. Start
// returns the handler.
func (r *Run) Subscriber(name string, start func() (func(context.Context, Event), error)) kernel.Service {
	var subscription *kernel.Subscription[Event]
	return kernel.Service{
		Name: name,
		Start: func(context.Context) error {
			handle, err := start()
			if err == nil {
				subscription = r.Events.Subscribe(name, eventBacklog, handle)
			}
			return err
		},
		Stop: func(ctx context.Context) error { return subscription.Close(ctx) },
	}
}

func (r *Run) notifierService() kernel.Service {
	const name = "notifications"
	service := r.Subscriber(name, func() (func(context.Context, Event), error) {
		notifier, err := r.config.File.Notifier()
		return func(ctx context.Context, e Event) {
			if message, ok := r.notificationFor(e); ok {
				if err := notifier.Send(ctx, message); err != nil {
					// Not through the bus, which would bring it back here.
					r.journal.Add(journal.Entry{Degraded: &report.Degraded{Service: name, Cause: err.Error()}})
				}
			}
		}, err
	})
	service.Timeout = 15 * time.Second // a send may take ten
	return service
}

// notificationFor is the notification that an event calls for, if any.
func (r *Run) notificationFor(e Event) (message notify.Message, ok bool) {
	switch {
	case e.Degraded != nil:
		return notify.Message{Kind: notify.Degraded, Title: e.Degraded.Service + " is degraded", Text: e.Degraded.Cause}, true
	case e.Finished == nil || e.Finished.Interrupted:
		return message, false
	}
	verdict := e.Finished.Verdict()
	message = notify.Message{Text: strings.Join(verdict.Reasons, "\n"), Build: e.Finished.Build.Name(), Run: r.dir}
	message.Kind, message.Title = notify.Failed, "the run failed"
	if verdict.Outcome == report.NoVerdict {
		message.Kind, message.Title = notify.Degraded, "the run gave no verdict"
	}
	return message, verdict.Outcome != report.RunPassed
}
