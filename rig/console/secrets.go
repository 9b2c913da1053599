package console

import (
	"strings"

	"meshbench/firmware/wire"
	"meshbench/rig/record"
)

// PaidKey begins the API keys of both providers that the firmware supports. It
// is no secret, and is left readable so that a rig can tell when a prompt would cost money.
const PaidKey = "sk-"

// SecretsIn returns the secret that a command stores, as the board reads it, and
// the arguments as they are typed and echoed, with whatever quotes and escapes.
func SecretsIn(command string) []string {
	args := wire.SplitArgs(command)
	if len(args) < 2 {
		return nil
	}
	switch args[0] {
	case "set_wifi", "set_feishu_creds", "set_api_key", "set_search_key", "set_tavily_key", "set_amap_key":
		_, typed, _ := strings.Cut(command, args[0])
		return []string{args[len(args)-1], strings.TrimSpace(typed)}
	}
	return nil
}

// maskSetting hides a secret in a row of config_show. The firmware shows four
// characters of each, and the whole of a short one.
func maskSetting(line string) string {
	label, value, _ := strings.Cut(line, ": ")
	switch strings.TrimSpace(label) {
	case "WiFi Pass", "API Key", "Search Key", "Tavily Key", "Amap Key":
		if strings.HasPrefix(value, "(empty)") {
			return line
		}
		source := ""
		if at := strings.LastIndex(value, "  ["); at >= 0 {
			source = value[at:]
		}
		if strings.HasPrefix(value, PaidKey) && strings.Contains(value, "****") {
			return label + ": " + PaidKey + record.Masked + source
		}
		return label + ": " + record.Masked + source
	}
	return line
}
