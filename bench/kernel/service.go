package kernel

import (
	"cmp"
	"context"
	"fmt"
	"time"
)

const (
	optionalTimeout = 5 * time.Second
	criticalTimeout = 2 * time.Minute
)

// Service is one long-lived part of a run.
type Service struct {
	Name string
	// Needs names the services that must be up whenever this one is.
	Needs []string
	// Critical makes the loss of this service fail the run instead of degrading it.
	Critical bool
	// Timeout bounds each call of Start, Check and Stop. Zero means 5 seconds,
	// or 2 minutes for a critical service.
	Timeout time.Duration

	// Start returns once the service is ready, and cleans up after itself if it
	// fails. Its context lasts until the service has stopped, so background
	// work may keep it.
	Start func(context.Context) error
	// Stop, if set, is called exactly once if Start succeeded.
	Stop func(context.Context) error
	// Check, if set, is called every second. After an error the service is lost.
	Check func(context.Context) error
}

func (s Service) timeout() time.Duration {
	if s.Critical {
		return cmp.Or(s.Timeout, criticalTimeout)
	}
	return cmp.Or(s.Timeout, optionalTimeout)
}

// withDeadline bounds one call of the service.
func (s Service) withDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, s.timeout(), fmt.Errorf("no answer within %s", s.timeout()))
}

// call runs an optional function of the service, and abandons it at the deadline.
func (s Service) call(ctx context.Context, f func(context.Context) error) error {
	if f == nil {
		return nil
	}
	ctx, cancel := s.withDeadline(ctx)
	defer cancel()
	select {
	case err := <-spawn(ctx, f):
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// spawn runs f in a goroutine of its own and turns a panic into an error.
func spawn(ctx context.Context, f func(context.Context) error) <-chan error {
	result := make(chan error, 1)
	go func() {
		defer func() {
			if value := recover(); value != nil {
				result <- fmt.Errorf("panic: %v", value)
			}
		}()
		result <- f(ctx)
	}()
	return result
}
