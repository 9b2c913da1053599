package rigfile_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"meshbench/bench/config/rigfile"
	"meshbench/firmware/userfile"
	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/dialect"
	"meshbench/rig/hil"
)

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rig.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, path string) rigfile.File {
	t.Helper()
	file, err := rigfile.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestSamplesReadTheSameWhenSavedOnWindows(t *testing.T) {
	samples, _ := filepath.Glob("../../../examples/rigs/*.yaml")
	if len(samples) == 0 {
		t.Fatal("no samples")
	}
	for _, sample := range samples {
		text, err := os.ReadFile(sample)
		if err != nil {
			t.Fatal(err)
		}
		saved := write(t, "\uFEFF\r\n"+strings.ReplaceAll(string(text), "\n", "\r\n\r\n# a comment\r\n"))
		if diff := cmp.Diff(read(t, sample), read(t, saved), cmpopts.IgnoreUnexported(rigfile.File{}), cmpopts.IgnoreTypes(userfile.Position{}), cmp.Transformer("text", patternText)); diff != "" {
			t.Errorf("%s:\n%s", sample, diff)
		}
	}
}

func patternText(pattern *regexp.Regexp) string {
	if pattern == nil {
		return ""
	}
	return pattern.String()
}

func TestEachMistakeGetsItsLineAndCause(t *testing.T) {
	const board = "boards:\n  - port: /dev/ttyUSB0\n"
	for text, want := range map[string]string{
		"boards:\n  - prot: /dev/ttyUSB0\n":                             `:2:5: unknown key "prot"; did you mean "port"?`,
		"boards:\n  - role: sensor\n":                                   ":2:5: boards[0].port: is required",
		board + "  - port: /dev/../dev/ttyUSB0\n":                       ":3:11: boards[1].port: is the port of an earlier board",
		board + "  - port: tcp://bench\n":                               ":3:11: boards[1].port: expected tcp://host:port",
		board + "  - port: rfc2217://bench:4000\n":                      ":3:11: boards[1].port: expected a serial device",
		board + strings.Repeat("  - port: x\n", 4):                      ":6:5: boards[4]: a bench has at most 4",
		board + "    role: sensr\n":                                     `:3:11: boards[0].role: there is no role "sensr": did you mean "sensor"?`,
		board + "    gateway: 127.0.0.1\n":                              ":3:14: boards[0].gateway: expected host:port",
		board + "    power:\n      on: relay on\n":                      "boards[0].power: give either cycle, or both on and off",
		board + "broker: 127.0.0.1:1883\n":                              ":3:9: broker: expected mqtt://host:port",
		board + "broker: mqtt://me:hunter2@127.0.0.1:0\n":               ":3:9: broker: expected mqtt://host:port",
		board + "private: true\n":                                       ":3:10: private: needs a broker",
		board + "broker: mqtt://a:1\nserve: {broker: a:1}":              "serve.broker: give either broker or serve.broker",
		board + "mesh_key: hunter2\n":                                   ":3:11: mesh_key: expected",
		board + "mesh_key: {env: $hunter2}\n":                           "mesh_key.env: give the variable's name, without a $",
		board + "mesh_key: {file: ~/key}\n":                             "mesh_key.file: give the whole path",
		board + "    power: {cycle: x, rest: 2s}\n":                     "boards[0].power.rest: is the time between off and on",
		board + "    role: Sensor\n  - {port: b, role: sensor_agent}\n": "boards[1].role: is the role of an earlier board",
		board + "pins: [4, 49]\n":                                       ":3:11: pins[1]: an ESP32-S3 has GPIO 0 to 48",
		board + "jumper: {control: 4}\n":                                "jumper: needs a control pin and a sensor pin",
		board + "jumper: {control: 4, sensor: 6}\n":                     "jumper.control: list it in pins too",
		board + "dialect:\n  patience: 0s\n":                            ":4:13: dialect.patience: is too small",
		board + "dialect:\n  patience: 30\n":                            ":4:13: dialect.patience: expected a duration",
		board + "dialect:\n  signing: v2\n":                             ":4:12: dialect.signing: expected basic or task",
		board + "dialect:\n  patterns:\n    ready: '('\n":               ":5:12: dialect.patterns.ready: error parsing regexp",
		board + "dialect:\n  patterns:\n    executed: ok\n":             ":5:15: dialect.patterns.executed: must capture the same groups",
	} {
		_, err := rigfile.Read(write(t, text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestOverridesChangeOnlyWhatTheyName(t *testing.T) {
	d := dialect.ForBoards()
	read(t, write(t, "dialect:\n  command_gap: 0s\n  patterns: {ready: ^up}\n")).Adjust(&d)
	if d.CommandGap != 0 || d.Patterns.Ready.String() != "^up" || d.LoopPeriod != 100*time.Millisecond || !d.Patterns.Connected.MatchString("MQTT connected to a:1") {
		t.Errorf("got %+v", d)
	}
	read(t, write(t, "dialect:\n  patterns:\n")).Adjust(&d)
	if d.Patterns.Ready == nil || d.Patience == 0 {
		t.Errorf("an empty section wiped the dialect: %+v", d)
	}
}

func TestKeysComeFromAVariableOrAFile(t *testing.T) {
	t.Setenv("BENCH_KEY", "current")
	path := write(t, "mesh_key: {env: BENCH_KEY}\nprevious_mesh_key: {file: old.key}\n")
	if _, _, err := read(t, path).Keys(); err == nil || !strings.Contains(err.Error(), ":2:27: previous_mesh_key.file") {
		t.Errorf("a missing file gave %v", err)
	}
	if err := os.WriteFile(filepath.Join(filepath.Dir(path), "old.key"), []byte("\uFEFFprevious\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if current, previous, err := read(t, path).Keys(); current != "current" || previous != "previous" || err != nil {
		t.Errorf("got %q, %q, %v", current, previous, err)
	}
}

func TestWhatABoardSaysStaysACommentInAStarterFile(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		said := rapid.String().Draw(r, "said") + "\nprivate: true"
		port := hil.Port("/dev/" + rapid.StringMatching(`[a-z #:'"\\é]{0,12}0`).Draw(r, "port"))
		text, err := rigfile.Starter([]rigfile.Found{{
			Port: port, Answer: hil.Answer{Identity: rig.Identity{Role: wire.Role(said), Prefix: wire.Prefix(said)}, IP: said},
		}})
		if err != nil {
			r.Fatal(err)
		}
		want := rigfile.File{Boards: []rigfile.Board{{Port: port}}}
		if diff := cmp.Diff(want, read(t, write(t, text)), cmpopts.IgnoreUnexported(rigfile.File{})); diff != "" {
			r.Fatal(diff)
		}
	})
}

func TestAStartersGatewayGoesToTheCoordinatorOnceUncommented(t *testing.T) {
	found := func(port hil.Port, role wire.Role, ip string) rigfile.Found {
		return rigfile.Found{Port: port, Answer: hil.Answer{Identity: rig.Identity{Role: role}, IP: ip}}
	}
	text, err := rigfile.Starter([]rigfile.Found{found("/dev/a", wire.Coordinator, "192.168.1.31"), found("/dev/b", wire.Sensor, "192.168.1.32")})
	if err != nil {
		t.Fatal(err)
	}
	want := []rigfile.Board{{Port: "/dev/a", Gateway: "192.168.1.31:18789"}, {Port: "/dev/b"}}
	if diff := cmp.Diff(want, read(t, write(t, strings.ReplaceAll(text, "#gateway", "gateway"))).Boards); diff != "" {
		t.Error(diff)
	}
}
