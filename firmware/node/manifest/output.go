package manifest

import (
	"fmt"
	"slices"

	"meshbench/firmware/board"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

const fullDuty = 100

// output is a control manifest. Its setting is a level, or a duty if it is PWM.
type output struct {
	manifest
	protocol                         string
	pin                              int
	pwm, highImpact                  bool
	activeLevel, safeLevel           int
	defaultLevel, defaultDuty, hertz int
	channel                          int
	maxDurationMS, cooldownMS        int
}

// output makes the checks of a control manifest. The result's status is idf.OK if they pass.
func (m manifest) output() (output, tool.Result) {
	protocol, risk := m.Text("protocol"), m.Text("risk")
	o := output{
		manifest: m, protocol: protocol, pin: m.IntOr("pin", -1),
		pwm:         protocol == "pwm_output" || protocol == "ledc_pwm",
		highImpact:  risk == "high_control" || protocol == "relay_control",
		activeLevel: m.IntOr("active_level", 1), safeLevel: m.IntOr("safe_level", 0), defaultLevel: m.IntOr("default_level", 0),
		defaultDuty: m.IntOr("default_duty_pct", 0), hertz: m.IntOr("frequency_hz", 1000), channel: m.IntOr("ledc_channel", 1),
		maxDurationMS: m.IntOr("max_duration_ms", 5000), cooldownMS: m.IntOr("cooldown_ms", 1000),
	}
	switch {
	case !o.pwm && protocol != "gpio_output" && protocol != "relay_control":
		return o, m.reject(idf.ErrNotSupported, "manifest protocol must be gpio_output, relay_control, pwm_output, or ledc_pwm")
	case !slices.Contains([]string{"low_control", "medium_control", "high_control"}, risk):
		return o, m.invalid("control manifest risk must be low_control, medium_control, or high_control")
	case !wire.PinAllowed(o.pin):
		return o, m.invalid("control pin is invalid or outside ESPAgent allowlist")
	case outside(o.activeLevel, 0, 1), outside(o.safeLevel, 0, 1), outside(o.defaultLevel, 0, 1):
		return o, m.invalid("active_level, safe_level, and default_level must be 0 or 1")
	case outside(o.maxDurationMS, 0, 30_000):
		return o, m.invalid("max_duration_ms must be 0..30000")
	case outside(o.cooldownMS, 0, 60_000):
		return o, m.invalid("cooldown_ms must be 0..60000")
	case o.pwm && outside(o.hertz, 1, 40_000):
		return o, m.invalid("frequency_hz must be 1..40000 for PWM")
	case outside(o.defaultDuty, 0, fullDuty):
		return o, m.invalid("default_duty_pct must be 0..100")
	case outside(o.channel, 0, 7), outside(m.IntOr("ledc_timer", 1), 0, 3):
		return o, m.invalid("invalid LEDC channel or timer")
	}
	return o, tool.Result{}
}

// setting is what a call asks for, or else a complaint about it.
func (o output) setting(args tool.Args) (setting int, complaint string) {
	if o.pwm {
		duty := args.IntOr("duty_pct", o.defaultDuty)
		if outside(duty, 0, fullDuty) {
			return duty, "duty_pct must be 0..100"
		}
		return duty, ""
	}
	if args.True("active") {
		return o.activeLevel, ""
	}
	if args.Get("active").IsBool() {
		return o.safeLevel, ""
	}
	level := args.IntOr("level", o.defaultLevel)
	if outside(level, 0, 1) {
		return level, "level must be 0 or 1"
	}
	return level, ""
}

// safeSetting leaves the pin at safe_level.
func (o output) safeSetting() int {
	if !o.pwm {
		return o.safeLevel
	}
	return o.polarized(o.safeLevel * fullDuty)
}

// polarized turns a duty into the share of time that the pin is high, and back.
func (o output) polarized(duty int) int {
	if o.True("invert") {
		return fullDuty - duty
	}
	return duty
}

func (o output) effect(setting int) wire.Effect {
	if o.pwm {
		return board.PWM(o.pin, o.hertz, float64(o.polarized(setting))/100)
	}
	return wire.Effect{Pin: o.pin, Signal: wire.SignalLevel, Level: setting}
}

func (o output) driven(setting, durationMS int) tool.Result {
	state := fmt.Sprintf("level=%d duration_ms=%d safe_level=%d", setting, durationMS, o.safeLevel)
	if o.pwm {
		state = fmt.Sprintf("duty_pct=%d duration_ms=%d", setting, durationMS)
	}
	restore := "none"
	if durationMS > 0 {
		restore = "scheduled"
	}
	return tool.OKf("virtual_device_control device=%s protocol=%s pin=%d %s restore=%s", o.device, o.protocol, o.pin, state, restore)
}

func (o output) restored(setting int) string {
	if o.pwm {
		return fmt.Sprintf("PWM device=%s channel=%d to duty=%d", o.device, o.channel, setting)
	}
	return fmt.Sprintf("GPIO device=%s pin=%d safe_level=%d", o.device, o.pin, setting)
}
