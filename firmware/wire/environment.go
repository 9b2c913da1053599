package wire

import "reflect"

// NodeEnv is the environment that configures an emulated node, in a process or
// a container. It stands in for what a board has compiled in.
//
// A listening address is "host:port", or "fd:N" for an inherited socket.
type NodeEnv struct {
	Role Role `env:"ESPAGENT_ROLE" envDefault:"edge_agent"`
	// NodeID defaults to the role's stock id.
	NodeID string `env:"ESPAGENT_NODE_ID"`
	// Release names a built-in profile. Empty means the node's default.
	Release string `env:"ESPAGENT_RELEASE"`
	Timing  Timing `env:"ESPAGENT_TIMING" envDefault:"instant"`

	// Program is firmware that was compiled for the host, to run in place of a
	// release, and ProgramID its build's id. It has its role, prefix and keys compiled in.
	Program   string `env:"ESPAGENT_PROGRAM"`
	ProgramID string `env:"ESPAGENT_PROGRAM_ID"`

	// Broker is "host:port". Empty turns MQTT off.
	Broker          string `env:"ESPAGENT_BROKER"`
	Prefix          Prefix `env:"ESPAGENT_PREFIX" envDefault:"espagent"`
	MeshKey         string `env:"ESPAGENT_MESH_KEY"`
	MeshPreviousKey string `env:"ESPAGENT_MESH_PREVIOUS_KEY"`

	// LLMURL is the base that AnthropicPath or OpenAIPath is added to.
	LLMURL string `env:"ESPAGENT_LLM_URL"`
	// APIKey is used until set_api_key stores another.
	APIKey string `env:"ESPAGENT_API_KEY"`
	// FeishuURL replaces the base of Feishu's open API. Empty turns the channel off.
	FeishuURL string `env:"ESPAGENT_FEISHU_URL"`
	// FeishuAppID and FeishuSecret are used until set_feishu_creds stores others.
	FeishuAppID  string `env:"ESPAGENT_FEISHU_APP_ID"`
	FeishuSecret string `env:"ESPAGENT_FEISHU_APP_SECRET"`

	// FlashDir survives restarts. Its folder "spiffs" is the node's /spiffs.
	FlashDir string `env:"ESPAGENT_FLASH_DIR"`

	// Console is a listening address. Empty means standard input and output,
	// which a launcher connects to a pty; the node exits when they close.
	Console string `env:"ESPAGENT_CONSOLE"`
	// Probe and Gateway are listening addresses. Empty turns them off.
	Probe   string `env:"ESPAGENT_PROBE"`
	Gateway string `env:"ESPAGENT_GATEWAY"`
}

// Environ renders every variable, the empty ones too, so that none is inherited.
func (e NodeEnv) Environ() []string {
	var environ []string
	for field, value := range reflect.ValueOf(e).Fields() {
		environ = append(environ, field.Tag.Get("env")+"="+value.String())
	}
	return environ
}

// Timing is the model of time that an emulated node follows.
type Timing string

const (
	// Instant adds no delay to anything.
	Instant Timing = "instant"
	// ESP32S3 adds a board's baud rate, polling loops, sensor reads and boot time.
	ESP32S3 Timing = "esp32s3"
)

// The paths of the two LLM formats under NodeEnv.LLMURL.
const (
	AnthropicPath = "/v1/messages"
	OpenAIPath    = "/chat/completions"
)
