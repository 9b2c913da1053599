package node

import (
	"io"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"meshbench/firmware/board/wiring"
	"meshbench/firmware/wire"
)

func TestSettingsSurviveARestart(t *testing.T) {
	g, n := gomega.NewWithT(t), startNode(t, wire.NodeEnv{Role: wire.Sensor, Release: "ref"})
	n.next("rst:0x1 (POWERON),boot:0x8 (SPI_FAST_FLASH_BOOT)")
	n.next("app_init: App version:      emulated-ref")
	n.next("Sensor MQTT disabled: ESPAGENT_SECRET_SENSOR_MQTT_BROKER is empty")

	n.typeLine("set_wifi Lab Net correct-horse\nrestart")
	n.next("WiFi credentials saved to SSID: Lab Net")
	n.next("Restarting...")
	g.Expect(n.next()).To(gomega.Equal("ESP-ROM:esp32s3-20210327"))
	n.next("rst:0xc (RTC_SW_CPU_RST)")

	n.typeLine("config_show\nconfig_reset\nconfig_show")
	n.next("  WiFi SSID     : Lab Net  [NVS]")
	n.next("  WiFi Pass     : corr****  [NVS]")
	n.next("  Node Role     : sensor_agent  [build]")
	g.Expect(n.next("MQTT Role Cmd")).To(gomega.Equal("  MQTT Role Cmd : espagent/roles/sensor_agent/command"))
	n.next("  WiFi SSID     : (empty)  [not set]")
}

func TestHeapInfoFollowsTheRelease(t *testing.T) {
	for release, row := range map[string]string{"ideal": `^Total free:    \d+ bytes$`, "late": `^Total free:       \d+ bytes$`} {
		n := startNode(t, wire.NodeEnv{Role: wire.Control, Release: release})
		n.typeLine("heap_info")
		gomega.NewWithT(t).Expect(n.next("Total free")).To(gomega.MatchRegexp(row))
	}
}

func TestNodeEndsWithItsConsole(t *testing.T) {
	var out strings.Builder
	env := wire.NodeEnv{Role: wire.Edge, Timing: wire.Instant}
	g := gomega.NewWithT(t)
	g.Expect(wiring.Run(t.Context(), env, strings.NewReader("nonsense\n"), &out, run)).To(gomega.Succeed())
	g.Expect(out.String()).To(gomega.ContainSubstring("Unrecognized command\r\n"))
}

func TestBadEnvironmentIsNamed(t *testing.T) {
	for complaint, env := range map[string]wire.NodeEnv{
		`unknown role "sensor"`:  {Role: "sensor"},
		`unknown release "next"`: {Role: wire.Edge, Release: "next"},
		`unknown timing "fast"`:  {Role: wire.Edge, Timing: "fast"},
		"must be host:port":      {Role: wire.Edge, Broker: "127.0.0.1"},
		"probe: ":                {Role: wire.Edge, Timing: wire.Instant, Probe: "fd:x"},
	} {
		gomega.NewWithT(t).Expect(wiring.Run(t.Context(), env, strings.NewReader(""), io.Discard, run)).To(gomega.MatchError(gomega.ContainSubstring(complaint)))
	}
}
