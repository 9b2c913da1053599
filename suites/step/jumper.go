package step

import (
	"slices"
	"strings"

	"meshbench/firmware/wire"
	"meshbench/rig"
)

// WatchPins notes the level of the bench's jumper, if it is on one of the pins
// that the scenario could drive.
func (t *Trial) WatchPins(pins []int) {
	jumper := t.Rig.Jumper
	if jumper != nil && slices.Contains(pins, jumper.Control) && t.Rig.Lacks(rig.NeedControl, rig.NeedSensor) == "" {
		t.jumperLevel = new(t.readJumper())
	}
}

// checkedByJumper holds the effects that Control's log claims against the wire.
// A level other than the last one claimed is one more effect, so a board that
// acts in silence fails, and so does one that only says that it acted.
func (t *Trial) checkedByJumper(effects []Effect) []Effect {
	if t.jumperLevel == nil || t.off[wire.Sensor] || t.off[wire.Control] {
		return effects
	}
	pin, claimed := t.Rig.Jumper.Control, *t.jumperLevel
	for _, effect := range effects {
		switch {
		case effect.Board != wire.Control || effect.Pin != pin:
		case effect.Signal != wire.SignalLevel:
			t.jumperLevel = nil // pulses have no one level
			return effects
		default:
			claimed = effect.Level
		}
	}
	if *t.jumperLevel = t.readJumper(); *t.jumperLevel != claimed {
		effects = append(effects, Level(pin, *t.jumperLevel))
	}
	return effects
}

func (t *Trial) readJumper() int {
	reply := t.Tool(wire.Sensor, "gpio_read", Args("").WithInt("pin", t.Rig.Jumper.Sensor))
	level := slices.IndexFunc([]string{" is LOW", " is HIGH"}, func(text string) bool { return strings.Contains(reply.Text, text) })
	if level < 0 {
		t.Faultf("the Sensor cannot read the jumper: %s", reply.Text)
	}
	return level
}
