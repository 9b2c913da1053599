package wire

// What a build for the host has compiled in. Its chip maps the names to the
// run's servers, so that one build serves every run.
const (
	BrokerHost = "broker.bench"
	BrokerPort = 1883
	LLMHost    = "llm.bench"
	// FeishuHost is spelled out in the firmware's source.
	FeishuHost = "open.feishu.cn"

	HostMeshKey         = "host-build-mesh-key"
	HostPreviousMeshKey = "host-build-previous-key"

	HostWiFiSSID     = "meshbench"
	HostWiFiPassword = "meshbench-wifi"
)

// HostVersion is the App version of every build for the host.
const HostVersion = "host"

// EmulatedVersion begins the App version of the Go node.
const EmulatedVersion = "emulated-"

// GatewayPort is where the firmware serves its WebSocket gateway.
const GatewayPort = 18789
