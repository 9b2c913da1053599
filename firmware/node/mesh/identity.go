package mesh

import (
	"cmp"
	"slices"
	"strings"

	"meshbench/firmware/wire"
)

// Identity is what a board has compiled in about itself.
type Identity struct {
	NodeID   string
	Role     wire.Role
	Location string
	// Capabilities is one comma-separated string, as on the wire.
	Capabilities     string
	Responsibilities string
}

// StockIdentity returns the identity that upstream's flashing script gives to a role.
// An empty nodeID means the role's stock id.
func StockIdentity(role wire.Role, nodeID string) Identity {
	// The location is as long as upstream's, which decides where payloads are cut.
	id := Identity{NodeID: cmp.Or(nodeID, role.NodeID()), Role: role, Location: "emulated-lab-bench", Capabilities: role.Capabilities()}
	switch role {
	case wire.Coordinator:
		id.Responsibilities = "talk to users, reason and dispatch commands"
	case wire.Sensor:
		id.Responsibilities = "read sensors and publish telemetry"
	case wire.Control:
		id.Responsibilities = "drive outputs once they are allowed"
	case wire.Guardian:
		id.Responsibilities = "decide policy and audit the mesh"
	default:
		id.Responsibilities = "play every role on one board"
	}
	return id
}

// ActsAs reports whether the node's role name or its capabilities give it a role.
func (id Identity) ActsAs(role wire.Role) bool {
	return id.Role == role || slices.Contains(strings.Split(id.Capabilities, ","), role.Short())
}
