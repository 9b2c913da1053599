package step

import (
	"context"
	"math/rand/v2"

	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/rig/fault"
)

// network is the mesh's way to its broker, while a trial tampers with it.
type network struct {
	t        *Trial
	injector *fault.Injector
	faults   []fault.Fault
	// dropped maps the boards that a fault took off the broker to their connections so far.
	dropped map[*rig.Board]int
}

// Inject arms a fault until Heal, or the end of the trial.
func (t *Trial) Inject(f fault.Fault) {
	board := t.Board(f.To)
	t.Intercept()
	if f.Kind == fault.PowerCut {
		t.Require(rig.NeedPower)
		t.expectOff(f.To)
	}
	t.noteFault(event.Fault, f.String())
	t.network.faults = append(t.network.faults, f)
	ctx := context.WithoutCancel(t.ctx)
	t.network.injector.Inject(f, fault.Target{
		NodeID: board.Identity().NodeID, Rand: rand.New(rand.NewPCG(t.Rand.Uint64(), 0)),
		Struck: func(topic string) {
			t.noteFault(event.Struck, string(f.Kind)+" of "+topic+" to "+f.To.Short())
			switch f.Kind {
			case fault.CutOff:
				t.network.drop(board)
			case fault.BrokerDown:
				t.network.drop(t.Rig.Boards()...)
			}
		},
		PowerOff: func() { _ = t.Rig.PowerOff(ctx, board) }, // a switch that fails also fails the reboot
	})
}

// Heal ends the faults, and powers on the boards that they switched off. It
// returns once all are back on the mesh.
func (t *Trial) Heal() Interval {
	healed := Interval{From: t.Rig.Recorder.Now()}
	if t.network != nil {
		faults := t.network.heal()
		t.Must(t.Rig.AwaitBroker(t.ctx))
		for _, f := range faults {
			if f.Kind == fault.PowerCut {
				t.Reboot(f.To)
			}
		}
		for board, connections := range t.network.dropped {
			t.checkWait(t.Rig.AwaitRejoin(t.ctx, board, connections), "the "+board.String()+" to rejoin the mesh", nil)
		}
	}
	healed.To = t.Rig.Recorder.Now()
	return healed
}

// Strikes counts the messages that faults have met. A scenario whose fault met
// none has shown nothing.
func (t *Trial) Strikes() int {
	return len(t.Past().Events(func(e *event.Event) bool { return e.Incident != nil && e.Incident.Kind == event.Struck }))
}

func (n *network) drop(boards ...*rig.Board) {
	n.t.mu.Lock()
	defer n.t.mu.Unlock()
	for _, board := range boards {
		n.dropped[board] = board.Vitals().Connections
	}
}

// rejoined is for a board that has booted, and so counts its connections anew.
func (n *network) rejoined(board *rig.Board) {
	n.t.mu.Lock()
	defer n.t.mu.Unlock()
	delete(n.dropped, board)
}

func (n *network) heal() (faults []fault.Fault) {
	faults, n.faults = n.faults, nil
	err := n.injector.Heal()
	for _, f := range faults {
		n.t.noteFault(event.Healed, f.String())
	}
	n.t.Must(err)
	return faults
}

// Intercept readies the mesh for faults, and has the boards restarted after the trial.
func (t *Trial) Intercept() {
	t.Require(rig.NeedFaults)
	if t.network != nil {
		return
	}
	t.Tolerate(func(e *event.Event) bool { return e.Incident.Link == event.BrokerLink })
	t.RestartAfter("faults were injected")
	t.network = &network{t: t, injector: fault.NewInjector(t.Rig.Broker), dropped: map[*rig.Board]int{}}
	t.Cleanup(func() { t.network.heal() })
}

func (t *Trial) noteFault(kind event.IncidentKind, detail string) {
	t.Rig.Recorder.Note(event.Event{Origin: event.Harness, Incident: &event.Incident{Kind: kind, Detail: detail}})
}
