// Package step holds the steps and matchers that every scenario is made of.
//
// A step acts on the rig, waits for the event that ends it, and returns what
// happened for Gomega to judge. A step that cannot finish ends the trial itself,
// and says whether the firmware or the rig is to blame.
package step

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/onsi/ginkgo/v2"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/rig/llm"
	"meshbench/rig/record"
)

// Trial is one run of a scenario's body.
type Trial struct {
	Rig *rig.Rig
	// Rand derives from the run's seed, the round and the scenario.
	Rand *rand.Rand
	ID   string

	series *Series
	ctx    context.Context
	began  record.Cursor
	start  time.Duration
	record *Record

	cleanups []func()
	stimuli  int
	measured *Interval
	// effects is how far the trial's effects have been read.
	effects record.Cursor
	// jumperLevel is where the jumpered pin was last seen, if the trial watches it.
	jumperLevel *int
	// targets are the roles that were sent commands. Unsettled is set while one
	// of those commands might still take effect.
	targets   roles
	unsettled bool
	off       roles
	downtimes []downtime
	// fences are the ids of the commands that Fence has sent.
	fences   []string
	rigFault bool
	// doubt is why a failure would not be the firmware's for certain.
	doubt   string
	network *network
	// changedWiFi is set while an access point may be other than it was.
	changedWiFi bool
	// format is the agent's LLM format, if the trial has changed it.
	format llm.Format

	stopWatching func()
	mu           sync.Mutex
	tolerated    []func(*event.Event) bool
	// unplugged are boards whose console may go with their power.
	unplugged roles
	incidents []*event.Event
}

// roles is a set.
type roles map[wire.Role]bool

// Context ends when the run is interrupted, or the trial can no longer succeed.
func (t *Trial) Context() context.Context { return t.ctx }

// NewID returns an id of ten characters that this bench has not seen before.
// Boards keep chats across reboots, and cut decisions that carry longer ids.
func (t *Trial) NewID() string { return t.series.ids.Next() }

// Cleanup runs undo when the trial ends, however it ends, last one first.
func (t *Trial) Cleanup(undo func()) { t.cleanups = append(t.cleanups, undo) }

// RestartAfter has the boards restarted when the scenario ends, for a change
// that only a reboot undoes.
func (t *Trial) RestartAfter(why string) { t.Rig.RequestRestart(why) }

// Require skips the scenario unless the rig meets the needs. It is for needs
// that cannot be declared in advance.
func (t *Trial) Require(needs ...rig.Need) {
	if lack := t.Rig.Lacks(needs...); lack != "" {
		t.Skip(lack)
	}
}

// Skip ends the scenario for want of something, such as "an AHT20". A lack that
// begins "firmware " is the build's own, and a regression if its base had it.
func (t *Trial) Skip(lack string) { ginkgo.Skip("needs " + lack) }

// Failf ends the trial, and blames the firmware.
func (t *Trial) Failf(format string, args ...any) { t.series.Fail(fmt.Sprintf(format, args...)) }

// Faultf ends the trial, and blames the rig.
func (t *Trial) Faultf(format string, args ...any) {
	t.rigFault = true
	t.Failf(format, args...)
}

// Must ends the trial if the rig's own equipment has failed.
func (t *Trial) Must(err error) {
	if err != nil {
		t.Faultf("%v", err)
	}
}

// Tolerate keeps incidents that the scenario provokes from ending the trial.
func (t *Trial) Tolerate(provoked func(*event.Event) bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tolerated = append(t.tolerated, provoked)
}

// Stimulus records that the trial is about to ask something of the mesh.
func (t *Trial) Stimulus(description string) {
	t.stimuli++
	t.mark(event.Mark{Kind: event.Stimulus, ID: fmt.Sprintf("%s.%d", t.ID, t.stimuli), Parent: t.ID, Text: description})
}

// Provocation begins the stimulus that Provoke records.
const Provocation = "provoking a crash with "

// Provoke names what the trial is about to send, if that crashes some release. The referee's claim
// then names it too, so that a list of known issues can accept that crash and no other.
func (t *Trial) Provoke(what string) { t.Stimulus(Provocation + what) }

func (t *Trial) mark(mark event.Mark) time.Duration {
	return t.Rig.Recorder.Note(event.Event{Origin: event.Harness, Mark: &mark})
}

// Board returns the board in a role. A scenario declares the boards it needs.
func (t *Trial) Board(role wire.Role) *rig.Board {
	board := t.Rig.Board(role)
	if board == nil {
		t.Skip("a board in the role " + string(role))
	}
	return board
}

// checkWait ends the trial if a wait did not succeed. The board, which may be nil,
// is the one whose console was being read.
func (t *Trial) checkWait(err error, what string, board *rig.Board) {
	if err == nil {
		return
	}
	t.Rig.RequestRestart("a wait failed")
	if !errors.Is(err, rig.ErrSilence) {
		// A crash or a reset is the firmware's after all, which End sees.
		t.Faultf("Expected %s, but %v", what, err)
	}
	t.Rig.ConcludeSilence()
	if err := t.Rig.Stalled(t.start); err != nil {
		t.Faultf("%v, while waiting for %s", err, what)
	}
	if board != nil && t.Rig.Mute(t.ctx, board) {
		t.Faultf("the console of the %s is mute, though the board is alive on MQTT", board)
	}
	t.series.timedOut = true
	t.Failf("Expected %s, but %v", what, err)
}

// RequireIntact ends the trial unless every reply so far is sure to be whole. A
// step calls it before it stores a number that it has read in one.
func (t *Trial) RequireIntact() {
	if t.doubt != "" {
		t.Faultf("%s", t.doubt)
	}
}

// excuse returns why a trial that has failed may have done so through the bench, or "".
func (t *Trial) excuse() string {
	if err := t.Rig.Excuse(t.ctx, t.began, t.start); err != nil {
		return err.Error()
	}
	return t.doubt
}

// noteIncident keeps an incident, and ends the waits that can no longer succeed.
func (t *Trial) noteIncident(e *event.Event, abort context.CancelCauseFunc) {
	t.mu.Lock()
	defer t.mu.Unlock()
	unasked := e.Origin == event.Node || e.Incident.Kind == event.LinkLost && !t.unplugged[e.Board]
	if !unasked || slices.ContainsFunc(t.tolerated, func(provoked func(*event.Event) bool) bool { return provoked(e) }) {
		return
	}
	t.incidents = append(t.incidents, e)
	// After a crash, the backtrace is still to come.
	if e.Incident.Kind != event.Crash {
		abort(errors.New(describe(e)))
	}
}

// decisiveIncident returns the incident that decides the trial, if there was one, and
// whether it is the rig's fault.
func (t *Trial) decisiveIncident() (description string, rigFault bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.incidents) == 0 {
		return "", false
	}
	// A board that panics can take its USB port with it, so a crash comes first.
	e := t.incidents[max(0, slices.IndexFunc(t.incidents, func(e *event.Event) bool { return e.Incident.Kind == event.Crash }))]
	return describe(e), e.Incident.Kind == event.LinkLost || rig.SupplyFailed(e.Incident.Detail)
}

func describe(incident *event.Event) string {
	if incident.Board == "" {
		return incident.Incident.String()
	}
	return incident.Board.Short() + ": " + incident.Incident.String()
}
