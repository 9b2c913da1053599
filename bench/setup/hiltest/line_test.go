package hiltest

import (
	"fmt"
	"net"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"meshbench/firmware/wire"
	"meshbench/reports/report"
)

var logLine = regexp.MustCompile(`[IWE] \(\d+\) \S+: `)

func TestAwkwardLinesGiveTheSameResult(t *testing.T) {
	t.Parallel()
	const idle = "I (5123) sensor_mqtt: 温度 is 24.0\r\n"
	for name, meddle := range map[string]func(*relay){
		"a log line lands inside every echo, reply and prompt": func(r *relay) {
			r.onOutput(func(line string) string {
				if logLine.MatchString(line) {
					return line
				}
				middle := len(strings.TrimRight(line, "\r\n")) / 2
				return idle + line[:middle] + idle + line[middle:] + idle
			})
		},
		"noise and 100 KiB with no newline precede the ready line": func(r *relay) {
			r.onOutput(func(line string) string {
				if strings.Contains(line, "ESPAgent is ready") {
					return "\x00\xff\xfe\x1b\x80" + strings.Repeat("\xe0x", 50<<10) + line
				}
				return line
			})
		},
		"coloured output arrives a byte at a time": func(r *relay) {
			r.onOutput(func(line string) string {
				if at := logLine.FindStringIndex(line); at != nil && strings.HasSuffix(line, "\n") {
					line = line[:at[0]] + "\x1b[0;32m" + strings.TrimRight(line[at[0]:], "\r\n") + "\x1b[0m\r\n" + idle
				}
				for i := range len(line) {
					r.print(line[i : i+1])
				}
				return ""
			})
		},
		"the first bytes after each boot are lost": func(r *relay) {
			deaf := 40
			r.onInput(func(line string) string {
				lost := min(deaf, len(line))
				if deaf -= lost; line == "restart\n" {
					deaf = 40
				}
				return line[lost:]
			})
		},
		"an earlier build's crashes and replies are still in the buffer": func(r *relay) {
			r.print(strings.Repeat(bootText("old", "0123456789abcdef")+panicText, 3) +
				prompt + "config_show\r\n  Node Role     : edge_agent  [build]\r\n" + prompt)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			b.settings = strings.Replace(b.settings, "patience: 5s", "patience: 1m", 1) // a write for each byte is slow
			for _, board := range b.boards {
				meddle(board.relay)
			}
			got := b.runs(0, sensorRead, statusLight, missingAllow)
			for _, id := range []string{sensorRead, statusLight, missingAllow} {
				b.Expect(got.scenario(id).Status).To(bePassed)
			}
			b.Expect(got.Build.Label).To(equal("emulated-ideal"))
		})
	}
}

func TestRewordedLogsOfAMixedRelease(t *testing.T) {
	t.Parallel()
	// Risk is scored, as in LATE, but commands are sent once, as in REF.
	b := newBench(t, func(env *wire.NodeEnv) {
		if env.Release = "ref"; env.Role == wire.Guardian {
			env.Release = "late"
		}
	})
	reword := strings.NewReplacer("ESPAgent is ready", "agent up", "MQTT publish ", "tx ", "command executed: id=", "command done #")
	for _, board := range b.boards {
		board.onOutput(reword.Replace)
	}
	b.settings += `  patterns:
    ready: ^agent up
    published: '^tx (\S+): (.*)'
    executed: '^Mesh \w+ command done #(\S*) action=\S* status=(\S+) result=(.*)'
`
	got := start(t, b.rigFile(), sensorRead, statusLight, "policy/risk-score").judged()
	b.Expect(got.scenario(statusLight).Status).To(bePassed)
	b.Expect(got.scenario("policy/risk-score").Status).To(bePassed)
	b.Expect(got.Build.Label).To(equal("emulated-ref+emulated-late"))
}

func TestConsolesBehindSer2netWithMosquitto(t *testing.T) {
	t.Parallel()
	broker := freeAddress(t)
	mosquitto(t, broker)
	b := benchOn(t, broker, wire.MeshRoles())
	var configuration string
	for i, board := range b.boards {
		address := freeAddress(t)
		host, port, _ := net.SplitHostPort(address)
		configuration += fmt.Sprintf("connection: &board%d\n  accepter: tcp(nodelay),%s,%s\n  connector: serialdev(nouucplock),%s,115200n81,local\n"+
			"  options:\n    kickolduser: true\n    chardelay: false\n", i, host, port, board.port)
		board.port = "tcp://" + address
	}
	daemon(t, "ser2net", configuration, "-n")
	awaitListener(t, strings.TrimPrefix(b.boards[3].port, "tcp://"))

	got := b.runs(0, sensorRead, statusLight, missingAllow, "resilience/oversize-packet")
	b.Expect(got.scenario(missingAllow).Status).To(bePassed)
	b.Expect(got.scenario("resilience/oversize-packet").Reason).To(contain("a way to reset a hung board"))
}

func TestAMuteConsoleIsNeverTheFirmwaresFault(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	coordinator := b.board(wire.Coordinator)
	var mute, struck atomic.Bool
	coordinator.onCommand("mesh_send_command {\"action\":\"set_status_light", func() { mute.Store(!struck.Swap(true)) })
	coordinator.onOutput(func(line string) string {
		if mute.Load() {
			return ""
		}
		return line
	})
	coordinator.settings = "power: {cycle: " + command(t, func() { mute.Store(false); coordinator.powerCycle(t) }) + "}"

	got := b.runs(3, statusLight)
	b.Expect(got.scenario(statusLight).Status).To(equal(report.Error))
	b.Expect(got.scenario(statusLight).Reason).To(contain("is mute, though the board is alive on MQTT"))
	b.Expect(mute.Load()).To(equal(false), "the power command recovers it")
}
