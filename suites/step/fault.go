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
	t      *Trial
	proxy  *fault.Proxy
	faults []fault.Fault
	// dropped maps the boards that a fault took off the broker to their connections so far.
	dropped map[*rig.Board]int
}

// Inject arms a fault until Heal, or the end of the trial. The first call
// restarts the boards, so it comes before the steps that set their state.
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
	t.network.proxy.Inject(f, fault.Target{
		NodeID: board.Identity().NodeID, Rand: rand.New(rand.NewPCG(t.Rand.Uint64(), 0)),
		Struck: func(topic string) {
			t.noteFault(event.Struck, string(f.Kind)+" of "+topic+" to "+f.To.Short())
			switch f.Kind {
			case fault.PowerCut:
				_ = t.Rig.PowerOff(ctx, board) // a switch that fails also fails the reboot
			case fault.CutOff:
				t.network.drop(board)
			case fault.BrokerDown:
				t.network.drop(t.Rig.Boards()...)
			}
		},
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
			t.waited(t.Rig.AwaitRejoin(t.ctx, board, connections), "the "+board.String()+" to rejoin the mesh", nil)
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

func (n *network) heal() (faults []fault.Fault) {
	faults, n.faults = n.faults, nil
	err := n.proxy.Heal()
	for _, f := range faults {
		n.t.noteFault(event.Healed, f.String())
	}
	n.t.Must(err)
	return faults
}

// Intercept readies the mesh for faults, which restarts the boards. It is for a
// scenario that sets their state before its first Inject.
func (t *Trial) Intercept() {
	t.Require(rig.NeedFaults)
	if t.network != nil {
		return
	}
	t.Tolerate(func(e *event.Event) bool { return e.Incident.Link == event.BrokerLink })
	t.swapBroker("put the fault proxy in", func() error {
		proxy, err := fault.Intercept(t.ctx, t.Rig.Broker)
		if err == nil {
			t.network = &network{t: t, proxy: proxy, dropped: map[*rig.Board]int{}}
			t.Cleanup(func() { t.swapBroker("take the fault proxy out", proxy.Close) })
			t.Cleanup(func() { t.network.heal() })
		}
		return err
	})
	for _, board := range t.Rig.Boards() {
		t.expectOff(board.Identity().Role)
	}
	t.Must(t.Rig.Restart(t.ctx))
	clear(t.off)
}

// swapBroker makes a change that drops every client, and waits for the harness to be back.
func (t *Trial) swapBroker(what string, swap func() error) {
	const detail = "broker swap"
	t.Stimulus(what)
	t.noteFault(event.Fault, detail)
	defer t.noteFault(event.Healed, detail)
	defer t.RestartAfter("the broker was swapped")

	cursor := t.Rig.Recorder.Cursor()
	t.Must(swap())
	ctx, cancel := t.Rig.Patiently(t.ctx, 0)
	defer cancel()
	_, err := cursor.Find(ctx, func(e *event.Event) bool {
		return e.Incident != nil && e.Incident.Kind == event.LinkUp && e.Incident.Link == event.BrokerLink
	})
	t.Must(err)
}

func (t *Trial) noteFault(kind event.IncidentKind, detail string) {
	t.Rig.Recorder.Note(event.Event{Origin: event.Harness, Incident: &event.Incident{Kind: kind, Detail: detail}})
}
