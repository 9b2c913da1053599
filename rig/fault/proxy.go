package fault

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"strings"
	"sync"

	"meshbench/rig/broker"
)

// Proxy stands at the broker's address, and passes on what no fault meets.
type Proxy struct {
	broker   *broker.Broker
	upstream string
	listener net.Listener
	stop     context.CancelFunc
	links    sync.WaitGroup

	mu    sync.Mutex
	armed []*armed
	// striking lets Heal wait for a strike that is under way.
	striking sync.RWMutex
}

// Target is the node that a fault is for.
type Target struct {
	NodeID string
	// Rand draws which messages are struck. The proxy takes it over.
	Rand *rand.Rand
	// Struck is told of each strike. For a PowerCut, it cuts the power.
	Struck func(topic string)
}

type armed struct {
	Fault
	Target
	spent  bool
	healed chan struct{}
}

// Intercept puts a proxy in the broker's place. Every client has to reconnect.
func Intercept(ctx context.Context, b *broker.Broker) (*Proxy, error) {
	upstream, err := b.StepAside()
	var listener net.Listener
	if err == nil {
		listener, err = new(net.ListenConfig).Listen(ctx, "tcp", b.Address())
	}
	if err != nil {
		return nil, errors.Join(err, b.StepBack())
	}
	p := &Proxy{broker: b, upstream: upstream, listener: listener}
	ctx, p.stop = context.WithCancel(context.WithoutCancel(ctx))
	p.links.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.links.Go(func() { p.serve(ctx, client) })
		}
	})
	return p, nil
}

// Close gives the broker its address back. Every client has to reconnect.
func (p *Proxy) Close() error {
	p.stop()
	err := p.listener.Close()
	p.links.Wait()
	return errors.Join(err, p.broker.StepBack())
}

// Inject arms a fault. Of several that cover a message, the first to draw it strikes.
func (p *Proxy) Inject(f Fault, target Target) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.armed = append(p.armed, &armed{Fault: f, Target: target, healed: make(chan struct{})})
}

// Heal ends every fault, and releases the messages that were held.
func (p *Proxy) Heal() error {
	p.mu.Lock()
	faults := p.armed
	p.armed = nil
	p.mu.Unlock()

	p.striking.Lock()
	defer p.striking.Unlock()
	stopped := false
	for _, f := range faults {
		close(f.healed)
		stopped = stopped || f.spent && f.Kind == BrokerDown
	}
	if stopped {
		return p.broker.Start()
	}
	return nil
}

// strike returns the fault that meets a message, if one does, once it has struck.
func (p *Proxy) strike(clientID, topic string) *armed {
	p.striking.RLock()
	defer p.striking.RUnlock()
	f := p.draw(clientID, topic)
	if f != nil {
		if f.Struck(topic); f.Kind == BrokerDown {
			p.broker.Stop()
		}
	}
	return f
}

func (p *Proxy) draw(clientID, topic string) *armed {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range p.armed {
		if !f.spent && strings.HasSuffix(clientID, f.NodeID) && f.covers(topic) && (f.Chance == 0 || f.Rand.Float64() < f.Chance) {
			f.spent = f.once()
			return f
		}
	}
	return nil
}

func (p *Proxy) isCutOff(clientID string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range p.armed {
		if f.spent && f.Kind == CutOff && strings.HasSuffix(clientID, f.NodeID) {
			return true
		}
	}
	return false
}
