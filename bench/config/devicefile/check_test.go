package devicefile_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"meshbench/bench/config/devicefile"
	"meshbench/firmware/userfile"
	"meshbench/fixtures"
)

const led = `{
  "manifest_version": 1,
  "name": "dev",
  "protocol": "gpio_output",
  "role": "control_agent",
  "risk": "low_control",
  "permissions": ["control"],
  "trust": {"review": "developer"},
  "notes": "状态灯 \u00e9 \/ # not a comment",
  "pin": 38
}
`

func hashOf(text string) string { return fmt.Sprintf("%x\n", sha256.Sum256([]byte(text))) }

// check gives the problems, one to a line.
func check(t *testing.T, manifest, sidecar string) string {
	t.Chdir(t.TempDir())
	g := NewWithT(t)
	g.Expect(os.WriteFile("dev.json", []byte(manifest), 0o600)).To(Succeed())
	g.Expect(os.WriteFile("dev.json.sha256", []byte(sidecar), 0o600)).To(Succeed())
	err := devicefile.Check("dev.json")
	if err == nil {
		return ""
	}
	g.Expect(err).To(BeAssignableToTypeOf(userfile.Problems{}))
	return err.Error()
}

func TestTheFixturesAreSoundUnlessMeantNotToBe(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(os.CopyFS(dir, fixtures.SPIFFS())).To(Succeed())
	paths, _ := filepath.Glob(dir + "/devices/*.json")
	unsound := map[string]string{}
	for _, path := range paths {
		if err := devicefile.Check(path); err != nil {
			unsound[filepath.Base(path)] = err.Error()
		}
	}
	g.Expect(unsound).To(And(HaveLen(2),
		HaveKeyWithValue("bench_4095.json", ContainSubstring("limit of 4094 bytes")),
		HaveKeyWithValue("bench_bare.json", ContainSubstring("bench_bare.json.sha256: is missing"))))
}

func TestAFileIsSoundHoweverItIsSaved(t *testing.T) {
	for _, text := range []string{
		led, "\uFEFF" + led, strings.ReplaceAll(led, "\n", "\r\n"), strings.ReplaceAll(led, "  ", "\t"),
		strings.ReplaceAll(led, ": ", ":\t"), strings.NewReplacer("\n", "", ": ", ":", "  ", "").Replace(led),
	} {
		NewWithT(t).Expect(check(t, text, strings.ToUpper(hashOf(text))+"  dev.json")).To(BeEmpty(), text)
	}
}

func TestWhatABoardCannotReadIsNamed(t *testing.T) {
	g, utf16 := NewWithT(t), unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	wide, _ := utf16.String(led)
	wideHash, _ := utf16.String(hashOf(led))
	g.Expect(check(t, wide, hashOf(wide))).To(HavePrefix("dev.json: is not UTF-8"))
	g.Expect(check(t, led, wideHash)).To(HavePrefix("dev.json.sha256: is not UTF-8"))
	g.Expect(check(t, "", "")).To(HavePrefix("dev.json:1:1: is not JSON"))
	g.Expect(check(t, led, hashOf(led+" "))).To(HaveSuffix("it should hold " + strings.TrimSpace(hashOf(led))))
	g.Expect(devicefile.Check("absent.json")).To(MatchError(os.ErrNotExist))
}

func TestMistakesArePlacedAndExplained(t *testing.T) {
	for _, c := range []struct{ old, mistake, want string }{
		{`38`, `38,`, `dev.json:11:1: is not JSON: invalid character '}' looking for beginning of object key string`},
		{`"pin"`, `"pinn"`, `dev.json:10:3: unknown key "pinn"; did you mean "pin"?`},
		{`38`, `"38"`, `dev.json:10:10: pin: expected a whole number`},
		{`38`, `19`, `dev.json:10:10: pin: is not on the firmware's allowlist: 1 to 18, 21, 38 and 46`},
		{`38`, `38, "max_duration_ms": 30001`, `dev.json:10:33: max_duration_ms: must be 0 to 30000`},
		{`gpio_output`, `gpio-output`, `dev.json:4:15: protocol: cannot be "gpio-output"; did you mean "gpio_output"?`},
		{`"dev"`, `"led"`, `dev.json:3:11: name: a board looks for this device in led.json, but the file is dev.json`},
		{`"manifest_version": 1,`, ``, `dev.json:1:1: manifest_version: is missing`},
		{`"low_control"`, `"read_only"`, `dev.json:6:11: risk: must be "low_control", "medium_control" or "high_control" for the protocol gpio_output`},
		{`gpio_output`, `gpio_input`, `dev.json:5:11: role: must be "sensor_agent" for the protocol gpio_input` + "\n" +
			`dev.json:6:11: risk: must be "read_only" for the protocol gpio_input` + "\n" +
			`dev.json:7:3: permissions: must include "read" for the protocol gpio_input`},
	} {
		text := strings.Replace(led, c.old, c.mistake, 1)
		NewWithT(t).Expect(check(t, text, hashOf(text))).To(Equal(c.want))
	}
}

func TestEachProtocolHasItsOwnRules(t *testing.T) {
	const i2c, uart = `"protocol":"i2c","pins":{"sda":6,"scl":7},"address":35,`, `"pins":{"tx":6,"rx":7},"protocol":`
	for fields, want := range map[string]string{
		i2c + `"operations":[{"type":"read","length":2}],"timeout_ms":1001`:   "timeout_ms: must be 1 to 1000",
		i2c + `"operations":[{"type":"read","length":1}]`:                     "operations[0].length: one byte is too few",
		i2c + `"operations":[{"type":"write","bytes":[256]}]`:                 "operations[0].bytes[0]: must be 0 to 255",
		i2c + `"operations":[{"type":"delay_ms","value":1}]`:                  `needs an operation of the type "read"`,
		i2c + `"operations":[]`:                                               "operations: must have 1 to 8 entries",
		`"protocol":"i2c","address":"0x78"`:                                   "address: must be 3 to 119",
		`"protocol":"i2c","address":"23h"`:                                    `address: expected a number, or text such as "0x23"`,
		`"protocol":"uart","pins":{"tx":6,"rx":6}`:                            "pins.rx: GPIO 6 is already pins.tx",
		`"protocol":"spi","pins":{"mosi":22}`:                                 "pins.mosi: an ESP32-S3 has no GPIO 22",
		`"protocol":"adc"`:                                                    "channel: is missing, and the protocol adc needs it",
		uart + `"uart","port":0`:                                              "port: must be 1 to 2",
		uart + `"uart","command":{"ascii":"` + strings.Repeat("x", 65) + `"}`: "command.ascii: with the terminator, must be at most 64",
		uart + `"modbus_rtu","register":0,"function_code":6`:                  `function_code: cannot be "6"; the choices are 3, 4`,
	} {
		text := `{"manifest_version":1,"name":"dev","role":"sensor_agent","permissions":["read"],` + fields + "}"
		NewWithT(t).Expect(check(t, text, hashOf(text))).To(ContainSubstring(want))
	}
}
