// Package referee checks the rules that hold in every recording, whatever its
// scenarios were about.
//
// It reads each event once and keeps a bounded number of recent commands. The
// consoles, the broker and the probe do not deliver in one order, so a command
// is judged only when it leaves that window, from all that was seen of it.
// Findings depend on the events alone, so a replay gives the same ones.
package referee

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"meshbench/rig/event"
	"meshbench/rig/record"
	"meshbench/suites/engine"
)

// Referee gathers findings over the files of one run's recording.
type Referee struct {
	findings [ruleCount]Finding
	// offered is set for each rule that some file's bench could check.
	offered [ruleCount]bool
}

// New returns a referee that has seen nothing.
func New() *Referee {
	r := new(Referee)
	for rule := range ruleCount {
		r.findings[rule] = Finding{Name: rules[rule].name, Title: rules[rule].title, Severity: failures[rule].severity, Meaning: failures[rule].meaning}
	}
	return r
}

// Sink judges one file of a recording as it is made. Its findings count once it
// has been closed.
func (r *Referee) Sink() record.Sink { return newSession(r) }

// Replay judges the files of the recording that is saved in a run's folder.
// What it cannot read is a gap, and an error too unless the run was cut short.
func (r *Referee) Replay(ctx context.Context, run fs.FS) error { return r.replay(ctx, run, false) }

// Resume is Replay for a run that is about to go on.
func (r *Referee) Resume(ctx context.Context, run fs.FS) error { return r.replay(ctx, run, true) }

// redone marks the trial in which a run was killed, if the run was then resumed.
// That trial cannot be judged, but it leaves no gap, since its round ran again.
const redone = "the round was run again"

func (r *Referee) replay(ctx context.Context, run fs.FS, goesOn bool) (unreadable error) {
	files := record.Files(run)
	for session, events := range record.Sessions(run) {
		s := newSession(r)
		for e, err := range events {
			switch {
			case ctx.Err() != nil:
				return context.Cause(ctx)
			case errors.Is(err, record.ErrCutShort) && (goesOn || session.File != files[len(files)-1]):
				s.noteGap(redone)
			case errors.Is(err, record.ErrCutShort):
				s.noteGap(record.ErrCutShort.Error())
			case err != nil:
				s.noteGap(session.File + " cannot be read")
				unreadable = errors.Join(unreadable, err)
			default:
				s.see(e)
			}
		}
		s.finish()
	}
	return unreadable
}

// Findings returns one finding for each rule.
func (r *Referee) Findings() []Finding {
	findings := r.findings
	for rule := range ruleCount {
		switch {
		case !r.offered[noReset]: // which asks nothing else of a rig
			findings[rule].Lack = needRig.lack
		case !r.offered[rule]:
			findings[rule].Lack = rules[rule].needs.lack
		}
	}
	return findings[:]
}

// Merge adds the findings of another referee, as if this one had seen its files.
func (r *Referee) Merge(findings []Finding) {
	for rule, other := range findings {
		f := &r.findings[rule]
		r.offered[rule] = r.offered[rule] || other.Lack == ""
		f.Held, f.Broken = f.Held+other.Held, f.Broken+other.Broken
		f.cannotTell(other.Gap)
		for _, violation := range other.Violations {
			f.add(violation)
		}
	}
}

// Finding is what a recording says about one rule.
type Finding struct {
	// Name follows "referee/" in a report, and Title completes the sentence "It …".
	Name, Title string
	// Severity and Meaning say what it means if the rule is broken.
	Severity engine.Severity
	Meaning  string
	// Lack names what the rig needed for the rule to be checked, if it was not.
	Lack string
	// Held and Broken count the commands, messages or boots that were judged.
	Held, Broken int
	// Violations holds the first of each kind.
	Violations []Violation
	// Gap, if set, is why the referee cannot tell for a part of the run.
	Gap string
}

// Violation is one way in which a rule was broken.
type Violation struct {
	// Claim holds no ids or times, so it is the same in every run.
	Claim string
	// Count is how often it happened. The rest describes the first time.
	Count int
	Place
	Events []*event.Event
}

// Place is where in a run something happened.
type Place struct {
	Round int
	// Trial and Scenario are those last begun, and empty before the first.
	Trial, Scenario string
}

// maxClaims bounds the kinds of violation that are kept for a rule.
const maxClaims = 32

func (f *Finding) broke(claim string, place Place, events []*event.Event) {
	f.Broken++
	// A claim can quote the firmware, and must read the same from a report.
	claim = strings.Join(strings.Fields(strings.ToValidUTF8(claim, "?")), " ")
	f.add(Violation{Claim: claim, Count: 1, Place: place, Events: events})
}

func (f *Finding) add(violation Violation) {
	listed := func(v Violation) bool { return v.Claim == violation.Claim }
	if len(f.Violations) >= maxClaims && !slices.ContainsFunc(f.Violations, listed) {
		violation.Claim = "there are further kinds of violation" // which must not pass for known ones
	}
	if i := slices.IndexFunc(f.Violations, listed); i >= 0 {
		f.Violations[i].Count += violation.Count
		return
	}
	f.Violations = append(f.Violations, violation)
}

func (f *Finding) cannotTell(gap string) {
	if gap != redone {
		f.Gap = cmp.Or(f.Gap, gap)
	}
}
