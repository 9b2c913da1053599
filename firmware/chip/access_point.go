package chip

// AccessPoint is the Wi-Fi network in a chip's range. The zero value goes by any
// name, and takes any password.
type AccessPoint struct {
	Off bool
	// SSID, if set, is its only name, and Password is then the only one that it takes.
	SSID, Password string
	// BlocksSNTP keeps the time servers from answering.
	BlocksSNTP bool
}

// leaveReason is a wifi_err_reason_t.
type leaveReason int64

const (
	leftByChoice  leaveReason = 8
	wrongPassword leaveReason = 15
	beaconsLost   leaveReason = 200
	noAccessPoint leaveReason = 201
)

// SetAccessPoint replaces the access point, for this boot and later ones. A
// station that could not join the new one loses its connection at once.
func (c *Chip) SetAccessPoint(point AccessPoint) {
	c.do(func() {
		c.accessPoint = point
		if c.boot == nil {
			return
		}
		n := c.boot.network
		if _, refused := point.refuses(&n.radio); refused && n.radio.station == associated {
			n.leave(beaconsLost)
		}
		n.changed()
	})
}

func (p AccessPoint) refuses(station *radio) (leaveReason, bool) {
	switch {
	case p.Off, p.SSID != "" && p.SSID != station.ssid:
		return noAccessPoint, true
	case p.SSID != "" && p.Password != station.password:
		return wrongPassword, true
	}
	return 0, false
}
