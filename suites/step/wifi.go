package step

import (
	"meshbench/firmware/chip"
	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/rig/internet"
)

// SetAccessPoint changes the Wi-Fi network in some boards' range, until the trial
// ends. From then on, a board that loses its network does not end the trial.
func (t *Trial) SetAccessPoint(point chip.AccessPoint, roles ...wire.Role) {
	const fault = "a change of the access point"
	t.Require(rig.NeedSimulation)
	if !t.changedWiFi {
		t.changedWiFi = true
		t.Tolerate(func(e *event.Event) bool { return e.Incident.Link == event.WiFiLink })
		t.noteFault(event.Fault, fault)
		t.Cleanup(func() {
			for _, board := range t.Rig.Boards() {
				board.SetAccessPoint(chip.AccessPoint{})
			}
			t.changedWiFi = false
			t.noteFault(event.Healed, fault)
		})
	}
	for _, role := range roles {
		t.Board(role).SetAccessPoint(point)
	}
}

// Internet opens the stand-ins for the public services, until the trial ends.
func (t *Trial) Internet() *internet.Internet {
	t.Require(rig.NeedSimulation)
	web, err := internet.Open(t.ctx, t.Rig.Network)
	t.Must(err)
	t.Cleanup(web.Close)
	return web
}
