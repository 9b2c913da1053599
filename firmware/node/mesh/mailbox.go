package mesh

import (
	"context"
	"slices"
	"sync"
	"time"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
)

// reply is a decision or a result.
type reply struct {
	commandID string
	payload   tool.Args
	arrived   time.Time
}

// mailbox hands replies to those who wait for them, by command id. It also keeps
// the latest in a ring, where the lowest slot with an id answers for it.
type mailbox struct {
	// poll is how often a waiter looks, or zero if it is woken.
	poll time.Duration

	mu     sync.Mutex
	ring   []reply
	next   int
	claims []*claim
}

// claim is a place in the line for the next reply about one command.
type claim struct {
	box       *mailbox
	commandID string
	delivered chan reply
}

func newMailbox(slots int, poll time.Duration) *mailbox {
	return &mailbox{poll: poll, ring: make([]reply, slots)}
}

func (m *mailbox) put(commandID string, payload tool.Args) {
	m.mu.Lock()
	defer m.mu.Unlock()
	l := reply{commandID: commandID, payload: payload, arrived: time.Now()}
	if len(m.ring) > 0 {
		m.ring[m.next], m.next = l, (m.next+1)%len(m.ring)
	}
	if i := slices.IndexFunc(m.claims, func(c *claim) bool { return c.commandID == commandID }); i >= 0 {
		m.claims[i].delivered <- l
		m.claims = slices.Delete(m.claims, i, i+1)
	}
}

// discard empties the slots whose replies match.
func (m *mailbox) discard(matches func(reply) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, l := range m.ring {
		if l.commandID != "" && matches(l) {
			m.ring[i] = reply{}
		}
	}
}

// claim must be made before whatever causes the reply, and released afterwards.
func (m *mailbox) claim(commandID string) *claim {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := &claim{box: m, commandID: commandID, delivered: make(chan reply, 1)}
	if i := slices.IndexFunc(m.ring, func(l reply) bool { return l.commandID == commandID }); i >= 0 && commandID != "" {
		c.delivered <- m.ring[i]
	} else {
		m.claims = append(m.claims, c)
	}
	return c
}

func (c *claim) release() {
	c.box.mu.Lock()
	defer c.box.mu.Unlock()
	c.box.claims = slices.DeleteFunc(c.box.claims, func(other *claim) bool { return other == c })
}

func (c *claim) await(ctx context.Context, patience time.Duration) (reply, bool) {
	if len(c.delivered) > 0 {
		return <-c.delivered, true
	}
	began := time.Now()
	select {
	case l := <-c.delivered:
		if poll := c.box.poll; poll > 0 {
			idf.Delay(ctx, poll-time.Since(began)%poll)
		}
		return l, true
	case <-time.After(patience):
	case <-ctx.Done():
	}
	return reply{}, false
}
