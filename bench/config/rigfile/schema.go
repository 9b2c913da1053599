package rigfile

import (
	"time"

	"meshbench/bench/services/hooks"
	"meshbench/bench/services/notify"
	"meshbench/firmware/userfile"
	"meshbench/rig"
	"meshbench/rig/dialect"
	"meshbench/rig/hil"
	"meshbench/suites/budget"
)

// File is a rig file. The zero value stands for no file.
type File struct {
	Name   string  `yaml:"name,omitempty" jsonschema_description:"The bench. Timings are compared only between runs with the same name."`
	Boards []Board `yaml:"boards,omitempty" jsonschema_description:"One to four boards, in any order. An edge_agent must be alone."`

	Broker      string         `yaml:"broker,omitempty" jsonschema_description:"The lab's own, as mqtt://host:port, with the host that the boards name in their log. For one on this host, 127.0.0.1 works too, if they name it by IP address."`
	Private     bool           `yaml:"private,omitempty" jsonschema_description:"Nobody else uses that broker, so the run may publish on it."`
	ListenFirst *time.Duration `yaml:"listen_first,omitempty" jsonschema_description:"How long to listen for nodes that are not on this bench, before any command. The default is 6s."`
	Serve       Serve          `yaml:"serve,omitempty" jsonschema_description:"The host:port on which a run serves each stand-in. They take no login, so keep them to the lab's network."`

	MeshKey         Secret `yaml:"mesh_key,omitempty" jsonschema_description:"Where the key that signs commands is kept."`
	PreviousMeshKey Secret `yaml:"previous_mesh_key,omitempty" jsonschema_description:"The same for the key that the boards also accept."`
	Fixtures        bool   `yaml:"fixtures,omitempty" jsonschema_description:"The scenarios' files are in flash, as after an earlier run with a lab build."`

	Pins   []int       `yaml:"pins,omitempty" jsonschema_description:"GPIOs that are free on every board. The status light, GPIO 48, is always allowed."`
	AnyPin bool        `yaml:"any_pin,omitempty" jsonschema_description:"Nothing at all is wired to the boards."`
	Jumper *rig.Jumper `yaml:"jumper,omitempty" jsonschema_description:"A wire from a pin of Control to a pin of the Sensor, to check what Control did."`

	Budgets []budget.Budget `yaml:"budgets,omitempty" jsonschema_description:"Limits on metrics."`

	Dialect dialect.Dialect `yaml:"dialect,omitempty" jsonschema_description:"Overrides what is assumed or detected of the firmware."`
	Hooks   hooks.Config    `yaml:"hooks,omitempty" jsonschema_description:"Commands for /bin/sh, run in this file's folder."`
	Notify  notify.Config   `yaml:"notify,omitempty" jsonschema_description:"Where to send notifications. Nothing is sent without a channel."`

	path, text string
	doc        *userfile.Document
}

// Board is how one board is wired to the host.
type Board struct {
	Port    hil.Port `yaml:"port" jsonschema:"required" jsonschema_description:"A serial device, or tcp://host:port for a raw terminal server. Prefer /dev/serial/by-id: roles follow the boards, but power and gateway follow the port."`
	Role    string   `yaml:"role,omitempty" jsonschema_description:"The build to flash on a board that names no mesh role itself, such as a blank one."`
	Probe   string   `yaml:"probe,omitempty" jsonschema_description:"The host:port of a jig that sets what sensors read and watches the pins."`
	Gateway string   `yaml:"gateway,omitempty" jsonschema_description:"The host:port of the Coordinator's WebSocket gateway. The stock port is 18789."`
	Power   Power    `yaml:"power,omitempty" jsonschema_description:"Shell commands of at most 30 s: cycle, or on and off."`
}

// Power holds the shell commands for a board's supply: Cycle, or On and Off.
type Power struct {
	Cycle string         `yaml:"cycle,omitempty"`
	On    string         `yaml:"on,omitempty"`
	Off   string         `yaml:"off,omitempty"`
	Rest  *time.Duration `yaml:"rest,omitempty" jsonschema_description:"The least time between off and on. The default is 1s."`
}

// Serve holds the "host:port" on which a run listens for each server that it
// stands in for. The boards must have been built to look there.
type Serve struct {
	Broker string `yaml:"broker,omitempty" jsonschema_description:"The embedded broker, which can inject faults."`
	LLM    string `yaml:"llm,omitempty" jsonschema_description:"The scripted model."`
	Feishu string `yaml:"feishu,omitempty" jsonschema_description:"The stand-in for Feishu."`
}

// Secret says where a secret is kept: in an environment variable or a file.
type Secret struct {
	Env  string `yaml:"env,omitempty" jsonschema_description:"The name of an environment variable."`
	File string `yaml:"file,omitempty" jsonschema_description:"The path of a file."`
}
