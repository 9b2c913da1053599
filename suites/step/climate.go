package step

import (
	"fmt"
	"regexp"

	"meshbench/firmware/wire"
	"meshbench/rig"
)

// Probe changes what a board's sensors and inputs are exposed to.
func (t *Trial) Probe(role wire.Role, request wire.ProbeRequest) {
	t.Require(rig.NeedProbe)
	ctx, cancel := t.Rig.Patiently(t.ctx, 0)
	defer cancel()
	t.Must(t.Board(role).Probe.Apply(ctx, request))
}

// SetInput holds one of a board's pins at a level, from outside, until the trial ends.
func (t *Trial) SetInput(role wire.Role, pin, level int) {
	t.Probe(role, wire.ProbeRequest{Input: &wire.PinLevel{Pin: pin, Level: level}})
	t.Cleanup(func() { t.Probe(role, wire.ProbeRequest{Input: &wire.PinLevel{Pin: pin, Unplugged: true}}) })
}

// roomClimate is what the Sensor is left with: no rule or alert fires on it.
var roomClimate = wire.Climate{Celsius: 24, Humidity: 50}

// SetClimate sets what the Sensor reads until the trial ends.
func (t *Trial) SetClimate(climate wire.Climate) {
	t.Probe(wire.Sensor, wire.ProbeRequest{Climate: &climate})
	t.Cleanup(func() {
		if t.running(wire.Sensor) {
			t.Probe(wire.Sensor, wire.ProbeRequest{Climate: new(roomClimate)})
		}
	})
}

// FreshClimate exposes the Sensor to new values where a probe can, so that a
// stale or invented reading shows. It returns a pattern for the reading's text;
// without a probe, any plausible reading matches.
func (t *Trial) FreshClimate() string {
	if t.Rig.Lacks(rig.NeedProbe) != "" {
		return `temperature=-?\d+\.\d C, humidity=\d+\.\d%`
	}
	// Two digits and a tenth each, for steady byte counts, and within the alert limits.
	climate := wire.Climate{Celsius: float64(100+t.Rand.IntN(240)) / 10, Humidity: float64(360+t.Rand.IntN(330)) / 10}
	t.SetClimate(climate)
	return regexp.QuoteMeta(fmt.Sprintf("temperature=%.1f C, humidity=%.1f%%", climate.Celsius, climate.Humidity))
}
