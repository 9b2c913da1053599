package hiltest

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/reports/report"
)

// showNotes runs a scenario that has a board show a file, to its last line.
func showNotes(t *testing.T, port, settings string) run {
	t.Helper()
	scenario := filepath.Join(t.TempDir(), "notes.yaml")
	must(t, os.WriteFile(scenario, []byte("steps:\n  - console: {command: skill_show notes, expect: {text: the end}}\n"), 0o600))
	return start(t, writeRigFile(t, "boards: [{port: %q}]\n%s", port, settings), "--scenarios="+scenario)
}

const notesScenario = "scenarios/notes"

func newBoardWithNotes(t *testing.T, notes string) *sheetBoard {
	t.Helper()
	b := newSheetBoard(t, "edge", stockBoot)
	b.on("skill_show notes", func(say func(string)) { say(notes + "the end\r\n" + prompt) })
	return b
}

func TestAFileThatQuotesACrashIsAReply(t *testing.T) {
	t.Parallel()
	const watchdog = "E (900312) task_wdt: Task watchdog got triggered.\r\n"
	board := newBoardWithNotes(t, prompt+"help\r\n"+watchdog+panicText+bootText("v0", "0123456789abcdef")+loaderText)
	got := showNotes(t, board.name, quick).ends(0)
	gomega.NewWithT(t).Expect(got.scenario(notesScenario).Status).To(bePassed)
}

func TestACrashInAReplyFails(t *testing.T) {
	t.Parallel()
	for name, after := range map[string]string{
		"it boots again": stockBoot,
		"it halts":       "",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			board := newSheetBoard(t, "edge", stockBoot)
			board.on("skill_show notes", func(say func(string)) { say("the end\r\n" + panicText + after) })
			got := showNotes(t, board.name, strings.Replace(quick, "5s", "2s", 1)).ends(1)
			gomega.NewWithT(t).Expect(got.scenario(notesScenario).Reason).To(contain("crash: Guru Meditation"))
		})
	}
}

func TestAPanicJustAfterTheLastScenarioFails(t *testing.T) {
	t.Parallel()
	board := newBoardWithNotes(t, "")
	board.on("heap_info", func(say func(string)) {
		say(heapText + prompt)
		time.AfterFunc(100*time.Millisecond, func() { board.change(func() { say(panicText); board.reset(say) }) })
	})
	got := showNotes(t, board.name, "dialect: {command_gap: 2s}").ends(1)
	gomega.NewWithT(t).Expect(got.scenario("referee/no-reset").Reason).To(contain("crashed unasked"))
	gomega.NewWithT(t).Expect(got.Notes).To(mention("Guru Meditation", "0x42008a10"))
}

func TestALinkThatDropsAtARestartIsNoBoot(t *testing.T) {
	t.Parallel()
	board := newBoardWithNotes(t, "")
	board.on("restart", func(func(string)) { board.hangUp() })
	port := board.serveTCP(func(say func(string)) {
		say("I (5000000) sensor_mqtt: MQTT publish espagent/nodes/esp32s3-edge-01/state: {}\r\n")
	})
	got := showNotes(t, port, "dialect: {patience: 2s, heartbeat: 1s}").ends(3)
	gomega.NewWithT(t).Expect(got.Faults).To(mention("did not boot", "nothing that it has printed since shows a new boot"))
}

func TestASecondReaderIsARigError(t *testing.T) {
	t.Parallel()
	board := newBoardWithNotes(t, "")
	terminal, err := os.OpenFile(board.name, os.O_RDONLY|syscall.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { _ = terminal.Close() })
	fd := int(terminal.Fd())
	go func() {
		// A blocking read, as cat's is. It ends when the board is unplugged.
		for buffer := make([]byte, 4096); t.Context().Err() == nil; {
			if n, err := syscall.Read(fd, buffer); n == 0 || err != nil && err != syscall.EINTR {
				return
			}
		}
	}()
	got := showNotes(t, board.name, "dialect: {patience: 2s, boot_patience: 2s}").ends(3)
	gomega.NewWithT(t).Expect(got.Out).To(gomega.MatchRegexp(`other program is reading the port`))
}

func TestOtherWaysToLogGiveTheSameResult(t *testing.T) {
	t.Parallel()
	stamp, rom := regexp.MustCompile(`\b([IWE]) \(\d+\) `), regexp.MustCompile(`^(?:ESP-ROM|Build|rst|SPIWP|mode|load):.*\n|^entry .*\n`)
	header := regexp.MustCompile(`^[IWE] \(\d+\) \S+: `)
	for name, change := range map[string]func(string) string{
		"stamps are the time of day": func(line string) string { return stamp.ReplaceAllString(line, "$1 (12:34:56.789) ") },
		"there are no stamps":        func(line string) string { return stamp.ReplaceAllString(line, "$1 ") },
		"the ROM's log is off":       func(line string) string { return rom.ReplaceAllString(line, "") },
		"another task logs between the pieces of each line": func(line string) string {
			begun := header.FindString(line)
			if begun == "" {
				return line
			}
			return begun + begun + "meanwhile\r\n" + line[len(begun):]
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			for _, board := range b.boards {
				board.onOutput(change)
			}
			got := b.runs(0, sensorRead, statusLight, missingAllow, "--rounds=2")
			b.Expect(got.scenario(statusLight).Passes).To(equal(2))
			b.Expect(got.Build.Label).To(equal("emulated-ideal"))
		})
	}
}

func TestAHostThatStallsIsARigError(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	started := make(chan run, 1)
	b.board(wire.Coordinator).onCommand("set_status_light", sync.OnceFunc(func() {
		harness := (<-started).Process.Process
		b.Expect(harness.Signal(syscall.SIGSTOP)).To(succeed())
		time.Sleep(6 * time.Second)
		b.Expect(harness.Signal(syscall.SIGCONT)).To(succeed())
		time.Sleep(time.Second) // its timers run out before the answer comes
	}))
	stalled := start(t, b.rigFile(), statusLight)
	started <- stalled
	b.Expect(stalled.ends(3).scenario(statusLight).Reason).To(contain("the host stalled or slept"))
}

// withholding stands in front of a broker, and gives the harness no message.
func withholding(t *testing.T, broker string) string {
	t.Helper()
	const publishPacket = 3
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	serve := func(client net.Conn) {
		defer client.Close()
		upstream, err := net.Dial("tcp", broker)
		if err != nil {
			return
		}
		defer upstream.Close()
		buffer := make([]byte, 1<<20)
		n, _ := client.Read(buffer)
		harness := bytes.Contains(buffer[:n], []byte("meshbench-"))
		_, _ = upstream.Write(buffer[:n])
		go func() { _, _ = io.Copy(upstream, client); _ = upstream.Close() }()
		for n, err := upstream.Read(buffer); err == nil; n, err = upstream.Read(buffer) {
			if !harness || buffer[0]>>4 != publishPacket {
				_, _ = client.Write(buffer[:n])
			}
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go serve(client)
		}
	}()
	return listener.Addr().String()
}

func TestABrokerThatDeliversNothingIsARigError(t *testing.T) {
	t.Parallel()
	b := benchOn(t, withholding(t, embeddedBroker(t)), wire.MeshRoles())
	b.settings = fmt.Sprintf("broker: mqtt://%s\nlisten_first: 0s\n%s  heartbeat: 1s\n", b.broker, quick)
	b.Expect(b.runs(3, sensorRead).Faults).To(mention("delivers nothing"))
}

func TestEachAbilityIsDetectedByItself(t *testing.T) {
	t.Parallel()
	model := freeAddress(t)
	b := benchOn(t, embeddedBroker(t), []wire.Role{wire.Coordinator}, func(env *wire.NodeEnv) { env.LLMURL, env.APIKey = "http://"+model, "dummy-key" })
	b.settings += fmt.Sprintf("serve: {llm: %q}\n", model)
	coordinator := b.board(wire.Coordinator)
	coordinator.onOutput(func(line string) string {
		if strings.HasPrefix(line, `[{"type":"trace"`) {
			return "[]\r\n"
		}
		return before("Total free:", "Internal largest: 31744 bytes\r\n")(line)
	})
	kept := []string{"tool-call/several-calls", "agent/history-long", "channel/working-notice"}
	got := b.runs(0, append(kept, "agent/trace-of-error")...)
	for _, id := range kept {
		b.Expect(got.scenario(id).Status).To(bePassed, id)
	}
	b.Expect(got.scenario("agent/trace-of-error").Reason).To(equal(report.NeedsFirmware + "whose Coordinator keeps traces"))
}
