package step

import (
	"context"
	"maps"
	"slices"

	"meshbench/rig"
	"meshbench/rig/event"
)

// Begin starts a trial.
func (s *Series) Begin() *Trial {
	t := &Trial{Rig: s.rig, Rand: s.rand, ID: s.ids.Next(), series: s, record: new(Record), targets: roles{}, off: roles{}, unplugged: roles{}}
	ctx, abort := context.WithCancelCause(s.ctx)
	stop := s.rig.Recorder.OnIncident(func(e *event.Event) { t.noteIncident(e, abort) })
	t.ctx, t.stopWatching = ctx, func() { stop(); abort(nil) }
	t.open()
	return t
}

func (t *Trial) open() {
	t.began = t.Rig.Recorder.Cursor()
	t.effects = t.began
	t.start = t.mark(event.Mark{Kind: event.TrialBegan, ID: t.ID, Text: t.series.scenario})
}

// Lap runs the cleanups and forgets all that has happened, so that a trial can
// go on for hours in bounded memory. The recording shows each lap as a trial.
func (t *Trial) Lap() {
	t.Undo()
	t.mark(event.Mark{Kind: event.TrialEnded, ID: t.ID, Text: event.TrialPassed})
	t.Rig.Recorder.Drain()
	t.Must(t.Rig.Recorder.Err())
	clear(t.series.owners)
	t.ID, t.stimuli, t.fences = t.NewID(), 0, nil
	t.open()
}

// Finish runs the cleanups of a trial whose body has passed, and takes its
// measurements. It can still fail the trial.
func (t *Trial) Finish() {
	if t.measured != nil {
		if t.measured.Took() >= rig.LeastStall {
			t.Must(t.Rig.Stalled(t.start))
		}
		t.record.FloorMS = Milliseconds(t.flushMesh())
	}
	t.Undo()
	t.Rig.SettlePanics(t.ctx)
	if incident, _ := t.decisiveIncident(); incident != "" {
		t.Failf("%s", incident)
	}
}

// Undo runs the cleanups that are left. One that fails does not stop the rest.
func (t *Trial) Undo() {
	if len(t.cleanups) == 0 {
		return
	}
	undo := t.cleanups[len(t.cleanups)-1]
	t.cleanups = t.cleanups[:len(t.cleanups)-1]
	defer t.Undo()
	undo()
}

// Abandon prepares a trial that did not pass for Undo, which must still reach
// the boards after an interruption, but not hold up the exit for long.
func (t *Trial) Abandon() context.CancelFunc {
	ctx, cancel := t.Rig.Patiently(context.WithoutCancel(t.ctx), 0)
	t.ctx = ctx
	return cancel
}

// End closes the trial, and stores its events while nothing is being timed. Its
// steps still work afterwards, even after an interruption, for a spec's DeferCleanup.
func (t *Trial) End(status string) {
	t.stopWatching()
	t.ctx = context.WithoutCancel(t.ctx)
	t.mark(event.Mark{Kind: event.TrialEnded, ID: t.ID, Text: status})
	if t.measured != nil {
		maps.Copy(t.series.targets, t.targets)
	}
	t.series.count()
	t.Rig.Recorder.Drain()
}

// Settle lets the last messages of the series arrive, so that they are counted.
// The trial must be a fresh one.
func (t *Trial) Settle() {
	if t.Rig.Mesh == nil {
		return
	}
	// The first command flushes the target, and the second the Guardian's audits
	// of what the target sent. Nodes that poll are idle by the second, so they need only one.
	for _, role := range slices.Sorted(maps.Keys(t.series.targets)) {
		if t.Rig.Dialect.CommandGap == 0 {
			t.Fence(role)
		}
		t.Fence(role)
	}
	t.flushMesh()
}
