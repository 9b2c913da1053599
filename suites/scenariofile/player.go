package scenariofile

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"time"

	"github.com/onsi/gomega"

	"meshbench/firmware/userfile"
	"meshbench/suites/step"
)

// player is one trial of a scenario file.
type player struct {
	*step.Trial
	opaque, lenient bool
	background      *background
	// at is where the file has the step in hand.
	at     userfile.Position
	values variables
	// chats has the conversation on each channel.
	chats map[string]*step.Chat
	// inHold is set during a hold, and holding until its last pass.
	inHold, holding bool

	// since is the moment before the last action, and quietSince before the last that is in no hold.
	since, quietSince step.Watch
	// probedAt is when the harness first sent a command of its own after quietSince, or never.
	probedAt time.Duration
	// unwanted has how far each step that forbids something has read.
	unwanted map[kind]*step.Watch
	// actions each last until the latest signal that was expected of them.
	actions []step.Interval
	// text is what the last action or expectation got.
	text string
}

func (d *draft) play(t *step.Trial) {
	// First, so that its cleanup comes once the faults are healed.
	tasks := watchBackground(t, d.tasksOn)
	if d.faulty {
		t.Intercept()
	}
	p := &player{
		Trial: t, opaque: d.opaque, lenient: d.lenient, chats: map[string]*step.Chat{}, background: tasks, values: variables{idVariable: t.NewID(), commandVariable: ""},
		since: *t.FromNow(), quietSince: *t.FromNow(), probedAt: never, unwanted: map[kind]*step.Watch{},
	}
	t.Own(p.values[idVariable])
	if d.lenient {
		p.allowAnything()
	}
	if d.leakCheck {
		p.checkForLeaks(d.steps)
	} else {
		p.run(d.steps)
	}
	if d.lenient {
		p.checkAlive(d.reconfigures)
	} else if d.faulty && t.Strikes() == 0 {
		t.Faultf("the fault met no message, so the scenario shows nothing; check its board and topic")
	}
}

func (p *player) run(steps []placed) {
	for _, s := range steps {
		if p.at = s.Position; s.afterDrain {
			p.Drain() // a flush takes seconds, which would change what the action meets
		}
		if a, can := s.kind.(attempter); can && p.lenient && !a.expects() {
			a.attempt(p)
		} else {
			s.play(p)
		}
	}
}

// act runs a step that asks something of the mesh.
func (p *player) act(action func() (step.Interval, string)) {
	if p.since = *p.FromNow(); !p.inHold {
		p.quietSince, p.probedAt = p.since, never
	}
	interval, text := action()
	p.actions, p.text = append(p.actions, interval), text
}

// watch reads on from the last action. Boards race each other, so each
// expectation has a watch of its own.
func (p *player) watch(extra time.Duration) *step.Watch { return new(p.since).Within(extra) }

// saw makes a signal part of the last action.
func (p *player) saw(at time.Duration, text string) {
	p.text = text
	if n := len(p.actions); n > 0 {
		p.actions[n-1].To = max(p.actions[n-1].To, at)
	}
}

// sent notes the id of a mesh command, if there is one.
func (p *player) sent(commandID string) {
	p.values[commandVariable] = cmp.Or(commandID, p.values[commandVariable])
}

func (p *player) fields(written step.Fields) step.Fields {
	fields := step.Fields{}
	for path, value := range written {
		fields[path] = p.values.inText(value)
	}
	return fields
}

func (p *player) compile(pattern Pattern) *regexp.Regexp {
	compiled, err := regexp.Compile(pattern.expression(p.values))
	p.Must(err)
	return compiled
}

// where leaves out the folder, so that a known issue matches on any host.
func (p *player) where() string { return fmt.Sprintf("%s:%d", filepath.Base(p.at.File), p.at.Line) }

// check fails the trial at the step in hand, unless ok.
func (p *player) check(ok bool, want string, got any) {
	gomega.Expect(got).To(step.Matcher(want, func(any) bool { return ok }), p.where())
}
