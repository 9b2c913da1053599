package build

import (
	"bytes"
	"fmt"
	"net"
	"regexp"
	"strings"

	"meshbench/firmware/wire"
)

// configHeader is included by every source file that reads a setting. It takes in
// the user's secrets at its top, so a definition at its end has the last word.
const configHeader = "main/espagent_config.h"

const meshKeyMacro = "ESPAGENT_SECRET_MESH_AUTH_KEY"

type macro struct {
	name, value string
	// optional marks a macro that some revisions have no use for.
	optional bool
}

// identity is all that differs between the roles' builds.
func identity(role wire.Role) []macro {
	return []macro{
		{name: "ESPAGENT_SECRET_NODE_ID", value: literal(role.NodeID())},
		{name: "ESPAGENT_SECRET_NODE_ROLE", value: literal(string(role))},
		{name: "ESPAGENT_SECRET_NODE_CAPABILITIES", value: literal(role.Capabilities())},
		{name: "ESPAGENT_SECRET_NODE_RESPONSIBILITIES", value: literal("the " + role.Short() + " of a test bench"), optional: true},
	}
}

func (s Settings) macros() []macro {
	host, port, _ := net.SplitHostPort(s.Broker) // Settings.check has seen to it.
	var feishuID, feishuSecret string
	if s.FeishuURL != "" {
		feishuID, feishuSecret = FeishuAppID, FeishuAppSecret
	}
	return []macro{
		{name: "ESPAGENT_SECRET_SENSOR_MQTT_BROKER", value: literal(host)},
		{name: "ESPAGENT_SECRET_SENSOR_MQTT_PORT", value: strings.TrimLeft(port, "0")},
		{name: "ESPAGENT_SECRET_MESH_TOPIC_PREFIX", value: literal(string(s.Prefix))},
		{name: meshKeyMacro, value: literal(s.MeshKey), optional: s.MeshKey == ""},
		{name: "ESPAGENT_SECRET_MESH_AUTH_PREVIOUS_KEY", value: literal(""), optional: true},
		{name: "ESPAGENT_LLM_API_URL", value: literal(s.LLMURL + wire.AnthropicPath)},
		{name: "ESPAGENT_OPENAI_API_URL", value: literal(s.LLMURL + wire.OpenAIPath)},
		{name: "ESPAGENT_ENABLE_LOCAL_WS_GATEWAY", value: "1", optional: true},
		// Revisions that turn the gateway off leave it one socket, which the rig's own client holds.
		{name: "ESPAGENT_WS_MAX_CLIENTS", value: "4", optional: true},

		{name: "ESPAGENT_SECRET_API_KEY", value: literal(APIKey)},
		{name: "ESPAGENT_SECRET_PROXY_HOST", value: literal("")},
		{name: "ESPAGENT_SECRET_PROXY_PORT", value: literal("")},
		{name: "ESPAGENT_SECRET_FEISHU_APP_ID", value: literal(feishuID), optional: s.FeishuURL == ""},
		{name: "ESPAGENT_SECRET_FEISHU_APP_SECRET", value: literal(feishuSecret), optional: s.FeishuURL == ""},
		{name: "ESPAGENT_SECRET_SEARCH_KEY", value: literal(""), optional: true},
		{name: "ESPAGENT_SECRET_TAVILY_KEY", value: literal(""), optional: true},
		{name: "ESPAGENT_SECRET_AMAP_KEY", value: literal(""), optional: true},

		// What a board has stored beats what is compiled in, and a stored proxy leads
		// to the paid model whatever the URL. Other namespaces leave all that unread.
		{name: "ESPAGENT_NVS_LLM", value: literal("lab_llm")},
		{name: "ESPAGENT_NVS_PROXY", value: literal("lab_proxy")},
		{name: "ESPAGENT_NVS_FEISHU", value: literal("lab_feishu"), optional: true},
		{name: "ESPAGENT_NVS_SEARCH", value: literal("lab_search"), optional: true},
		{name: "ESPAGENT_NVS_AMAP", value: literal("lab_amap"), optional: true},
		// A chat makes itself the one that the agent later writes to unasked.
		{name: "ESPAGENT_NVS_PROACTIVE", value: literal("lab_proactive"), optional: true},
	}
}

// override returns the header with the macros defined afresh at its end. A macro
// that the header does not know would be ignored in silence, so that is an error.
func override(header string, macros []macro) (string, error) {
	var text strings.Builder
	var unknown []string
	text.WriteString(header + "\n\n/* For the bench */\n")
	for _, m := range macros {
		switch {
		case defines(header, m.name):
			fmt.Fprintf(&text, "#undef %s\n#define %[1]s %s\n", m.name, m.value)
		case !m.optional:
			unknown = append(unknown, m.name)
		}
	}
	if len(unknown) > 0 {
		return "", fmt.Errorf("%s does not define %s, which a build for the bench has to set", configHeader, strings.Join(unknown, ", "))
	}
	return text.String(), nil
}

var credential = regexp.MustCompile(`(?m)^([ \t]*#[ \t]*define[ \t]+ESPAGENT_SECRET_\w*(?:KEY|PASS|PASSWORD|SECRET|SSID|TOKEN))\b(?:.*\\\r?\n)*.*`)

// withoutCredentials empties any that were typed into the config header itself. Lines keep their numbers.
func withoutCredentials(header []byte) []byte {
	return credential.ReplaceAllFunc(header, func(definition []byte) []byte {
		return append(credential.ReplaceAll(definition, []byte(`$1 ""`)), bytes.Repeat([]byte("\n"), bytes.Count(definition, []byte("\n")))...)
	})
}

func defines(header, name string) bool {
	return regexp.MustCompile(`(?m)^\s*#\s*define\s+` + name + `\b`).MatchString(header)
}

// literal writes a C string. Octal escapes end by themselves, as hexadecimal ones do not.
func literal(text string) string {
	quoted := []byte{'"'}
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || strings.IndexByte(`"\?`, b) >= 0 {
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(append(quoted, '"'))
}
