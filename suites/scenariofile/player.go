package scenariofile

import (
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
	opaque     bool
	background *background
	// at is where the file has the step in hand.
	at userfile.Position
	// id and command are the values of the variables.
	id, command string
	chat        *step.Chat

	// since is the moment before the last action.
	since step.Watch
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
	p := &player{Trial: t, opaque: d.opaque, background: tasks, id: t.NewID(), since: *t.FromNow()}
	t.Own(p.id)
	for _, s := range d.steps {
		p.at = s.Position
		s.play(p)
	}
	if d.faulty && t.Strikes() == 0 {
		t.Faultf("the fault met no message, so the scenario shows nothing; check its board and topic")
	}
}

// act runs a step that asks something of the mesh.
func (p *player) act(action func() (step.Interval, string)) {
	p.since = *p.FromNow()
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

func (p *player) expand(text string) string { return expand(text, p.id, p.command) }

func (p *player) args(json JSON) step.Args { return step.Args(p.expand(string(json))) }

func (p *player) compile(pattern Pattern) *regexp.Regexp { return pattern.compile(p.id, p.command) }

// where leaves out the folder, so that a known issue matches on any host.
func (p *player) where() string { return fmt.Sprintf("%s:%d", filepath.Base(p.at.File), p.at.Line) }

// check fails the trial at the step in hand, unless ok.
func (p *player) check(ok bool, want string, got any) {
	gomega.Expect(got).To(step.Matcher(want, func(any) bool { return ok }), p.where())
}
