package broker

import (
	"bufio"
	"net"
	"sync"
	"time"
)

// lastWrite is the time that a client is given to take its last packets.
const lastWrite = 100 * time.Millisecond

// outbox queues the packets for one client, so that a slow one holds up nobody else.
type outbox struct {
	conn    net.Conn
	changed chan struct{}

	mu    sync.Mutex
	queue []queued
	// bytes counts the queue, and the packets that are being written.
	bytes  int
	closed bool
}

type queued struct {
	packet []byte
	due    time.Time // zero unless it is held
	aside  bool
}

func newOutbox(conn net.Conn) *outbox { return &outbox{conn: conn, changed: make(chan struct{}, 1)} }

func (o *outbox) update(change func()) {
	o.mu.Lock()
	change()
	o.mu.Unlock()
	select {
	case o.changed <- struct{}{}:
	default:
	}
}

// put reports whether there was room for the packet.
func (o *outbox) put(packet []byte, hold Hold) (room bool) {
	q := queued{packet: packet, aside: hold.Aside}
	if hold.For > 0 {
		q.due = time.Now().Add(hold.For)
	}
	o.update(func() {
		size := len(packet) + overheadBytes
		if room = o.bytes+size <= maxBacklogBytes; room {
			o.queue, o.bytes = append(o.queue, q), o.bytes+size
		}
	})
	return room
}

func (o *outbox) release() {
	o.update(func() {
		for i := range o.queue {
			o.queue[i].due = time.Time{}
		}
	})
}

// close ends the connection once what is due has been written. Closing it at
// once would leave to the scheduler whether those packets are sent.
func (o *outbox) close() {
	_ = o.conn.SetWriteDeadline(time.Now().Add(lastWrite))
	o.update(func() { o.closed = true })
}

// run writes packets until the outbox is closed or the connection fails.
func (o *outbox) run() {
	defer o.conn.Close()
	for out := bufio.NewWriter(o.conn); ; {
		packets, next, closed := o.take()
		written := 0
		for _, packet := range packets {
			_, _ = out.Write(packet) // Flush reports the error
			written += len(packet) + overheadBytes
		}
		if out.Flush() != nil || closed {
			return
		}
		o.mu.Lock()
		o.bytes -= written
		o.mu.Unlock()

		var due <-chan time.Time
		if !next.IsZero() {
			due = time.After(time.Until(next))
		}
		select {
		case <-o.changed:
		case <-due:
		}
	}
}

// take removes the packets that may go now, and says when the next one may.
func (o *outbox) take() (packets [][]byte, next time.Time, closed bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	var held []queued
	now := time.Now()
	for i, q := range o.queue {
		if !q.due.After(now) {
			packets = append(packets, q.packet)
			continue
		}
		if next.IsZero() || q.due.Before(next) {
			next = q.due
		}
		if !q.aside {
			held = append(held, o.queue[i:]...)
			break
		}
		held = append(held, q)
	}
	o.queue = held
	return packets, next, o.closed
}
