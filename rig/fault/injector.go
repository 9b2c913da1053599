package fault

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"meshbench/rig/broker"
)

const (
	// untilHealed is longer than any run.
	untilHealed = 365 * 24 * time.Hour
	// powerLag is about when the message would have arrived. It also keeps the
	// power cut apart from whatever else the broker does in that instant.
	powerLag = time.Millisecond
)

// Injector makes a broker's messages meet faults.
type Injector struct {
	broker    *broker.Broker
	powerCuts sync.WaitGroup

	mu    sync.Mutex
	armed []*armed
}

// Target is the node that a fault is for.
type Target struct {
	NodeID string
	// Rand draws which messages are struck. The injector takes it over.
	Rand *rand.Rand
	// Struck is told of each strike, before it takes effect. It must not wait.
	Struck func(topic string)
	// PowerOff carries out a PowerCut.
	PowerOff func()
}

type armed struct {
	Fault
	Target
	spent bool
}

func (f *armed) isFor(clientID string) bool { return strings.HasSuffix(clientID, f.NodeID) }

// NewInjector returns an injector with no fault armed. A broker takes one at a time.
func NewInjector(b *broker.Broker) *Injector { return &Injector{broker: b} }

// Inject arms a fault. Of several that cover a message, the first to draw it strikes.
func (in *Injector) Inject(f Fault, target Target) {
	in.mu.Lock()
	in.armed = append(in.armed, &armed{Fault: f, Target: target})
	first := len(in.armed) == 1
	in.mu.Unlock()
	if first {
		in.broker.SetFaults(in)
	}
}

// Heal ends every fault, and releases the messages that were held. It waits for
// a power cut that is under way.
func (in *Injector) Heal() error {
	in.broker.SetFaults(nil)
	in.powerCuts.Wait()
	in.mu.Lock()
	faults := in.armed
	in.armed = nil
	in.mu.Unlock()

	if slices.ContainsFunc(faults, func(f *armed) bool { return f.spent && f.Kind == BrokerDown }) {
		return in.broker.Start()
	}
	return nil
}

// Admit implements broker.Faults.
func (in *Injector) Admit(clientID string) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return !in.hasStruck(CutOff, clientID)
}

// Fate implements broker.Faults.
func (in *Injector) Fate(clientID, topic string) broker.Fate {
	in.mu.Lock()
	defer in.mu.Unlock()
	// A slow power switch must not give the node time to act.
	if in.hasStruck(PowerCut, clientID) {
		return broker.Fate{}
	}
	for _, f := range in.armed {
		if !f.spent && f.isFor(clientID) && f.covers(topic) && (f.Chance == 0 || f.Rand.Float64() < f.Chance) {
			f.spent = f.once()
			f.Struck(topic)
			return in.strike(f)
		}
	}
	return broker.Fate{Copies: 1}
}

func (in *Injector) hasStruck(kind Kind, clientID string) bool {
	return slices.ContainsFunc(in.armed, func(f *armed) bool { return f.spent && f.Kind == kind && f.isFor(clientID) })
}

func (in *Injector) strike(f *armed) (fate broker.Fate) {
	switch f.Kind {
	case Drop:
	case Duplicate:
		fate.Copies = 2
	case Delay, Reorder:
		fate.Copies, fate.Hold = 1, broker.Hold{For: cmp.Or(f.Delay, untilHealed), Aside: f.Kind == Reorder}
	case CutOff:
		fate.HangUp = true
	case BrokerDown:
		fate.Halt = true
	case PowerCut:
		in.powerCuts.Go(func() {
			time.Sleep(powerLag)
			f.PowerOff()
		})
	}
	return fate
}
