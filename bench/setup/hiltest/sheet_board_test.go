package hiltest

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// What a board prints, as ESP-IDF's and ESPAgent's sources have it. None of it
// comes from the emulator, so the two cannot be wrong together.
const (
	romText    = "ESP-ROM:esp32s3-20210327\r\nBuild:Mar 27 2021\r\nrst:0xc (RTC_SW_CPU_RST),boot:0x8 (SPI_FAST_FLASH_BOOT)\r\n"
	loaderText = "ESP-ROM:esp32s3-20210327\r\nBuild:Mar 27 2021\r\nrst:0x1 (POWERON),boot:0x0 (DOWNLOAD(USB/UART0))\r\nwaiting for download\r\n"
	panicText  = "Guru Meditation Error: Core  1 panic'ed (LoadProhibited). Exception was unhandled.\r\n\r\n" +
		"Backtrace: 0x42008a10:0x3fc9a1b0 0x42008b44:0x3fc9a1d0\r\n\r\nELF file SHA256: 0123456789abcdef\r\n\r\nRebooting...\r\n"
	brownoutText = "E (812) BOD: Brownout detector was triggered\r\n"
	consoleText  = "\x1b[5n\r\nType 'help' to get the list of commands.\r\r\n" + prompt +
		"I (1320) cli: Serial CLI started\r\nI (1330) ESPAgent: Waiting for WiFi connection...\r\n"
	readyText = consoleText + "I (3410) wifi: Connected! IP: 127.0.0.1\r\n" +
		"W (3500) sensor_mqtt: Sensor MQTT disabled: ESPAGENT_SECRET_SENSOR_MQTT_BROKER is empty\r\n" +
		"I (3520) ESPAgent: ESPAgent is ready. Type 'help' for CLI commands.\r\n"
	onboardingText = consoleText + "W (31330) ESPAgent: Entering WiFi onboarding mode...\r\n"

	configText = "=== Current Configuration ===\r\n" +
		"  WiFi SSID     : lab  [NVS]\r\n  WiFi Pass     : s3cr3t  [NVS]\r\n  API Key       : sk-a****  [NVS]\r\n" +
		"  Provider      : anthropic  [build]\r\n  Proxy Host    : (empty)  [not set]\r\n" +
		"  Node ID       : esp32s3-%[1]s-01  [build]\r\n  Node Role     : %[1]s_agent  [build]\r\n" +
		"  MQTT State    : espagent/nodes/esp32s3-%[1]s-01/state\r\n=============================\r\n"
	heapText = "Internal free: 181240 bytes\r\nPSRAM free:    8123456 bytes\r\nTotal free:    8304696 bytes\r\n"
)

func bootText(version, elfHash string) string {
	return romText + fmt.Sprintf("I (612) app_init: App version:      %s\r\nI (620) app_init: ELF file SHA256:  %s...\r\n", version, elfHash)
}

// sheetBoard is a console with a few commands, and a stock image's settings.
type sheetBoard struct {
	socket
	role string

	state sync.Mutex
	// boot is all that the next boot prints. Without a prompt in it, the board hangs.
	boot string
	hung bool
	// flashed, if set, gives boot afresh at each reset.
	flashed func() string
	// smart is set while the board runs on from a boot under a terminal.
	smart bool
	// fatal, if set, is a command on which it panics.
	fatal    string
	commands []string
	// answers replace what it does for some commands, after their echo.
	answers map[string]func(say func(string))
	// hangUp ends its terminal server's connection. It must be called within change.
	hangUp func()
}

func newSheetBoard(t *testing.T, role, boot string) *sheetBoard {
	t.Helper()
	b := &sheetBoard{socket: socket{t: t}, role: role, boot: boot, answers: map[string]func(func(string)){}}
	b.serve = func(typed io.Reader) { b.repl(typed, b.print) }
	dir := t.TempDir()
	b.plug(filepath.Join(dir, role+filepath.Base(filepath.Dir(dir))))
	t.Cleanup(b.unplug)
	return b
}

// serveTCP puts the board behind a terminal server, and returns its port. Opened
// is called for each connection, with what prints on it.
func (b *sheetBoard) serveTCP(opened func(say func(string))) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(b.t, err)
	b.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			say := func(text string) { _, _ = fmt.Fprint(conn, text) }
			b.change(func() { b.hangUp = func() { _ = conn.Close() } })
			opened(say)
			b.repl(conn, say)
			_ = conn.Close()
		}
	}()
	return "tcp://" + listener.Addr().String()
}

func (b *sheetBoard) change(do func()) {
	b.state.Lock()
	defer b.state.Unlock()
	do()
}

func (b *sheetBoard) on(command string, answer func(say func(string))) {
	b.change(func() { b.answers[command] = answer })
}

func (b *sheetBoard) received() (commands []string) {
	b.change(func() { commands = append(commands, b.commands...) })
	return commands
}

// reset must be called within change.
func (b *sheetBoard) reset(say func(string)) {
	if b.flashed != nil {
		b.boot = b.flashed()
	}
	b.hung, b.smart = !strings.Contains(b.boot, prompt), false
	say(b.boot)
}

func (b *sheetBoard) repl(typed io.Reader, say func(string)) {
	input := bufio.NewReader(typed)
	for {
		if _, err := input.Peek(1); err != nil {
			return
		}
		var smart bool
		if b.change(func() { smart = b.smart }); smart {
			// It has asked where the cursor is, and asks again, before each prompt.
			_, _ = input.ReadString('R')
			say("\x1b[999C\x00\x1b[6n\x00")
			_, _ = input.ReadString('R')
			say("\x1b[79D" + prompt)
		}
		line, _ := input.ReadString('\n')
		b.change(func() { b.answer(strings.TrimSuffix(line, "\n"), say) })
	}
}

func (b *sheetBoard) answer(command string, say func(string)) {
	if b.hung {
		return
	}
	b.commands = append(b.commands, command)
	say(command + "\r\n")
	if command == b.fatal && command != "" {
		say(panicText)
		b.reset(say)
		return
	}
	if answer := b.answers[command]; answer != nil {
		answer(say)
		return
	}
	switch command {
	case "restart":
		say("Restarting...\r\n")
		b.reset(say)
		return
	case "config_show":
		say(fmt.Sprintf(configText, b.role))
	case "heap_info":
		say(heapText)
	case "wifi_status":
		say("WiFi connected: yes\r\nIP: 127.0.0.1\r\n")
	default:
		say("Unrecognized command\r\n")
	}
	if b.smart {
		say("\x1b[6n\x00")
	} else {
		say(prompt)
	}
}
