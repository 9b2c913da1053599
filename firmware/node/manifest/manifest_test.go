package manifest_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/board"
	"meshbench/firmware/node/flash"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/manifest"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

// The manifest suite covers what is done to pins and buses. These tests cover
// what it would take too many files in a board's flash to show.

const (
	reader     = `{"manifest_version":1,"name":"dev","role":"sensor_agent","permissions":["read"],`
	controller = `{"manifest_version":1,"name":"dev","role":"control_agent","permissions":["control"],"risk":"low_control",`

	i2c    tool.Args = reader + `"protocol":"i2c","pins":{"sda":6,"scl":7},"address":35,"operations":[{"type":"read","length":2}]}`
	uart   tool.Args = reader + `"protocol":"uart","pins":{"tx":6,"rx":7}}`
	modbus tool.Args = reader + `"protocol":"modbus_rtu","pins":{"tx":6,"rx":7},"register":0}`
	spi    tool.Args = reader + `"protocol":"spi","pins":{"mosi":6,"miso":7,"sclk":8,"cs":4}}`
	adc    tool.Args = reader + `"protocol":"adc","channel":0}`
	pwm    tool.Args = controller + `"protocol":"pwm_output","pin":7,"cooldown_ms":0}`
)

type node struct {
	*WithT
	*manifest.Devices
	t testing.TB
}

func boot(t testing.TB) node {
	g := NewWithT(t)
	storage, err := flash.Open(t.TempDir())
	g.Expect(err).To(Succeed())
	g.Expect(storage.Files.Mkdir("devices", 0o700)).To(Succeed())
	devices := manifest.New(manifest.Config{
		Tasks: idf.NewTasks(t.Context()),
		Board: board.New(wire.Instant), System: idf.Boot(io.Discard), Flash: storage, Release: profile.Ideal().Devices.Manifests,
	})
	t.Cleanup(func() { devices.Tasks.Close(); storage.Close() })
	return node{g, devices, t}
}

func (n node) write(name, text string) {
	_ = n.Flash.Files.Remove("devices/" + name) // overwriting in place waits for the disk
	n.Expect(n.Flash.Files.WriteFile("devices/"+name, []byte(text), 0o600)).To(Succeed())
}

// try installs a manifest, and calls the tool for its role.
func (n node) try(text tool.Args) tool.Result {
	name := text.Text("name")
	n.write(name+".json", string(text))
	n.write(name+".json.sha256", fmt.Sprintf("%x\n", sha256.Sum256([]byte(text))))
	use := n.Tools()[0]
	if text.Text("role") == "control_agent" {
		use = n.Tools()[1]
	}
	return use.Run(n.t.Context(), tool.Args(`{"confirmed":true}`).WithText("device", name))
}

func TestAKnownManifestAndHash(t *testing.T) {
	n := boot(t)
	n.write("bench_led.json", `{"manifest_version":1,"name":"bench_led","protocol":"gpio_output","role":"control_agent","risk":"low_control",`+
		`"permissions":["control"],"pin":38,"default_level":1,"safe_level":0,"max_duration_ms":2000,"cooldown_ms":500}`+"\n")
	n.write("bench_led.json.sha256", "f6659e8cbc04e78c58b514b6c3c0934a35de4d94585895137098ae110da158a5\n")
	n.Expect(n.Tools()[1].Run(t.Context(), `{"device":"bench_led","duration_ms":300}`).Text).
		To(Equal("OK: virtual_device_control device=bench_led protocol=gpio_output pin=38 level=1 duration_ms=300 safe_level=0 restore=scheduled"))
}

type limit struct {
	sound     tool.Args
	field     string
	low, high int
	reason    string
}

var limits = []limit{
	{i2c, "i2c_port", 0, 1, "i2c_port must be 0 or 1"},
	{i2c, "scl_hz", 1, 400000, "scl_hz must be 1..400000"},
	{i2c, "frequency_hz", 1, 400000, "scl_hz must be 1..400000"},
	{i2c, "address", 3, 119, "I2C address must be a 7-bit user address"},
	{i2c, "timeout_ms", 1, 1000, "timeout_ms must be 1..1000"},
	{uart, "uart_port", 1, 2, "uart_port must be 1..2; UART0 is reserved for console"},
	{uart, "baud", 1200, 921600, "baud must be 1200..921600"},
	{uart, "timeout_ms", 1, 3000, "timeout_ms must be 1..3000"},
	{uart, "read_length", 1, 128, "read_length must be 1..128"},
	{uart, "post_write_delay_ms", 0, 2000, "post_write_delay_ms must be 0..2000"},
	{uart, "command_bytes.0", 0, 255, "invalid UART command for device=dev (ESP_ERR_INVALID_ARG)"},
	{modbus, "port", 1, 2, "uart_port must be 1..2; UART0 is reserved for console"},
	{modbus, "slave_id", 1, 247, "slave_id must be 1..247"},
	{modbus, "function_code", 3, 4, "function_code must be read-only 3 or 4"},
	{modbus, "register", 0, 65535, "register must be 0..0xffff"},
	{modbus, "register_count", 1, 16, "register_count must be 1..16"},
	{spi, "pins.cs", 0, 48, "invalid SPI pins"},
	{spi, "spi_host", 2, 3, "host must be 2 or 3"},
	{spi, "mode", 0, 3, "mode must be 0..3"},
	{spi, "frequency_hz", 1, 10000000, "frequency_hz must be 1..10000000"},
	{spi, "read_length", 1, 64, "read_length must be 1..64"},
	{spi, "dummy_bytes", 0, 64, "dummy_bytes must be 0..64"},
	{adc, "adc_unit", 1, 2, "adc_unit must be 1 or 2"},
	{adc, "channel", 0, 9, "channel must be 0..9 on ESP32-S3"},
	{adc, "atten_db", 0, 12, "atten_db must be 0, 2, 6, or 12"},
	{adc, "samples", 1, 32, "samples must be 1..32"},
	{pwm, "pin", 1, 18, "control pin is invalid or outside ESPAgent allowlist"},
	{pwm, "active_level", 0, 1, "active_level, safe_level, and default_level must be 0 or 1"},
	{pwm, "max_duration_ms", 0, 30000, "max_duration_ms must be 0..30000"},
	{pwm, "cooldown_ms", 0, 60000, "cooldown_ms must be 0..60000"},
	{pwm, "frequency_hz", 1, 40000, "frequency_hz must be 1..40000 for PWM"},
	{pwm, "default_duty_pct", 0, 100, "default_duty_pct must be 0..100"},
	{pwm, "ledc_channel", 0, 7, "invalid LEDC channel or timer"},
	{pwm, "ledc_timer", 0, 3, "invalid LEDC channel or timer"},
}

func TestEachLimitIsExact(t *testing.T) {
	n := boot(t)
	for _, l := range limits {
		with := func(value int) string { return n.try(l.sound.With(l.field, strconv.Itoa(value))).Text }
		n.Expect([]string{with(l.low - 1), with(l.high + 1)}).To(HaveEach(HaveSuffix(l.reason)), l.field)
		n.Expect([]string{with(l.low), with(l.high)}).NotTo(ContainElement(HaveSuffix(l.reason)), l.field)
	}
}

func FuzzAManifestIsRefusedOrKeepsToTheAllowlist(f *testing.F) {
	for i := range limits {
		for _, value := range []string{`null`, `"0x"`, `[[1]]`, `2.5`, `1e300`} {
			f.Add(uint8(i), limits[i].field, value)
		}
	}
	for _, field := range []string{"pins", "operations", "decode", "command", "permissions"} {
		f.Add(uint8(0), field, `[{}]`)
	}
	n, usedPin := boot(f), regexp.MustCompile(` (?:pin|SDA|SCL|TX|RX|CS)=(-?\d+)`)
	f.Fuzz(func(t *testing.T, sound uint8, field, value string) {
		text := limits[int(sound)%len(limits)].sound.With(field, value)
		if text.Text("name") != "dev" {
			return
		}
		n := node{NewWithT(t), n.Devices, t}
		result := n.try(text)
		n.Expect(strings.HasPrefix(result.Text, "OK: ")).To(Equal(result.Status == idf.OK), result.Text)
		if used := usedPin.FindStringSubmatch(result.Text); used != nil && result.Status != idf.ErrInvalidArg {
			pin, _ := strconv.Atoi(used[1])
			n.Expect(wire.PinAllowed(pin)).To(BeTrue(), result.Text)
		}
	})
}

func TestANinthDeviceTakesTheFirstCooldownSlot(t *testing.T) {
	n := boot(t)
	drive := func(device int) idf.Err {
		return n.try(pwm.With("cooldown_ms", "60000").With("default_duty_pct", "50").WithText("name", fmt.Sprint("dev", device))).Status
	}
	for device := range 9 {
		n.Expect(drive(device)).To(Equal(idf.OK))
	}
	n.Expect([]idf.Err{drive(1), drive(8), drive(0)}).To(HaveExactElements(idf.ErrInvalidState, idf.ErrInvalidState, idf.OK))
}
