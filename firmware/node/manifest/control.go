package manifest

import (
	"context"
	"slices"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

const cooldownSlots = 8

// cooldown is when a device was last driven.
type cooldown struct {
	device  string
	sinceMS int64
}

func (d *Devices) control(_ context.Context, args tool.Args) tool.Result {
	m, opened := d.open(args.Text("device"), use{noun: "control manifest", role: wire.Control, permission: "control", needsSidecar: true})
	if opened.Status != idf.OK {
		return opened
	}
	o, checked := m.output()
	if checked.Status != idf.OK {
		return checked
	}
	durationMS, confirmed := args.IntOr("duration_ms", 0), args.True("confirmed")
	switch {
	case durationMS < 0:
		return tool.Errorf(idf.ErrInvalidArg, "duration_ms must be >= 0")
	case durationMS > o.maxDurationMS:
		return tool.Errorf(idf.ErrInvalidArg, "duration_ms=%d exceeds manifest max_duration_ms=%d", durationMS, o.maxDurationMS)
	case o.highImpact && durationMS == 0 && !confirmed:
		return tool.Errorf(idf.ErrInvalidState, "persistent high-impact control device=%s requires confirmed=true or bounded duration_ms", o.device)
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	setting, complaint := o.setting(args)
	switchesOn := complaint == "" && setting != d.safeSetting(o)
	if switchesOn || d.Release.CooldownCatchesAll {
		if waitMS := d.startCooldown(o); waitMS > 0 {
			return tool.Errorf(idf.ErrInvalidState, "cooldown active for device=%s, wait %dms", o.device, waitMS)
		}
	}
	if complaint != "" {
		return tool.Errorf(idf.ErrInvalidArg, "%s", complaint)
	}
	if durationMS == 0 && switchesOn && !confirmed && !d.Release.NoDurationIsForever {
		durationMS = o.maxDurationMS
	}
	d.drive(o, setting, durationMS)
	return o.driven(setting, durationMS)
}

func (d *Devices) safeSetting(o output) int {
	if o.pwm && d.Release.PWMRestoresToDutyZero {
		return 0
	}
	return o.safeSetting()
}

// startCooldown returns what is left of the last one, if it has not run out.
func (d *Devices) startCooldown(o output) (waitMS int64) {
	if o.cooldownMS == 0 {
		return 0
	}
	now := cooldown{device: o.device, sinceMS: d.System.UptimeMS()}
	slot := slices.IndexFunc(d.cooldowns, func(c cooldown) bool { return c.device == o.device })
	switch {
	case slot >= 0:
		if left := d.cooldowns[slot].sinceMS + int64(o.cooldownMS) - now.sinceMS; left > 0 {
			return left
		}
		d.cooldowns[slot] = now
	case len(d.cooldowns) < cooldownSlots:
		d.cooldowns = append(d.cooldowns, now)
	default:
		d.cooldowns[0] = now
	}
	return 0
}

// drive needs the lock, which keeps an old timer from firing after a new setting.
func (d *Devices) drive(o output, setting, durationMS int) {
	if cancel := d.cancelRestore[o.pin]; cancel != nil && !d.Release.KeepsOldRestore {
		cancel()
	}
	safe := d.safeSetting(o)
	d.Board.Hold(o.effect(setting), o.effect(safe))
	if durationMS == 0 {
		return
	}
	d.cancelRestore[o.pin] = d.Tasks.Go(func(timer context.Context) {
		idf.Delay(timer, millis(durationMS))
		d.mu.Lock()
		defer d.mu.Unlock()
		if timer.Err() == nil {
			d.Board.Drive(o.effect(safe))
			d.System.Log("tool_virtual_device").Infof("virtual_device_control restored %s", o.restored(safe))
		}
	})
}
