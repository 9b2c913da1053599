package scenariofile

import (
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/fault"
	"meshbench/suites/step"
)

// SetSensor exposes a board to something, through its probe.
type SetSensor struct {
	Board      Board            `yaml:"board" jsonschema_description:"The default is sensor."`
	Climate    *wire.Climate    `yaml:"climate"`
	Air        *wire.Air        `yaml:"air"`
	Daylight   *wire.Daylight   `yaml:"daylight"`
	Obstacle   *wire.Obstacle   `yaml:"obstacle"`
	Input      *wire.PinLevel   `yaml:"input"`
	Peripheral *wire.Peripheral `yaml:"peripheral"`
}

func (s *SetSensor) declare(d *draft) {
	d.need(rig.NeedProbe)
	d.board(s.Board, wire.Sensor)
	d.expect(*s != SetSensor{Board: s.Board}, "", "give climate, air, daylight, obstacle, input or peripheral")
	if s.Input != nil {
		d.pin("input.pin", s.Input.Pin)
		d.level("input.level", s.Input.Level)
		d.Pins = append(d.Pins, s.Input.Pin)
	}
	if s.Peripheral != nil {
		d.pin("peripheral.pin", s.Peripheral.Pin)
		d.require("peripheral.bus", string(s.Peripheral.Bus))
		d.choice("peripheral.bus", Bus(s.Peripheral.Bus))
		d.Pins = append(d.Pins, s.Peripheral.Pin)
	}
}

// Bus is the way in which a peripheral is wired.
type Bus string

// Choices implements Enum.
func (Bus) Choices() []string {
	return texts([]wire.Bus{wire.BusI2C, wire.BusUART, wire.BusSPI, wire.BusADC})
}

func (s *SetSensor) play(p *player) {
	role := s.Board.or(wire.Sensor)
	request := wire.ProbeRequest{Climate: s.Climate, Air: s.Air, Daylight: s.Daylight, Obstacle: s.Obstacle, Input: s.Input, Peripheral: s.Peripheral}
	if role == wire.Sensor && request == (wire.ProbeRequest{Climate: s.Climate}) {
		p.SetClimate(*s.Climate)
	} else {
		p.RestartAfter("a sensor was set")
		p.Probe(role, request)
	}
}

// Fault tampers with the messages on their way to a board.
type Fault struct {
	Kind   FaultKind     `yaml:"kind" jsonschema:"required"`
	Board  Board         `yaml:"board" jsonschema:"required" jsonschema_description:"The board that the messages are for."`
	Topic  string        `yaml:"topic" jsonschema_description:"The end of their topic, such as command or security/decision. The default is any."`
	Chance float64       `yaml:"chance" jsonschema:"minimum=0,maximum=1" jsonschema_description:"The share of them that is struck. The default is all."`
	Delay  time.Duration `yaml:"delay" jsonschema_description:"For delay and reorder. The default is until heal."`
}

// FaultKind is what happens to a message.
type FaultKind string

// Choices implements Enum.
func (FaultKind) Choices() []string { return texts(fault.Kinds()) }

func (f *Fault) declare(d *draft) {
	d.faulty, d.armed, d.slow = true, true, true
	d.need(rig.NeedFaults)
	if fault.Kind(f.Kind) == fault.PowerCut {
		d.need(rig.NeedPower)
	}
	d.require("kind", string(f.Kind))
	d.choice("kind", f.Kind)
	d.require("board", string(f.Board))
	d.board(f.Board, wire.Control)
	d.topic("topic", f.Topic)
	d.expect(f.Chance >= 0 && f.Chance <= 1, "chance", "expected a share from 0 to 1, such as 0.25")
	d.wait("delay", f.Delay)
}

func (f *Fault) play(p *player) {
	p.Inject(fault.Fault{Kind: fault.Kind(f.Kind), To: f.Board.or(""), Topic: wire.Topic(f.Topic), Chance: f.Chance, Delay: f.Delay})
}

// Heal ends the faults.
type Heal struct{}

func (*Heal) declare(d *draft) {
	d.expect(d.armed || d.lenient, "", "no fault comes before it")
	d.actions++
	d.armed = false
}

func (*Heal) play(p *player) {
	p.act(func() (step.Interval, string) { return p.Heal(), "" })
}

// Reboot restarts one board.
type Reboot struct {
	Board Board `yaml:"board" jsonschema:"required"`
}

func (r *Reboot) declare(d *draft) {
	d.actions++
	d.slow = true
	d.require("board", string(r.Board))
	d.board(r.Board, wire.Coordinator)
}

func (r *Reboot) play(p *player) {
	p.act(func() (step.Interval, string) {
		role, began := r.Board.or(""), p.Rig.Recorder.Now()
		p.Reboot(role)
		return step.Interval{Lane: role.Short(), From: began, To: p.Rig.Recorder.Now()}, ""
	})
}
