package wire

import "strings"

// Prefix is a mesh's topic prefix. It may contain slashes.
type Prefix string

// DefaultPrefix is the prefix of a stock build.
const DefaultPrefix Prefix = "espagent"

// Topic is an MQTT topic without the mesh's prefix.
type Topic string

// The topics that all nodes share.
const (
	Dispatch    Topic = "agent/dispatch"
	Timeline    Topic = "agent/timeline"
	Alerts      Topic = "alerts"
	PolicyCheck Topic = "security/policy_check"
	Decision    Topic = "security/decision"
	StateBoard  Topic = "guardian/stateboard"
)

// RoleCommand is where commands for every node in a role go.
func RoleCommand(role Role) Topic { return Topic("roles/" + role + "/command") }

// NodeCommand is where commands for one node go.
func NodeCommand(nodeID string) Topic { return nodeTopic(nodeID, "command") }

// NodeState is where a node announces itself.
func NodeState(nodeID string) Topic { return nodeTopic(nodeID, "state") }

// NodeTelemetry is where a Sensor sends its readings.
func NodeTelemetry(nodeID string) Topic { return nodeTopic(nodeID, "telemetry") }

// NodeEvents is where a node copies its results, decisions and audits.
func NodeEvents(nodeID string) Topic { return nodeTopic(nodeID, "events") }

func nodeTopic(nodeID, leaf string) Topic { return Topic("nodes/" + nodeID + "/" + leaf) }

// Full is the topic as the broker sees it.
func (p Prefix) Full(topic Topic) string { return string(p) + "/" + string(topic) }

// Valid reports whether topics can be built on the prefix: it is not empty, has no wildcard and does not end in a slash.
func (p Prefix) Valid() bool {
	return p != "" && !strings.ContainsAny(string(p), "+#") && !strings.HasSuffix(string(p), "/")
}
