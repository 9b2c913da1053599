package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"meshbench/rig/console"
	"meshbench/rig/record"
)

// bootLoop is the number of boots after one reset that counts as a loop.
const bootLoop = 3

var (
	errNoBoot   = errors.New("it did not boot")
	errInLoader = errors.New("it sits in the ROM loader, waiting for download; release BOOT and press RESET")
	errBootLoop = errors.New("it is in a boot loop")
)

// CrashError describes firmware that began to boot, and crashed before it was ready.
type CrashError struct {
	// ELFHash is the build's, as its boot lines gave it.
	ELFHash string
	Err     error
}

func (e CrashError) Error() string { return e.Err.Error() }
func (e CrashError) Unwrap() error { return e.Err }

// boot resets a board, and waits until it is ready.
func (r *Rig) boot(ctx context.Context, b *Board, reset Reset) (err error) {
	cursor := r.Recorder.Cursor()
	before := b.ExpectReset()
	defer func() { err = b.withCrash(err, before) }()
	if b.Probe != nil {
		b.Probe.Close()
	}
	noBoot := func(err error) error { return fmt.Errorf("%w after %s: %w", errNoBoot, reset.Name, err) }

	if err = reset.Do(ctx, b); err == nil {
		err = r.awaitBoot(ctx, b, &cursor, before)
	}
	switch {
	case err != nil && b.Console.Shared() != nil:
		return b.Console.Shared()
	case err != nil && b.Console.Port() == nil:
		return noBoot(fmt.Errorf("its port has gone, and did not return: %w", err))
	case err != nil && b.Vitals().rejoined:
		return noBoot(fmt.Errorf("its link dropped and came back, but nothing that it has printed since shows a new boot: %w", err))
	case err != nil:
		return noBoot(err)
	}

	ctx, cancel := withPatience(ctx, r.Dialect.BootPatience)
	defer cancel()
	for {
		// A board can get as far as ready, and still be in a loop.
		switch err := r.awaitReady(ctx, b, &cursor, before); {
		case errors.Is(err, errInLoader):
			return noBoot(err)
		case !errors.Is(err, console.ErrReset) && !errors.Is(err, console.ErrGarbled):
			return err
		}
	}
}

// awaitBoot waits for the board's own evidence of a boot. If its port was away
// for all the boot lines, that is the uptime in its next heartbeat.
func (r *Rig) awaitBoot(ctx context.Context, b *Board, cursor *record.Cursor, before int) error {
	within := func(patience time.Duration) error {
		ctx, cancel := withPatience(ctx, patience)
		defer cancel()
		return b.await(ctx, cursor, func(v Vitals) bool { return v.Boots > before })
	}
	err := within(r.Dialect.Patience)
	if errors.Is(err, ErrSilence) && b.Vitals().rejoined {
		return within(r.Dialect.Heartbeat)
	}
	return err
}

// awaitReady waits for a booting board to settle, and learns who it is.
func (r *Rig) awaitReady(ctx context.Context, b *Board, cursor *record.Cursor, before int) error {
	err := b.await(ctx, cursor, func(v Vitals) bool { return v.bootObstacle(before) != nil || v.settled() })
	switch v := b.Vitals(); {
	case v.bootObstacle(before) != nil:
		return v.bootObstacle(before)
	case err != nil && !v.Ready:
		return fmt.Errorf("it booted but did not become ready: %w%s", err, v.lastWarning())
	case err != nil:
		return fmt.Errorf("it is ready but did not subscribe to MQTT: %w%s", err, v.lastWarning())
	case v.NoWiFi && v.wasReady:
		// Going on without it would skip its scenarios, and pass on fewer.
		return errors.New("it did not get back on its Wi-Fi")
	}

	ctx, cancel := r.Patiently(ctx, 0)
	defer cancel()
	return b.whileAlive(ctx, *cursor, func(ctx context.Context) error {
		if err := b.identify(ctx); err != nil {
			return cmp.Or(b.Vitals().bootObstacle(before), b.explainNoAnswer(err))
		}
		if b.Probe != nil {
			return b.Probe.Flush(ctx)
		}
		return nil
	})
}

// withCrash adds any crash since the given boot count to a board's failure,
// and makes it a CrashError if the firmware, and not the bench, is at fault.
func (b *Board) withCrash(err error, boots int) error {
	if err == nil {
		return nil
	}
	b.record((*monitor).concludeSilence)
	v := b.Vitals()
	if v.Boots == boots {
		return err
	}
	if v.Crash != "" {
		err = fmt.Errorf("%w: %s", err, v.Crash)
	}
	if _, died := errors.AsType[deathError](err); SupplyFailed(v.Crash) || v.Crash == "" && !died {
		return err
	}
	return CrashError{ELFHash: v.ELFHash, Err: err}
}

// bootObstacle names what has kept a board from starting since the given boot count.
func (v Vitals) bootObstacle(boots int) error {
	switch {
	case v.InLoader:
		return errInLoader
	case v.Boots >= boots+bootLoop:
		return errBootLoop
	}
	return nil
}

func (v Vitals) lastWarning() string {
	if v.Warning == "" {
		return ""
	}
	return fmt.Sprintf("; its last warning was %q", v.Warning)
}
