package step

import (
	"math"
	"slices"
	"time"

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

// LeaveCoordinatorAlone powers off the other boards, which makes long waits and many turns much cheaper.
func (t *Trial) LeaveCoordinatorAlone() {
	for _, board := range t.Rig.Boards() {
		if board != t.Board(wire.Coordinator) {
			t.PowerOff(board.Identity().Role)
		}
	}
}

// Reboot restarts one board alone, or powers it on again, and waits until it is
// ready. All boards are restarted together after the scenario.
func (t *Trial) Reboot(role wire.Role) {
	t.reboot(role, func(b *rig.Board) error { return t.Rig.Reboot(t.ctx, b) })
}

// Restart is Reboot by the firmware's own command, which is to blame if no boot follows.
func (t *Trial) Restart(role wire.Role) {
	t.reboot(role, func(b *rig.Board) error {
		if err := t.Rig.RebootBy(t.ctx, b, rig.ConsoleRestart()); err != nil {
			t.Failf("Expected the %s to restart, but %v", role.Short(), err)
		}
		return nil
	})
}

func (t *Trial) reboot(role wire.Role, boot func(*rig.Board) error) {
	t.Stimulus("reboot the " + role.Short())
	t.RestartAfter("one board was rebooted alone")
	t.expectOff(role)
	t.Must(boot(t.Board(role)))
	delete(t.off, role)
	if t.network != nil {
		t.network.rejoined(t.Board(role))
	}
	for i, down := range t.downtimes {
		if down.role == role {
			t.downtimes[i].until = min(down.until, t.Rig.Recorder.Now())
		}
	}
}

// downtime lasts from when a trial switches a board off or resets it until the board is ready.
type downtime struct {
	role        wire.Role
	from, until time.Duration
}

// causedByBoot reports whether an effect is a board letting go of a pin as it
// goes down, or swinging its servo as it comes up.
func (t *Trial) causedByBoot(effect Effect, at time.Duration) bool {
	return (effect.Signal == wire.SignalInput || effect.Pin == wire.ServoPin) && slices.ContainsFunc(t.downtimes, func(d downtime) bool {
		return d.role == effect.Board && d.from <= at && at <= d.until
	})
}

func (t *Trial) expectOff(role wire.Role) {
	t.off[role] = true
	t.downtimes = append(t.downtimes, downtime{role, t.Rig.Recorder.Now(), math.MaxInt64})
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unplugged[t.Board(role).Identity().Role] = true
}
