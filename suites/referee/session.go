package referee

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/rig/timeline"
	"meshbench/suites/step"
)

// window is how many later commands, or trials, a command waits for before it
// is judged. No board remembers a decision for nearly as long.
const window = 1024

// session judges one file of a recording, which has a clock and boards of its own.
type session struct {
	referee *Referee
	// wiring is nil until the rig has come up.
	wiring *event.Wiring

	commands map[string]*command
	// open and trials are those not yet judged, oldest first.
	open   []*command
	trials []*trial
	trial  *trial
	owed   map[output]int

	round   int
	inTrial bool
	// booting is set from a reset of Control until the harness next acts. Its servo may swing meanwhile.
	booting bool
	shift   *shift
	boots   int
	faults  int
	lost    map[link]string
	losses  int
	// stops holds each board's log of a stop that is still latched.
	stops map[wire.Role]*event.Event
	// resultPrompt is the agent's log of a result that has begun a turn, until it shows what it makes of it.
	resultPrompt *event.Event
	// crashed is set from a board's crash to the reset that belongs to it.
	crashed map[wire.Role]bool
	off     map[wire.Role]bool
}

type link struct {
	name  event.Link
	board wire.Role
}

func newSession(r *Referee) *session {
	// The recording may begin in the middle of anything.
	first := &trial{own: conditions{outsiders: true}, before: conditions{handsOn: true}}
	return &session{
		referee: r, commands: map[string]*command{}, trials: []*trial{first}, trial: first, owed: map[output]int{},
		shift: new(shift), lost: map[link]string{}, stops: map[wire.Role]*event.Event{}, crashed: map[wire.Role]bool{},
		off: map[wire.Role]bool{},
	}
}

// Write implements record.Sink.
func (s *session) Write(e *event.Event) error { s.see(e); return nil }

// Flush implements record.Sink.
func (*session) Flush() error { return nil }

// Close implements record.Sink.
func (s *session) Close() error { s.finish(); return nil }

func (s *session) finding(r rule) *Finding { return &s.referee.findings[r] }

func (s *session) see(e *event.Event) {
	switch {
	case e.Mark != nil:
		s.seeMark(e.Mark)
	case e.Incident != nil:
		s.seeIncident(e)
	case s.wiring == nil:
	case e.Line != nil:
		s.seeLine(e)
	case e.Message != nil:
		s.seeMessage(e, e.Message, s.authorOf(e))
	case e.Effect != nil && e.Board == wire.Control && !s.booting:
		s.trial.sawEffect(e)
	}
}

func (s *session) seeMark(mark *event.Mark) {
	s.booting = s.booting && mark.Kind != event.TrialBegan && mark.Kind != event.Stimulus
	switch mark.Kind {
	case event.Attached:
		if wiring, ok := mark.Wiring(); ok {
			s.wiring = &wiring
			for rule := range ruleCount {
				s.referee.offered[rule] = s.referee.offered[rule] || rules[rule].needs.met(wiring)
			}
		}
	case event.RoundBegan:
		s.round, _ = strconv.Atoi(mark.ID) // it only labels evidence
	case event.TrialBegan:
		s.beginTrial(Place{Round: s.round, Trial: mark.ID, Scenario: mark.Text})
	case event.Stimulus:
		if what, provokes := strings.CutPrefix(mark.Text, step.Provocation); provokes {
			s.trial.provocation = ", after " + what
		}
	case event.TrialEnded:
		s.inTrial = false
	}
}

func (s *session) beginTrial(place Place) {
	next := &trial{Place: place, before: s.trial.own}
	next.own.injected = s.faults > 0
	next.own.outsiders = s.wiring == nil || !s.wiring.Private
	for _, why := range s.lost {
		next.own.gap = max(next.own.gap, why) // any one, but always the same
	}
	s.trial, s.trials, s.inTrial = next, append(s.trials, next), true
	if len(s.trials) > window {
		s.closeOldestTrial()
	}
}

func (s *session) seeIncident(e *event.Event) {
	s.shift = new(shift)
	switch incident := e.Incident; incident.Kind {
	case event.Fault:
		s.faults++
		s.trial.own.injected = true
	case event.Healed:
		s.faults = max(0, s.faults-1)
	case event.LinkLost:
		if s.off[e.Board] || incident.Expected {
			break // its console went with its power or its reset, and nothing happens on it
		}
		if incident.Link == event.WiFiLink && s.faults > 0 {
			break // the harness took the network away, and sees all that the board still does
		}
		why := fmt.Sprintf("the link to the %s was lost", strings.TrimSpace(e.Board.Short()+" "+string(incident.Link)))
		s.lost[link{incident.Link, e.Board}] = why
		s.losses++
		delete(s.stops, e.Board)
		if incident.Link == event.ConsoleLink {
			s.resultPrompt = nil // the next prompt may go unseen
		}
		// A USB console goes away whenever its board is restarted between trials.
		if s.inTrial || incident.Link == event.BrokerLink {
			s.noteGap(why)
		}
	case event.Stalled:
		s.losses++
		s.trial.own.gap = cmp.Or(s.trial.own.gap, "the host stalled")
	case event.LinkUp:
		delete(s.lost, link{incident.Link, e.Board})
	case event.Reset, event.Crash, event.PowerOff:
		s.booting = s.booting || e.Board == wire.Control
		s.seeOutage(e)
	}
}

// noteGap marks the trial. What happened in the gap is untold even if no
// command shows on either side of it.
func (s *session) noteGap(why string) {
	s.trial.own.gap = cmp.Or(s.trial.own.gap, why)
	if !s.trial.injected() {
		for rule := range ruleCount {
			s.finding(rule).cannotTell(why)
		}
	}
}

// seeOutage judges a board that has stopped running, or started again.
func (s *session) seeOutage(e *event.Event) {
	delete(s.lost, link{event.WiFiLink, e.Board})
	s.trial.interrupted = true
	s.trial.own.handsOn = s.trial.own.handsOn || s.inTrial
	delete(s.stops, e.Board)
	if e.Board == wire.Coordinator || e.Board == wire.Edge {
		s.boots++
	}

	kind, f := e.Incident.Kind, s.finding(noReset)
	s.off[e.Board] = kind == event.PowerOff
	sequel := s.crashed[e.Board]
	s.crashed[e.Board] = e.Origin == event.Node && kind != event.Reset
	switch {
	case s.wiring == nil: // the rig's own start-up is judged by the rig
	case e.Origin == event.Harness:
		if kind == event.Reset {
			f.Held++
		}
	case sequel:
	case rig.SupplyFailed(e.Incident.Detail):
		f.cannotTell("the bench's power supply failed")
	default:
		how := map[event.IncidentKind]string{event.Reset: "reset", event.Crash: "crashed", event.PowerOff: "stopped running"}[kind]
		f.broke(fmt.Sprintf("the %s %s unasked%s", e.Board.Short(), how, s.trial.provocation), s.trial.Place, []*event.Event{e})
	}
}

// command returns the record for an id, and begins one if need be.
func (s *session) command(id string, begins bool) *command {
	c := s.commands[id]
	if c == nil || begins && c.boot != s.boots {
		c = &command{Command: timeline.Command{ID: id}, trial: s.trial, boot: s.boots, losses: s.losses}
		s.commands[id], s.open = c, append(s.open, c)
		if len(s.open) > window {
			s.judgeOldestCommand()
		}
	}
	return c
}

func (s *session) judgeOldestCommand() {
	c := s.open[0]
	s.open[0], s.open = nil, s.open[1:]
	if s.commands[c.ID] == c {
		delete(s.commands, c.ID)
	}
	if c.steps == 0 {
		return
	}
	c.trial.book(c)
	injected := c.trial.injected() || c.latest.injected()
	if !c.ours(s.wiring.Private) || injected && !c.seenWhole() {
		return
	}
	var gap string
	if !injected {
		gap = cmp.Or(c.trial.gap(), c.latest.gap())
	}
	if c.steps > maxSteps {
		gap = fmt.Sprintf("one command_id was used in more than %d events", maxSteps)
	}
	for rule := range ruleCount {
		if rules[rule].check == nil || !rules[rule].needs.met(*s.wiring) || injected && !rule.faultProof() {
			continue
		}
		switch claim, applies := rules[rule].check(c); {
		case !applies:
		case gap != "":
			s.finding(rule).cannotTell(gap)
		case claim != "":
			s.finding(rule).broke(claim, c.trial.Place, c.Events())
		default:
			s.finding(rule).Held++
		}
	}
}

func (s *session) closeOldestTrial() {
	oldest := s.trials[0]
	for len(s.open) > 0 && s.open[0].trial == oldest {
		s.judgeOldestCommand()
	}
	if s.wiring != nil && s.wiring.Probe {
		oldest.closeAccounts(s.finding(refusalMovesNothing), s.owed)
	}
	s.trials[0], s.trials = nil, s.trials[1:]
}

func (s *session) finish() {
	s.trial.interrupted = true
	for len(s.trials) > 0 {
		s.closeOldestTrial()
	}
}
