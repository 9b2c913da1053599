package referee

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

// conditions are what limits the conclusions that may be drawn from a trial.
type conditions struct {
	// gap says why events may be missing.
	gap string
	// injected is set if the harness made the network misbehave.
	injected bool
	// outsiders is set if messages may have come from other than the boards.
	outsiders bool
	// handsOn is set if Control's pins may have moved for more than a plain command.
	handsOn bool
}

// trial is the recording from the start of one trial to the start of the next.
type trial struct {
	Place
	// What was set going in the trial before may still be under way.
	own, before conditions
	// interrupted is set if a board stopped, perhaps between a deed and its log.
	interrupted bool
	// provocation is what the scenario has sent that may crash a board, as the end of a claim.
	provocation string
	outputs     map[output]*account
}

func (t *trial) gap() string           { return cmp.Or(t.own.gap, t.before.gap) }
func (t *trial) injected() bool        { return t.own.injected || t.before.injected }
func (t *trial) onlyBoardsSpoke() bool { return !t.own.outsiders && !t.before.outsiders }

// output is something that Control drives. Only a level is told apart by its
// pin, as a command for the light or the servo need not name one.
type output struct {
	signal wire.Signal
	pin    int
}

func outputOf(signal wire.Signal, pin int) output {
	if signal != wire.SignalLevel {
		pin = 0
	}
	return output{signal, pin}
}

// maxEffects bounds the effects that are kept as evidence.
const maxEffects = 8

// account sets what a probe saw of one output against the commands for it.
type account struct {
	effects, completed, refused int
	evidence                    []*event.Event
	firstRefused                []*event.Event
}

func (t *trial) account(o output) *account {
	if t.outputs == nil {
		t.outputs = map[output]*account{}
	}
	if t.outputs[o] == nil {
		t.outputs[o] = new(account)
	}
	return t.outputs[o]
}

func (t *trial) sawEffect(e *event.Event) {
	a := t.account(outputOf(e.Effect.Signal, e.Effect.Pin))
	if a.effects++; a.effects <= maxEffects {
		a.evidence = append(a.evidence, e)
	}
}

// book enters a command that has been seen in full into its trial's accounts.
func (t *trial) book(c *command) {
	successes := c.successes()
	var booked []output
	for _, request := range slices.Concat(c.Sent, c.Checks) {
		signal := signals[request.Action]
		o := outputOf(signal, int(gjson.Get(request.Text, "pin").Int()))
		if signal == "" || slices.Contains(booked, o) {
			continue
		}
		booked = append(booked, o)
		a := t.account(o)
		a.completed += successes
		switch unanswered := len(c.Runs) == 0 && len(c.Results) == 0; {
		case c.latest != t, unanswered && t.interrupted:
			t.own.handsOn, c.latest.own.handsOn = true, true
		case successes == 0:
			if a.refused++; a.refused == 1 {
				a.firstRefused = c.Events()
			}
		}
	}
}

// closeAccounts judges a trial whose commands have all been booked. Owed holds
// the effects of completed commands that the probe has yet to report.
func (t *trial) closeAccounts(f *Finding, owed map[output]int) {
	for _, o := range slices.SortedFunc(maps.Keys(t.outputs), compareOutputs) {
		a := t.outputs[o]
		balance := owed[o] + a.completed - a.effects
		if delete(owed, o); balance > 0 {
			owed[o] = balance
		}
		switch {
		case a.refused == 0 || t.injected() || t.own.handsOn || t.before.handsOn:
		case t.gap() != "":
			f.cannotTell(t.gap())
		case balance < 0:
			events := slices.Concat(a.firstRefused, a.evidence)
			slices.SortStableFunc(events, byTime)
			f.broke(fmt.Sprintf("the probe saw a %s for a command that was not completed", o.signal), t.Place, events)
		default:
			f.Held += a.refused
		}
	}
}

func compareOutputs(a, b output) int {
	return cmp.Or(cmp.Compare(a.signal, b.signal), cmp.Compare(a.pin, b.pin))
}
