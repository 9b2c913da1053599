// Package wire holds the formats that cross a node's wires: console arguments,
// MQTT topics, command signatures, the probe protocol and the start-up
// environment.
package wire

import "strings"

// Role is a node's job in the mesh, as the firmware spells it.
type Role string

// The four mesh roles, and the unconfigured board that plays them all.
const (
	Coordinator Role = "coordinator_agent"
	Sensor      Role = "sensor_agent"
	Control     Role = "control_agent"
	Guardian    Role = "guardian_agent"
	Edge        Role = "edge_agent"
)

// MeshRoles lists the roles of a full mesh, in upstream's port order.
func MeshRoles() []Role { return []Role{Coordinator, Sensor, Control, Guardian} }

// Roles lists every role.
func Roles() []Role { return append(MeshRoles(), Edge) }

// RoleNames lists every role by its short name.
func RoleNames() (names []string) {
	for _, role := range Roles() {
		names = append(names, role.Short())
	}
	return names
}

// Short is the role without its suffix, for file names and messages.
func (r Role) Short() string { return strings.TrimSuffix(string(r), "_agent") }

// NodeID is the id that a stock build gives to a board in this role.
func (r Role) NodeID() string { return "esp32s3-" + r.Short() + "-01" }

// Capabilities is the comma-separated list that a stock build gives to this role.
func (r Role) Capabilities() string {
	switch r {
	case Coordinator:
		return "coordinator,communication,llm,dispatch,timeline,alerts"
	case Sensor:
		return "sensor,telemetry,environment,air_quality,light,presence"
	case Control:
		return "control,gpio,rgb,servo,relay,actuator"
	case Guardian:
		return "guardian,security,policy,privacy,audit,watchdog,stateboard"
	default:
		return "coordinator,sensor,control,guardian"
	}
}
