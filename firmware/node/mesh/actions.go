package mesh

import (
	"slices"

	"meshbench/firmware/wire"
)

// The actions that are not the name of a tool.
const (
	ControlState    = "control_state"
	EmergencyStop   = "control_emergency_stop"
	ClearStop       = "control_clear_emergency_stop"
	ListApprovals   = "guardian_approval_list"
	ConfirmApproval = "guardian_approval_confirm"
	DenyApproval    = "guardian_approval_deny"
)

type action struct {
	name string
	role wire.Role
	// extra marks an action that only a release with MoreActions has.
	extra bool
}

var actions = []action{
	{name: "read_temperature_humidity", role: wire.Sensor},
	{name: "virtual_device_read", role: wire.Sensor},
	{name: "read_environment", role: wire.Sensor, extra: true},
	{name: "read_light_level", role: wire.Sensor, extra: true},
	{name: "set_status_light", role: wire.Control},
	{name: "ws2812_set", role: wire.Control},
	{name: "virtual_device_control", role: wire.Control},
	{name: "servo_write", role: wire.Control},
	{name: "gpio_write", role: wire.Control},
	{name: ControlState, role: wire.Control},
	{name: EmergencyStop, role: wire.Control},
	{name: ClearStop, role: wire.Control, extra: true},
	{name: ListApprovals, role: wire.Guardian, extra: true},
	{name: ConfirmApproval, role: wire.Guardian, extra: true},
	{name: DenyApproval, role: wire.Guardian, extra: true},
}

// RoleOf returns the role that serves an action, or "" if the release has no such action.
func (n *Node) RoleOf(name string) wire.Role {
	i := slices.IndexFunc(actions, func(a action) bool { return a.name == name })
	if i < 0 || actions[i].extra && !n.Release.Formats.MoreActions {
		return ""
	}
	return actions[i].role
}

// Actions lists the actions that this release can send.
func (n *Node) Actions() []string {
	var names []string
	for _, a := range actions {
		if n.RoleOf(a.name) != "" {
			names = append(names, a.name)
		}
	}
	return names
}

// NeedsGuardian reports whether an action must be allowed before it is sent or run.
func (n *Node) NeedsGuardian(action string) bool {
	return action != EmergencyStop || n.Release.Control.StopNeedsGuardian
}
