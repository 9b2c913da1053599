package step

import (
	"meshbench/firmware/wire"
	"meshbench/rig"
)

// PowerOff cuts a board's power. All boards are restarted after the scenario.
func (t *Trial) PowerOff(role wire.Role) {
	t.Require(rig.NeedPower)
	t.Stimulus("power off the " + role.Short())
	t.expectOff(role)
	t.Must(t.Rig.PowerOff(t.ctx, t.Board(role)))
}

// Reboot restarts one board alone, or powers it on again, and waits until it is
// ready. All boards are restarted together after the scenario.
func (t *Trial) Reboot(role wire.Role) {
	t.Stimulus("reboot the " + role.Short())
	t.RestartAfter("one board was rebooted alone")
	t.expectOff(role)
	t.Must(t.Rig.Reboot(t.ctx, t.Board(role)))
	delete(t.off, role)
}

func (t *Trial) expectOff(role wire.Role) {
	t.off[role] = true
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unplugged[t.Board(role).Identity().Role] = true
}
