package chip

import (
	"bytes"
	"cmp"
	"syscall"
	"time"
)

// The numbers of esp_wifi.h and esp_now.h.
const (
	wifiFailed       = -1
	wifiNotStarted   = 0x3002
	wifiWrongMode    = 0x3005
	wifiWrongState   = 0x3006
	wifiBusy         = 0x3007
	wifiNoSSID       = 0x300A
	wifiNotConnected = 0x300F
	espnowInterface  = 0x306C

	frameSent          = -1
	scanDone           = 1
	stationStarted     = 2
	stationStopped     = 3
	stationJoined      = 4
	stationLeft        = 5
	accessPointStarted = 12
	accessPointStopped = 13
)

const (
	// scanTime is 120 ms on each of 11 channels.
	scanTime = 11 * 120 * time.Millisecond
	// timeServerDelay is a name's lookup and SNTP's exchange, over the internet.
	timeServerDelay = 50 * time.Millisecond
)

// wifiMode is a wifi_mode_t, which has a bit for each interface.
type wifiMode int64

const (
	stationMode wifiMode = 1 << iota
	accessPointMode
)

type stationState int

const (
	unassociated stationState = iota
	associating
	associated
)

// radio has one access point in range.
type radio struct {
	mode           wifiMode
	started        bool
	ssid, password string
	station        stationState
	// attempts tells a join that is under way from one that was given up.
	attempts int
	// found is the name that the last scan found, until the firmware takes it.
	found  string
	events []answer
}

// up returns the interfaces that work.
func (r *radio) up() wifiMode {
	if r.started {
		return r.mode
	}
	return 0
}

func (n *netStack) serveWiFi() {
	r := &n.radio
	r.mode = accessPointMode
	n.handle("wifi.mac", func(c call) answer {
		return answer{data: []byte{0x02, 0, 0, 0, byte(n.config.Actor), byte(c.arg[0])}}
	})
	n.handle("wifi.event", n.nextWiFiEvent)
	n.handle("wifi.mode", func(call) answer { return values(int64(r.mode)) })
	n.handle("wifi.set_mode", func(c call) answer { return n.switchRadio(wifiMode(c.arg[0]), r.started) })
	n.handle("wifi.start", func(call) answer { return n.switchRadio(r.mode, true) })
	n.handle("wifi.stop", func(call) answer { return n.switchRadio(r.mode, false) })
	n.handle("wifi.configure", r.configure)
	n.handle("wifi.set_channel", r.setChannel)
	n.handle("wifi.connect", n.join)
	n.handle("wifi.disconnect", func(call) answer { n.leave(leftByChoice); return answer{status: r.stationError()} })
	n.handle("wifi.joined", func(call) answer {
		if r.station != associated {
			return answer{status: wifiNotConnected}
		}
		return answer{data: []byte(r.ssid)}
	})
	n.handle("wifi.scan", n.scan)
	n.handle("wifi.found", r.takeFound)
	n.handle("wifi.send_frame", n.sendFrame)
	n.handle("wifi.time_of_reset", func(c call) answer {
		return n.await(c, forEver, answer{}, func() (answer, bool) {
			return answer{value: [4]int64{n.began.UnixNano()}, takes: timeServerDelay}, r.station == associated && !n.accessPoint.BlocksSNTP
		})
	})
}

func (n *netStack) raise(event answer) {
	n.radio.events = append(n.radio.events, event)
	n.changed()
}

func (n *netStack) nextWiFiEvent(c call) answer {
	return n.await(c, forEver, answer{}, func() (event answer, ok bool) {
		if ok = len(n.radio.events) > 0; ok {
			event, n.radio.events = n.radio.events[0], n.radio.events[1:]
		}
		return event, ok
	})
}

func (n *netStack) switchRadio(mode wifiMode, started bool) answer {
	r := &n.radio
	before := r.up()
	r.mode, r.started = mode, started
	if r.up()&stationMode == 0 {
		n.leave(leftByChoice)
	}
	report := func(side wifiMode, start, stop int64) {
		switch {
		case r.up()&^before&side != 0:
			n.raise(values(start))
		case before&^r.up()&side != 0:
			n.raise(values(stop))
		}
	}
	report(stationMode, stationStarted, stationStopped)
	report(accessPointMode, accessPointStarted, accessPointStopped)
	return answer{}
}

func (r *radio) configure(c call) answer {
	switch side := wifiMode(1) << c.arg[0]; {
	case r.mode&side == 0:
		return answer{status: wifiWrongMode}
	case side == stationMode && r.station == associating:
		return answer{status: wifiWrongState}
	case side == stationMode:
		r.ssid, r.password = string(c.data), c.text[0]
	}
	return answer{}
}

func (r *radio) setChannel(call) answer {
	switch {
	case !r.started:
		return answer{status: wifiNotStarted}
	case r.station != unassociated:
		return answer{status: wifiFailed}
	}
	return answer{}
}

func (r *radio) stationError() int32 {
	switch {
	case !r.started:
		return wifiNotStarted
	case r.mode&stationMode == 0:
		return wifiWrongMode
	}
	return 0
}

func (n *netStack) join(c call) answer {
	r := &n.radio
	switch {
	case r.stationError() != 0:
		return answer{status: r.stationError()}
	case r.ssid == "":
		return answer{status: wifiNoSSID}
	case r.station != unassociated:
		return answer{status: wifiBusy}
	}
	r.station = associating
	r.attempts++
	attempt := r.attempts
	n.at(c.at.Add(n.timing.WiFiJoin), func() {
		if r.station != associating || r.attempts != attempt {
			return
		}
		if reason, refused := n.accessPoint.refuses(r); refused {
			n.leave(reason)
			return
		}
		r.station = associated
		n.raise(values(stationJoined))
	})
	return answer{}
}

// leave also aborts every connection, as lwIP does when it loses its address.
func (n *netStack) leave(reason leaveReason) {
	if n.radio.station == unassociated {
		return
	}
	n.radio.station = unassociated
	for _, s := range n.sockets {
		if s != nil && s.dialed {
			s.abort(syscall.ECONNABORTED)
		}
	}
	n.raise(answer{value: [4]int64{stationLeft, int64(reason)}, data: []byte(n.radio.ssid)})
}

func (n *netStack) scan(c call) answer {
	r := &n.radio
	switch {
	case r.stationError() != 0:
		return answer{status: r.stationError()}
	case r.station == associating:
		return answer{status: wifiWrongState}
	}
	r.found = ""
	done := false
	n.at(c.at.Add(scanTime), func() {
		if done = true; !n.accessPoint.Off {
			r.found = cmp.Or(n.accessPoint.SSID, r.ssid, "bench")
		}
		n.raise(values(scanDone))
	})
	if blocks := c.arg[0] != 0; !blocks {
		return answer{}
	}
	return n.await(c, forEver, answer{}, func() (answer, bool) { return answer{}, done })
}

func (r *radio) takeFound(c call) answer {
	if !r.started {
		return answer{status: wifiNotStarted}
	}
	found := r.found
	if forget := c.arg[0] != 0; forget {
		r.found = ""
	}
	return answer{data: []byte(found)}
}

// sendFrame is ESP-NOW's. Only a broadcast succeeds, as nobody has to acknowledge it.
func (n *netStack) sendFrame(c call) answer {
	if n.radio.up()&(1<<c.arg[0]) == 0 {
		return answer{status: espnowInterface}
	}
	broadcast := bytes.Count(c.data, []byte{0xFF}) == len(c.data)
	sent := answer{value: [4]int64{frameSent, flag(broadcast)}, data: bytes.Clone(c.data)}
	n.at(c.at.Add(roundTrip), func() { n.raise(sent) })
	return answer{}
}
