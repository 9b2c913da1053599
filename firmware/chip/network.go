package chip

import (
	"context"
	"encoding/binary"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// roundTrip is about how long the access point or a peer takes to answer.
	roundTrip = 3 * time.Millisecond
	// firstHost is the address of the first name in Hosts: 192.0.2.1, of a range that is kept for examples.
	firstHost = 0xC0000201
	// descriptors is the chip's FD_SETSIZE.
	descriptors = 64
	// forEver is a wait with no timeout. A wait of zero does not block.
	forEver time.Duration = -1
)

// netStack is a boot's radio and sockets. Only the clock's actions touch it: a
// goroutine that blocks on a connection posts what it finds as an action.
type netStack struct {
	*boot
	radio radio
	// hosts are the names that resolve, in the order of their addresses.
	hosts   []string
	sockets [descriptors]*socket
	// opened counts the sockets that there have been.
	opened uint64
	// waiters are tried after each change, until they report that they are done.
	waiters []func() bool
}

func (b *boot) serveNetwork() {
	n := &netStack{boot: b, hosts: slices.Sorted(maps.Keys(b.config.Network.Hosts))}
	b.network = n
	n.handle("socket.resolve", n.resolve)
	n.serveWiFi()
	n.serveSockets()
	n.serveHTTPClient()
	n.serveHTTPServer()
	n.serveWebSockets()
}

func (n *netStack) resolve(c call) answer {
	if i := slices.Index(n.hosts, c.text[0]); i >= 0 && n.radio.station == associated {
		return values(firstHost + int64(i))
	}
	if address, err := netip.ParseAddr(c.text[0]); err == nil && address.Is4() {
		return values(int64(binary.BigEndian.Uint32(address.AsSlice())))
	}
	return answer{status: int32(syscall.EHOSTUNREACH), takes: roundTrip}
}

// route returns what to dial for an address that the firmware has resolved.
func (n *netStack) route(address, port int64) (string, bool) {
	i := address - firstHost
	if i < 0 || i >= int64(len(n.hosts)) || n.radio.station != associated {
		return "", false
	}
	target := n.config.Network.Hosts[n.hosts[i]]
	if strings.HasSuffix(target, ":") {
		target += strconv.FormatInt(port, 10)
	}
	return target, true
}

// until tries something now, and after each change until it is done.
func (n *netStack) until(done func() bool) {
	if !done() {
		n.waiters = append(n.waiters, done)
	}
}

func (n *netStack) changed() {
	n.waiters = slices.DeleteFunc(n.waiters, func(done func() bool) bool { return done() })
}

// await answers a call as soon as try can, or with late once the wait is over.
func (n *netStack) await(c call, wait time.Duration, late answer, try func() (answer, bool)) answer {
	if a, ok := try(); ok {
		return a
	}
	if wait == 0 {
		return late
	}
	result, answered := make(chan answer, 1), false
	give := func(a answer) { result <- a; answered = true }
	n.waiters = append(n.waiters, func() bool {
		if !answered {
			if a, ok := try(); ok {
				give(a)
			}
		}
		return answered
	})
	if wait > 0 {
		n.at(c.at.Add(wait), func() {
			if !answered {
				give(late)
				n.changed()
			}
		})
	}
	return answer{later: func(ctx context.Context) answer {
		select {
		case a := <-result:
			return a
		case <-ctx.Done():
			return answer{}
		}
	}}
}

func (c call) duration(i int) time.Duration { return time.Duration(c.arg[i]) }

func flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}
