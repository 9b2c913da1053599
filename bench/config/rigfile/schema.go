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
	// Name identifies the bench in reports. Timings are compared only within one.
	Name   string  `yaml:"name,omitempty"`
	Boards []Board `yaml:"boards,omitempty"`

	// Broker is the lab's own, as mqtt://host:port. Private lets the harness
	// publish on it, once it has listened for foreign nodes for ListenFirst.
	Broker      string         `yaml:"broker,omitempty"`
	Private     bool           `yaml:"private,omitempty"`
	ListenFirst *time.Duration `yaml:"listen_first,omitempty"`
	Serve       Serve          `yaml:"serve,omitempty"`

	MeshKey         Secret `yaml:"mesh_key,omitempty"`
	PreviousMeshKey Secret `yaml:"previous_mesh_key,omitempty"`
	// Fixtures is set if the scenarios' files are in the boards' flash.
	Fixtures bool `yaml:"fixtures,omitempty"`

	// Pins may be driven or reconfigured on every board. AnyPin allows them all.
	Pins   []int       `yaml:"pins,omitempty"`
	AnyPin bool        `yaml:"any_pin,omitempty"`
	Jumper *rig.Jumper `yaml:"jumper,omitempty"`

	Budgets []budget.Budget `yaml:"budgets,omitempty"`

	// Dialect overrides what the harness assumes or learns of the firmware.
	Dialect dialect.Dialect `yaml:"dialect,omitempty"`
	Hooks   hooks.Config    `yaml:"hooks,omitempty"`
	Notify  notify.Config   `yaml:"notify,omitempty"`

	path, text string
	doc        *userfile.Document
}

// Board is how one board is wired to the host.
type Board struct {
	Port hil.Port `yaml:"port" jsonschema:"required"`
	// Role picks the build to flash on a board that names no mesh role itself.
	Role string `yaml:"role,omitempty"`
	// Probe and Gateway are "host:port".
	Probe   string `yaml:"probe,omitempty"`
	Gateway string `yaml:"gateway,omitempty"`
	Power   Power  `yaml:"power,omitempty"`
}

// Power holds the shell commands for a board's supply: Cycle, or On and Off.
type Power struct {
	Cycle string `yaml:"cycle,omitempty"`
	On    string `yaml:"on,omitempty"`
	Off   string `yaml:"off,omitempty"`
	// Rest is the least time between Off and On; nil means a second.
	Rest *time.Duration `yaml:"rest,omitempty"`
}

// Serve holds the "host:port" on which a run listens for each server that it
// stands in for. The boards must have been built to look there.
type Serve struct {
	Broker string `yaml:"broker,omitempty"`
	LLM    string `yaml:"llm,omitempty"`
	Feishu string `yaml:"feishu,omitempty"`
}

// Secret says where a secret is kept: in an environment variable or a file.
type Secret struct {
	Env  string `yaml:"env,omitempty"`
	File string `yaml:"file,omitempty"`
}
