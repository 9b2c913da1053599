package rig

import (
	"context"
	"io"
	"net"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/rig/dialect"
	"meshbench/rig/event"
	"meshbench/rig/record"
)

// What a board prints, as ESP-IDF's and ESPAgent's sources have it.
const (
	romBanner = "ESP-ROM:esp32s3-20210327\r\nBuild:Mar 27 2021\r\n"
	softCause = "rst:0xc (RTC_SW_CPU_RST),boot:0x8 (SPI_FAST_FLASH_BOOT)"
	softBoot  = romBanner + softCause + "\r\n"
	readyLine = "I (3520) ESPAgent: ESPAgent is ready. Type 'help' for CLI commands.\r\n"
	appLine   = "I (612) app_init: App version:      v1\r\n"
	noMQTT    = "W (3500) sensor_mqtt: Sensor MQTT disabled\r\n"
	halfALog  = `I (9120) sensor_mqtt: MQTT publish espagent/agent/timeline: {"event_id":"ev`

	guru      = "Guru Meditation Error: Core  1 panic'ed (LoadProhibited). Exception was unhandled."
	backtrace = "Backtrace: 0x42008a10:0x3fc9a1b0 0x42008b44:0x3fc9a1d0"
	panicTail = "\r\n\r\nCore  1 register dump:\r\nPC      : 0x42008a13  PS      : 0x00060130\r\n\r\n\r\n" + backtrace + "\r\n\r\nRebooting...\r\n"
	bodLine   = "E BOD: Brownout detector was triggered\r\n\r\n\r\n"
)

// afterReset returns what the harness makes of all that a board prints once it
// has been asked to reset: the vitals, and the incidents that are the board's own.
func afterReset(t *testing.T, printed string) (Vitals, []string) {
	t.Helper()
	g, setup := NewWithT(t), Setup{Recorder: record.New(), Dialect: dialect.ForBoards()}
	defer func() { g.Expect(setup.Recorder.Close()).To(Succeed()) }()
	host, chip := net.Pipe()
	cursor := setup.Recorder.Cursor()
	b, err := setup.open(t.Context(), Attachment{Dial: func(context.Context) (io.ReadWriteCloser, error) { return host, nil }})
	g.Expect(err).NotTo(HaveOccurred())

	b.ExpectReset()
	g.Expect(io.WriteString(chip, printed)).Error().NotTo(HaveOccurred())
	b.close()

	events, err := cursor.Rest()
	g.Expect(err).NotTo(HaveOccurred())
	var incidents []string
	for _, e := range events {
		if e.Incident != nil && e.Origin == event.Node {
			incidents = append(incidents, e.Incident.String())
		}
	}
	return b.Vitals(), incidents
}

func TestACrashIsToldWhereverItLands(t *testing.T) {
	const (
		overflow    = "***ERROR*** A stack overflow in task sensor_mqtt has been detected."
		sagCause    = "rst:0xf (BROWNOUT_RST),boot:0x8 (SPI_FAST_FLASH_BOOT)"
		coldCause   = "rst:0x1 (POWERON),boot:0x8 (SPI_FAST_FLASH_BOOT)"
		wdtCause    = "rst:0x8 (TG1WDT_SYS_RST),boot:0x8 (SPI_FAST_FLASH_BOOT)"
		smashed     = "Stack smashing protect failure!"
		noMemory    = "Mem alloc fail. size 0x00004000 caps 0x00001800"
		failedCheck = "ESP_ERROR_CHECK failed: esp_err_t 0x101 (ESP_ERR_NO_MEM) at 0x42008a10"
		corrupt     = "CORRUPT HEAP: Bad tail at 0x3fca1b20. Expected 0xbaad5678 got 0x00000000"
		abortTail   = "\r\n\r\n\r\n" + backtrace + "\r\n\r\nELF file SHA256: 9f86d0818\r\n\r\nRebooting...\r\n"
		triggered   = "Brownout detector was triggered"
	)
	for name, c := range map[string]struct {
		printed, crash string
		incidents      []string
	}{
		"a panic":                   {guru + panicTail + softBoot, guru + " " + backtrace, []string{"crash: " + guru, "reset: " + softCause}},
		"a panic inside a log line": {halfALog + guru + panicTail + softBoot, guru + " " + backtrace, []string{"crash: " + guru, "reset: " + softCause}},
		"a stack overflow": {
			halfALog + "\r\n" + overflow + "\r\n\r\n\r\n" + backtrace + "\r\n" + softBoot,
			overflow + " " + backtrace, []string{"crash: " + overflow, "reset: " + softCause},
		},
		"a brownout inside a log line": {halfALog + bodLine + softBoot, triggered, []string{"reset: " + triggered + "; " + softCause}},
		"a brownout too deep for words": {
			halfALog + romBanner + sagCause + "\r\n", "Brownout detector reset the chip", []string{"reset: Brownout detector reset the chip; " + sagCause},
		},
		"a smashed stack": {smashed + abortTail + softBoot, smashed + " " + backtrace, []string{"crash: " + smashed, "reset: " + softCause}},
		"no memory":       {noMemory + abortTail + softBoot, noMemory + " " + backtrace, []string{"crash: " + noMemory, "reset: " + softCause}},
		"a failed check": {
			failedCheck + "\r\nfile: \"main.c\" line 9\r\nfunc: app_main\r\n\r\nabort() was called at PC 0x4037a0bb on core 0" + abortTail + softBoot,
			failedCheck + " " + backtrace, []string{"crash: " + failedCheck, "reset: " + softCause},
		},
		"a corrupt heap": {
			corrupt + "\r\nI (9001) cli: another task\r\n\r\nassert failed: multi_heap_free multi_heap_poisoning.c:279 (head != NULL)" + abortTail + softBoot,
			corrupt + " " + backtrace, []string{"crash: " + corrupt, "reset: " + softCause},
		},
		"an abort in other words":        {"No such pin" + abortTail + softBoot, "No such pin " + backtrace, []string{"crash: No such pin", "reset: " + softCause}},
		"a panic with the ROM's log off": {guru + panicTail + appLine, guru + " " + backtrace, []string{"crash: " + guru, "reset"}},
		"a panic that halts":             {guru + "\r\n" + backtrace + "\r\nCPU halted.\r\n", guru + " " + backtrace, []string{"crash: " + guru}},
		"the task watchdog": {
			"E (9000) task_wdt: " + watchdog + "\r\nE (9000) task_wdt: CPU 0: agent\r\n\r\n" + backtrace + "\r\nI (9100) cli: on\r\n",
			watchdog + " " + backtrace, []string{"crash: " + watchdog},
		},
		"a log that quotes a whole crash": {"I (9000) agent: Tool[read_file] => notes\r\n" + guru + panicTail + softBoot + "I (9010) agent: done\r\n", "", nil},
		"an error that quotes a panic":    {"E (9000) llm: API error 500: assert failed: x\r\n", "", nil},
		"a pulled cable":                  {romBanner + coldCause + "\r\n", powerCut, []string{"reset: " + powerCut + "; " + coldCause}},
		"a cable pulled within a second of the last boot's first stamps": {
			romBanner + coldCause + "\r\nI (3000) boot: one\r\nI (3001) boot: two\r\n" + appLine, powerCut, []string{"reset: " + powerCut + "; " + coldCause},
		},
		"a watchdog's reset":         {romBanner + wdtCause + "\r\n", "", []string{"reset: " + wdtCause}},
		"a user who quotes a panic":  {"I (9000) agent: === CONV === [system/1] >> USER: " + guru + "\r\nand more\r\n", "", nil},
		"a skill that names the ROM": {"Look for ESP-ROM: in the log.\r\n" + readyLine, "", nil},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			vitals, incidents := afterReset(t, softBoot+appLine+noMQTT+readyLine+c.printed)
			g.Expect(incidents).To(Equal(c.incidents))
			g.Expect(vitals.Crash).To(Equal(c.crash))
		})
	}
}

func TestSwitchingABoardOffIsNoBrownout(t *testing.T) {
	_, incidents := afterReset(t, brownout+softBoot+readyLine)
	NewWithT(t).Expect(incidents).To(BeEmpty())
}

func TestABootIsReadThroughTheWiFiDriversLines(t *testing.T) {
	vitals, _ := afterReset(t, softBoot+
		"I (612) app_init: App version:      947e1cd-dirty\r\nI (620) app_init: ELF file SHA256:  9f86d0818...\r\n"+
		"\x1b[5n\r\nType 'help' to get the list of commands.\r\r\nESPAgent>  I (1320) cli: Serial CLI started\r\n"+
		"W (13410) ESPAgent: SNTP time sync not ready yet: ESP_ERR_TIMEOUT\r\n"+
		"I (13500) ESPAgent: Local WebSocket chat gateway disabled; preserving coordinator memory for Feishu showcase\r\n"+
		"I (13510) wifi:"+readyLine+"<ba-add>idx:0 (ifx:0, 5c:8c:30:00:00:01), tid:0, ssn:2, winSize:64"+
		"I (13530) sensor_mqtt: MQTT connected to 192.168.1.10:1883\r\n\r\n")
	NewWithT(t).Expect(vitals).To(And(
		HaveField("Version", "947e1cd-dirty"), HaveField("ELFHash", "9f86d0818"),
		HaveField("Broker", "192.168.1.10:1883"), HaveField("Ready", true), HaveField("NoClock", true), HaveField("NoGateway", true),
	))
}

func TestAConsoleThatGoesWithAnAskedResetIsNotLost(t *testing.T) {
	g := NewWithT(t)
	for _, asked := range []bool{true, false} {
		m, lost := monitor{resetExpected: asked}, &event.Incident{Kind: event.LinkLost}
		m.see(&event.Event{Incident: lost}, false)
		g.Expect(lost.Expected).To(Equal(asked))
	}
}
