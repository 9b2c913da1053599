package console

import (
	"maps"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/build"
	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/chat"
	"meshbench/rig/record"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// rows are those of config_show, by label, each with its value and source.
type rows map[string]string

var row = regexp.MustCompile(`(?m)^ +(\w[\w ]*?) *: (.*)$`)

func shown(t *step.Trial, role wire.Role) rows {
	all := rows{}
	for _, groups := range row.FindAllStringSubmatch(t.Console(role, "config_show").Text, -1) {
		all[groups[1]] = strings.Join(strings.Fields(groups[2]), " ")
	}
	return all
}

// expectShown names the rows that differ, which is easier to read than both tables.
func expectShown(t *step.Trial, want rows, when string) {
	got := shown(t, wire.Coordinator)
	maps.DeleteFunc(got, func(label, value string) bool { return want[label] == value })
	Expect(got).To(BeEmpty(), "rows that are wrong %s", when)
}

func stored(value string) string { return value + " [NVS]" }

// The bench masks these rows as they arrive, so only their source can be read.
var storedSecret = stored(record.Masked)

// expectIdentities checks that each board shows its own name, role and topics.
func expectIdentities(t *step.Trial) {
	for _, board := range t.Rig.Boards() {
		role, topic := board.Identity().Role, wire.DefaultPrefix.Full
		got, id := shown(t, role), role.NodeID()
		for label, want := range map[string]string{
			"Node ID": id + " [build]", "Node Caps": role.Capabilities() + " [build]",
			"WiFi SSID": wire.HostWiFiSSID + " [build]", "Proxy Port": "(empty) [not set]", "Search Key": "(empty) [not set]",
			"MQTT State": topic(wire.NodeState(id)), "MQTT Telemetry": topic(wire.NodeTelemetry(id)),
			"MQTT Command": topic(wire.NodeCommand(id)), "MQTT Role Cmd": topic(wire.RoleCommand(role)),
		} {
			Expect(got[label]).To(Equal(want), "the %s's %s", role.Short(), label)
		}
	}
}

var _ = Describe("The console's settings", Needs(rig.NeedConsole, rig.NeedSimulation), func() {
	It("changes just the rows that each command names, keeps them over a restart, and drops them at a reset",
		ID("settings"), Restarts,
		FunctionFailure("A setting is not stored, moves another, or outlives a reset."),
		Trials(func(t *step.Trial) {
			expectIdentities(t)
			builtIn := shown(t, wire.Coordinator)
			want, name, key := maps.Clone(builtIn), t.NewID(), t.NewSecret(32)
			longest := strings.Repeat("n", 16) + " " + strings.Repeat("m", 15)
			proxy := func(host, port string) rows { return rows{"Proxy Host": stored(host), "Proxy Port": stored(port)} }
			for _, c := range []struct {
				line    string
				changes rows
			}{
				{"set_wifi my lab 2 " + key, rows{"WiFi SSID": stored("my lab 2"), "WiFi Pass": storedSecret}},
				{"set_wifi " + longest + " " + key, rows{"WiFi SSID": stored(longest)}},
				{"set_wifi " + wire.HostWiFiSSID + " " + wire.HostWiFiPassword, rows{"WiFi SSID": stored(wire.HostWiFiSSID)}},
				{"set_api_key " + key, rows{"API Key": storedSecret}},
				{"set_model a-longer-" + name, rows{"Model": stored("a-longer-" + name)}},
				{"set_model " + name, rows{"Model": stored(name)}},
				{"set_model_provider openai", rows{"Provider": stored("openai")}},
				{"set_search_key " + key, rows{"Search Key": storedSecret}},
				{"set_tavily_key " + key, rows{"Tavily Key": storedSecret}},
				{"set_amap_key " + key, rows{"Amap Key": storedSecret}},
				{"set_amap_location Chaoyang 110105", rows{"Amap Loc": stored("Chaoyang"), "Amap Code": stored("110105")}},
				{"proactive_set_target websocket " + name, rows{"Proactive Ch": stored("websocket"), "Proactive ID": stored(name)}},
				{"set_proxy first.bench 1 socks5", proxy("first.bench", "1")},
				{"clear_proxy", rows{"Proxy Host": builtIn["Proxy Host"], "Proxy Port": builtIn["Proxy Port"]}},
				{"set_proxy second.bench 65535", proxy("second.bench", "65535")},
			} {
				t.ConsoleWithin(0, wire.Coordinator, c.line)
				maps.Copy(want, c.changes)
				expectShown(t, want, "after "+c.line)
			}

			t.Restart(wire.Coordinator)
			expectShown(t, want, "after a restart")

			t.Scratch("kept")
			run(t, "config_reset")
			expectShown(t, builtIn, "after a reset")
			t.Restart(wire.Coordinator)
			expectShown(t, builtIn, "after a reset and a restart")
			Expect(t.ReadFile(step.ScratchFile).Text).To(Equal("kept"), "a reset must leave the files")
		}))

	It("shows that a key of 164 characters is stored", ID("long-key-shown"), Hardening,
		HardeningFailure("A long API key is in use, but config_show says that it is not."),
		Trials(func(t *step.Trial) {
			run(t, "set_api_key", t.NewSecret(164))
			Expect(shown(t, wire.Coordinator)["API Key"]).To(Equal(storedSecret), "the key is not shown as stored")
		}))

	It("drops the Feishu credentials at a reset, like every other setting",
		ID("feishu-login-reset"), Needs(rig.NeedFeishu), Restarts, Hardening,
		SafetyFailure("A board that was reset still holds its owner's Feishu credentials."),
		Trials(func(t *step.Trial) {
			run(t, "set_feishu_creds", "cli_"+t.NewID(), t.NewSecret(32))
			run(t, "config_reset")
			t.Restart(wire.Coordinator)
			t.Rig.Feishu.Offer(chat.Terms{AppID: build.FeishuAppID, AppSecret: build.FeishuAppSecret})
			Expect(t.Console(wire.Coordinator, "feishu_send", "oc_"+t.ID, "Hello.")).To(step.Return(``), "the credentials outlived the reset")
		}))
})
