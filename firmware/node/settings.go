package node

import (
	"context"
	"fmt"
	"io"
	"strings"

	"meshbench/firmware/node/flash"
	"meshbench/firmware/node/shell"
	"meshbench/firmware/wire"
)

// setting is a row of config_show. NVS beats the value that was built in.
type setting struct {
	label  string
	key    flash.Key
	built  string
	secret bool
}

func (f *firmware) settings() []setting {
	return []setting{
		{label: "WiFi SSID", key: flash.WiFiSSID},
		{label: "WiFi Pass", key: flash.WiFiPassword, secret: true},
		{label: "API Key", key: flash.APIKey, built: f.env.APIKey, secret: true},
		{label: "Model", key: flash.Model},
		{label: "Provider", key: flash.Provider, built: "anthropic"},
		{label: "Proxy Host", key: flash.ProxyHost},
		{label: "Proxy Port", key: flash.ProxyPort},
		{label: "Search Key", key: flash.SearchKey, secret: true},
		{label: "Tavily Key", key: flash.TavilyKey, secret: true},
		{label: "Amap Key", key: flash.AmapKey, secret: true},
		{label: "Amap Loc", key: flash.AmapLocation},
		{label: "Amap Code", key: flash.AmapCode},
		{label: "Node ID", built: f.identity.NodeID},
		{label: "Node Role", built: string(f.identity.Role)},
		{label: "Node Loc", built: f.identity.Location},
		{label: "Node Caps", built: f.identity.Capabilities},
		{label: "Node Duties", built: f.identity.Responsibilities},
	}
}

func proactiveSettings() []setting {
	return []setting{{label: "Proactive Ch", key: flash.ProactiveChannel}, {label: "Proactive ID", key: flash.ProactiveChatID}}
}

func (s setting) show(nvs *flash.NVS) string {
	const shownInClear, shownOfSecret = 6, 4
	value, source := nvs.Get(s.key), "NVS"
	if value == "" {
		value, source = s.built, "build"
	}
	switch {
	case value == "":
		value, source = "(empty)", "not set"
	case s.secret && len(value) > shownInClear:
		value = value[:shownOfSecret] + "****"
	}
	return fmt.Sprintf("%s  [%s]", value, source)
}

func (f *firmware) showSettings(_ context.Context, out io.Writer, _ []string) bool {
	row := func(label, value string) { fmt.Fprintf(out, "  %-14s: %s\n", label, value) }
	fmt.Fprintln(out, "=== Current Configuration ===")
	for _, s := range f.settings() {
		row(s.label, s.show(f.flash.NVS))
	}
	id, prefix := f.identity.NodeID, f.env.Prefix
	row("MQTT State", prefix.Full(wire.NodeState(id)))
	row("MQTT Telemetry", prefix.Full(wire.NodeTelemetry(id)))
	row("MQTT Command", prefix.Full(wire.NodeCommand(id)))
	row("MQTT Role Cmd", prefix.Full(wire.RoleCommand(f.identity.Role)))
	for _, s := range proactiveSettings() {
		row(s.label, s.show(f.flash.NVS))
	}
	fmt.Fprintln(out, strings.Repeat("=", 29))
	return true
}

func (f *firmware) resetSettings(_ context.Context, out io.Writer, _ []string) bool {
	var keys []flash.Key
	for _, s := range append(f.settings(), proactiveSettings()...) {
		keys = append(keys, s.key)
	}
	return confirm(out, f.flash.NVS.Erase(keys...), "All NVS config cleared. Build-time defaults will be used on restart.")
}

func (f *firmware) setWiFi(_ context.Context, out io.Writer, args []string) bool {
	last := len(args) - 1
	ssid := strings.Join(args[:last], " ")
	err := f.flash.NVS.Set(flash.WiFiSSID, ssid)
	if err == nil {
		err = f.flash.NVS.Set(flash.WiFiPassword, args[last])
	}
	return confirm(out, err, "WiFi credentials saved to SSID: "+ssid+"\nRestart to apply.")
}

func (f *firmware) settingCommands() []shell.Command {
	return []shell.Command{
		{Name: "set_wifi", Hint: "<ssid> <password>", Help: "Store Wi-Fi credentials, which an emulated node only shows", Run: f.setWiFi},
		{Name: "config_show", Help: "Show the settings, and where each comes from", Run: f.showSettings},
		{Name: "config_reset", Help: "Erase the stored settings", Run: f.resetSettings},
	}
}

func confirm(out io.Writer, err error, done string) bool {
	if err != nil {
		fmt.Fprintln(out, "Failed to write NVS:", err)
		return false
	}
	fmt.Fprintln(out, done)
	return true
}
