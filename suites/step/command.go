package step

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

// Command is a mesh command. Empty fields take the firmware's defaults.
type Command struct {
	// ID is filled in by the first step that uses the command, or by Trial.Named.
	ID      string
	TraceID string
	Action  string
	Args    Args
	Role    wire.Role
	Node    string
	TTLMS   int
	// SafetyLevel is 1 if nil.
	SafetyLevel *int

	// The rest matters only when the harness sends the command itself. A
	// timestamp of zero skips Control's age check. Anonymous blanks the id.
	Anonymous   bool
	TimestampMS int
	Signer      Signer
}

// Signer says which key signs a forged command.
type Signer string

// The keys that can sign.
const (
	CurrentKey  Signer = ""
	PreviousKey Signer = "previous"
	WrongKey    Signer = "wrong"
	Unsigned    Signer = "none"
)

// ReadClimate reads the Sensor's temperature and humidity.
func ReadClimate() Command { return Command{Action: "read_temperature_humidity"} }

// SetLight sets Control's status light to a named colour.
func SetLight(color string) Command {
	return Command{Action: "set_status_light", Args: Args("").With("color", color)}
}

// WritePin drives one of Control's pins.
func WritePin(pin, level int) Command {
	return Command{Action: "gpio_write", Args: Args("").WithInt("pin", pin).WithInt("state", level)}
}

// ControlState asks Control for its recent commands. It moves nothing.
func ControlState() Command { return Command{Action: "control_state"} }

// Lasting adds a duration, which for a light only the Guardian reads. It denies one over 30 s.
func (c Command) Lasting(milliseconds int) Command {
	c.Args = c.Args.WithInt("duration_ms", milliseconds)
	return c
}

// SparePin is on every release's allowlist.
const SparePin = 4

// PresencePin is where the firmware looks for people.
const PresencePin = 13

// Presence is a confirmed call of read_presence. It names the pin, which upstream's example settings leave unset.
func Presence() Args { return Args(fmt.Sprintf(`{"out_gpio":%d,"confirmed":true}`, PresencePin)) }

// StopPin is where some releases have a humidifier, which a stop switches off.
const StopPin = 4

// EmergencyStop latches Control's stop until it reboots. It can drive StopPin.
func EmergencyStop() Command { return Command{Action: "control_emergency_stop"} }

// Named gives a command an id, if it has none, and makes it the trial's.
func (t *Trial) Named(c Command) Command {
	if c.ID == "" {
		c.ID = t.NewID()
	}
	t.Own(c.ID)
	if c.Action == EmergencyStop().Action {
		t.RestartAfter("the emergency stop may be latched")
	}
	return c
}

// ShortLived gives a command the shortest lifetime that lets it through a healthy
// mesh, so that a lost one is soon given up.
func (t *Trial) ShortLived(c Command) Command {
	c.TTLMS = int((time.Second + 20*t.Rig.Dialect.LoopPeriod).Milliseconds())
	return c
}

// Target is the role that runs the command.
func (c Command) Target() wire.Role { return cmp.Or(c.Role, targetOf(c.Action)) }

// Sync is the arguments of a mesh_send_command that waits for the result.
func (c Command) Sync() Args { return c.Async().WithJSON("async", "false") }

// Async is the arguments of a mesh_send_command that returns once it is queued.
func (c Command) Async() Args {
	args := Args("").With("action", c.Action).
		withSome("command_id", c.ID).withSome("trace_id", c.TraceID).
		withSome("target_role", string(c.Role)).withSome("target_node", c.Node)
	if c.Args != "" {
		args = args.WithJSON("args", c.Args)
	}
	if c.TTLMS != 0 {
		args = args.WithInt("ttl_ms", c.TTLMS)
	}
	if c.SafetyLevel != nil {
		args = args.WithInt("safety_level", *c.SafetyLevel)
	}
	return args
}

// MeshTool is the tool that sends a mesh command.
const MeshTool = "mesh_send_command"

var (
	sensorActions  = []string{"read_temperature_humidity", "virtual_device_read"}
	controlActions = []string{"set_status_light", "ws2812_set", "virtual_device_control", "servo_write", "gpio_write"}
)

func targetOf(action string) wire.Role {
	if slices.Contains(sensorActions, action) {
		return wire.Sensor
	}
	return wire.Control
}

// TargetOf returns the role to which a Coordinator forwards a tool call, or "".
func TargetOf(tool string, args Args) wire.Role {
	actions := meshActions(tool, args)
	if len(actions) == 0 {
		return ""
	}
	return Command{Action: actions[0], Role: wire.Role(event.Payload(args).Text("target_role"))}.Target()
}

// meshActions returns the action that a Coordinator's tool call puts on the
// mesh, if it puts one there.
func meshActions(tool string, args Args) []string {
	switch payload := event.Payload(args); {
	case tool == MeshTool:
		return []string{payload.Text("action")}
	case payload.Get("local").Bool():
	case slices.Contains(sensorActions, tool), slices.Contains(controlActions, tool):
		return []string{tool}
	}
	return nil
}
