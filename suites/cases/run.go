package cases

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/onsi/ginkgo/v2"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/rig/record"
	"meshbench/suites/engine"
	"meshbench/suites/spec"
	"meshbench/suites/step"
)

// SuiteName is the suite that cases belong to.
const SuiteName = "cases"

// Run is the cases of one run, and what has come of them.
type Run struct {
	Cases []*Case
	// ByPort makes a case's port mean that port, whichever role its board has.
	ByPort bool
	// Snapshots reads each board's heap and cache before and after the cases.
	Snapshots bool
	// Echo, if set, is shown the lines that each case was judged on.
	Echo io.Writer

	outcomes  map[*Case]*outcome
	resources resources
	// chatUsers counts the inject cases that name each chat id, and inCommands has
	// the words of the serial ones.
	chatUsers  map[string]int
	inCommands map[string]bool
	// chats maps the chat ids that cases name to those used in this round.
	chats map[string]string
	// undo holds the console lines that remove what this round's cases made.
	undo []undoing
}

// outcome is a case's first trial that failed, or else its latest.
type outcome struct {
	score   score
	took    time.Duration
	crashes int
	log     []byte
	passed  bool
}

type undoing struct {
	board   *rig.Board
	command string
}

// Suite declares a scenario for each case. They keep their order, since one case
// may read what an earlier one wrote.
func (r *Run) Suite() engine.Suite {
	r.outcomes, r.chatUsers, r.inCommands = map[*Case]*outcome{}, map[string]int{}, map[string]bool{}
	for _, c := range r.Cases {
		if c.Mode == Inject {
			r.chatUsers[c.chatID]++
		}
		for word := range strings.FieldsSeq(c.command) {
			r.inCommands[word] = true
		}
	}
	return engine.NewSuite(SuiteName, r.declare)
}

func (r *Run) declare() {
	ginkgo.Describe("a case file", ginkgo.Ordered, ginkgo.ContinueOnFailure, spec.Timed, func() {
		ginkgo.BeforeAll(spec.OnRig(r.begin))
		ginkgo.AfterAll(spec.OnRig(r.end))
		for _, c := range r.Cases {
			ginkgo.It(cmp.Or(c.Name, c.ID), spec.ID(c.ID), spec.Version(c.version()), spec.Trials(func(t *step.Trial) { r.play(c, t) }))
		}
	})
}

func (r *Run) begin(ctx context.Context, on *rig.Rig) {
	r.chats, r.undo = map[string]string{}, nil
	if r.Snapshots && r.resources.Before == nil {
		r.resources.Before = snapshot(ctx, on)
	}
}

func (r *Run) end(ctx context.Context, on *rig.Rig) {
	if r.Snapshots && ctx.Err() == nil {
		r.resources.After = snapshot(ctx, on)
	}
	// Also after an interruption: a rule that is left goes on driving pins.
	silent := map[*rig.Board]bool{}
	for _, u := range r.undo {
		if !silent[u.board] {
			patient, cancel := on.Patiently(context.WithoutCancel(ctx), 0)
			_, _ = u.board.Console.Run(patient, u.command) // the recording shows a failure
			silent[u.board] = patient.Err() != nil
			cancel()
		}
	}
}

func (r *Run) boardFor(c *Case, t *step.Trial) *rig.Board {
	role, boards := roleAt(c.Port), t.Rig.Boards()
	if role != "" && !r.ByPort {
		return t.Board(role)
	}
	i := slices.IndexFunc(boards, func(b *rig.Board) bool { return b.Name == c.Port })
	if i < 0 {
		i = slices.Index(wire.MeshRoles(), role)
	}
	if i < 0 || i >= len(boards) {
		t.Skip("a board on " + c.Port)
	}
	return boards[i]
}

// chatFor gives a case a chat with no history, which it shares with the other
// cases that name the same. The id stays as written where it means something
// outside: to Feishu, or to another case's command.
func (r *Run) chatFor(p *play) string {
	if p.channel == "feishu" || r.inCommands[p.chatID] {
		return p.chatID
	}
	if r.chatUsers[p.chatID] == 1 || r.chats[p.chatID] == "" {
		r.chats[p.chatID] = p.NewID()
		r.undo = append(r.undo, undoing{p.board, "session_clear " + r.chats[p.chatID]})
	}
	return r.chats[p.chatID]
}

// keep takes note of a trial, however it ended. The cursor is at its start.
func (r *Run) keep(p *play, cursor record.Cursor) {
	recorder := p.Rig.Recorder
	for _, made := range p.transcript.work.created {
		r.undo = append(r.undo, undoing{p.board, made.removal()})
	}
	if r.Echo != nil {
		for _, l := range p.transcript.upTo(recorder.Now()) {
			shown := event.Event{Line: &event.Line{Text: recorder.Mask(l.text)}}
			fmt.Fprintf(r.Echo, "%s: %s\n", portOf(l.board), &shown)
		}
	}
	if earlier := r.outcomes[p.Case]; earlier != nil && !earlier.passed {
		return
	}
	o := &outcome{score: p.score, passed: p.passed}
	if p.sent > 0 {
		o.took = recorder.Now() - p.sent
	}
	events, _ := cursor.Rest() // the recording has what has left the window
	for _, e := range events {
		if e.Incident != nil && e.Incident.Kind == event.Crash {
			o.crashes++
		}
		if e.Line != nil {
			o.log = append(recorder.MaskEvent(e).AppendText(append(append(o.log, portOf(e.Board)...), ": "...)), '\n')
		}
	}
	r.outcomes[p.Case] = o
}
