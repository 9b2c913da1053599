package hardware_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/board"
	"meshbench/firmware/node/hardware"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

// bench is a board, with a probe client that speaks in literal lines.
type bench struct {
	*WithT
	t       *testing.T
	board   *board.Board
	tools   []tool.Tool
	conn    net.Conn
	reports *bufio.Scanner
}

func newBench(t *testing.T, release profile.Profile) *bench {
	b := &bench{WithT: NewWithT(t), t: t, board: board.New(wire.Instant)}
	b.tools = hardware.Tools(b.board, idf.Boot(io.Discard), release.Devices)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	b.Expect(err).To(Succeed())
	served := make(chan error)
	go func() { served <- b.board.ServeProbe(t.Context(), listener) }()
	t.Cleanup(func() { b.Expect(<-served).To(Succeed()) })
	b.conn, err = net.Dial("tcp", listener.Addr().String())
	b.Expect(err).To(Succeed())
	t.Cleanup(func() { b.conn.Close() })
	b.reports = bufio.NewScanner(b.conn)
	b.flush()
	return b
}

// send returns the lines up to and including the answer.
func (b *bench) send(request string) (lines []string) {
	fmt.Fprintln(b.conn, request)
	for b.reports.Scan() {
		if lines = append(lines, b.reports.Text()); !strings.HasPrefix(b.reports.Text(), `{"effect"`) {
			break
		}
	}
	return lines
}

func (b *bench) set(fields string) {
	b.Expect(b.send(`{"id":1,` + fields + "}")).To(HaveExactElements(`{"ack":1}`))
}

// flush returns the effects since the last request.
func (b *bench) flush() string {
	lines := b.send(`{"id":9}`)
	b.Expect(lines[len(lines)-1]).To(Equal(`{"ack":9}`))
	return strings.Join(lines[:len(lines)-1], "")
}

func (b *bench) run(name string, args tool.Args) string {
	return b.tools[slices.IndexFunc(b.tools, func(t tool.Tool) bool { return t.Name == name })].Run(b.t.Context(), args).Text
}

func TestTheProbeSeesWhatToolsDo(t *testing.T) {
	b := newBench(t, profile.Ideal())
	for _, c := range []struct {
		tool           string
		args           tool.Args
		result, effect string
	}{
		{"gpio_write", `{"pin":4,"state":1}`, "OK: GPIO 4 set HIGH", `{"pin":4,"signal":"level","level":1}`},
		{"gpio_read", `{"pin":4}`, "OK: GPIO 4 is LOW", `{"pin":4,"signal":"input"}`},
		{"set_status_light", `{"color":"orange"}`, "OK: status light on GPIO 48 set to orange (RGB=255,96,0 brightness=255)", `{"pin":48,"signal":"light","r":255,"g":96}`},
		{"ws2812_set", `{"r":300,"g":-1,"b":100,"brightness":51}`, "OK: WS2812 on GPIO 48 set to RGB(255,0,100) brightness=51", `{"pin":48,"signal":"light","r":51,"b":20}`},
		{"servo_write", `{"angle":90,"pulse_us":1}`, "OK: servo on GPIO5 set to 90 degrees (pulse=1500us)", `{"pin":5,"signal":"pulse","pulse_us":1499}`},
	} {
		b.Expect(b.run(c.tool, c.args)).To(Equal(c.result))
		b.Expect(b.flush()).To(Equal(`{"effect":` + c.effect + "}"))
	}
}

func TestALightOnAnotherPinLetsGoOfTheLast(t *testing.T) {
	b := newBench(t, profile.Ideal())
	b.run("set_status_light", `{"color":"off"}`)
	b.flush()
	b.run("set_status_light", `{"color":"off","pin":4}`)
	b.Expect(b.flush()).To(Equal(`{"effect":{"pin":48,"signal":"input"}}{"effect":{"pin":4,"signal":"light"}}`))
}

func TestARefusalMovesNothing(t *testing.T) {
	b := newBench(t, profile.Ideal())
	const offList = `{"pin":39,"state":1,"r":1,"g":1,"b":1}`
	b.Expect(b.run("gpio_write", offList)).To(Equal("Error: pin 39 is not in allowed list"))
	b.Expect(b.run("ws2812_set", offList)).To(Equal("Error: pin 39 is not in allowed list"))
	b.Expect(b.run("gpio_write", `{"pin":19,"state":1}`)).To(HavePrefix("Error: pin 19 is reserved for ESP32-S3 USB"))
	b.Expect(b.run("gpio_write", `{"pin":4,"state":2}`)).To(Equal("Error: state must be 0 or 1"))
	b.Expect(b.run("servo_write", `{"angle":181}`)).To(Equal("Error: angle must be 0-180, got 181"))
	b.Expect(b.flush()).To(BeEmpty())
	b.Expect(newBench(t, profile.Ref()).run("ws2812_set", offList)).To(HavePrefix("OK: WS2812 on GPIO 39"))
}

func TestSensorsReadWhatTheProbeSets(t *testing.T) {
	b := newBench(t, profile.Ideal())
	b.set(`"climate":{"celsius":-3.5,"humidity":80},"air":{"co2_ppm":900,"tvoc_ppb":7},"daylight":{"lux":100}`)
	b.set(`"input":{"pin":13,"level":1},"obstacle":{"distance_cm":42}`)
	b.Expect(b.run("read_temperature_humidity", "{}")).To(ContainSubstring("temperature=-3.5 C, humidity=80.0%"))
	b.Expect(b.run("read_air_quality", "{}")).To(HaveSuffix("CO2eq=900 ppm, TVOC=7 ppb"))
	b.Expect(b.run("read_light_level", "{}")).To(HaveSuffix("100.0 lux (raw=120)"))
	b.Expect(b.run("read_presence", "{}")).To(ContainSubstring("present=true"))
	b.Expect(b.run("hc_sr05_read_distance", `{"trig_gpio":6,"echo_gpio":7}`)).To(ContainSubstring("present=true distance_cm=42.0"))
	b.Expect(strings.Count(b.flush(), `{"pin":6,"signal":"level","level":1}`)).To(Equal(5), "a trigger for each sample")

	b.set(`"climate":{"unplugged":true}`)
	b.Expect(b.run("read_temperature_humidity", "{}")).
		To(Equal("Error: AHT20 not readable on SDA=21 SCL=18 addr=0x38 [aht=ESP_ERR_NOT_FOUND sgp30=ESP_OK gy30=ESP_OK]"))
}

func TestAPeripheralAnswersOnlyItsRequest(t *testing.T) {
	b := newBench(t, profile.Ideal())
	b.set(`"peripheral":{"bus":"uart","pin":6,"baud":9600,"request":"0102","reply":"ff"}`)
	b.Expect(b.board.UART(6, 9600, "8N1", []byte{1, 2})).To(Equal([]byte{0xFF}))
	b.Expect(b.board.UART(6, 9600, "8N1", []byte{1})).To(BeEmpty())
	b.Expect(b.board.UART(6, 19200, "8N1", []byte{1, 2})).To(BeEmpty())
	b.set(`"peripheral":{"bus":"uart","pin":6,"unplugged":true}`)
	b.Expect(b.board.UART(6, 9600, "8N1", []byte{1, 2})).To(BeEmpty())
}

func TestABadRequestIsAnsweredAndChangesNothing(t *testing.T) {
	b := newBench(t, profile.Ideal())
	for request, reason := range map[string]string{
		`{"id":2,"climate":{"celsius":99},"input":{"pin":22,"level":1}}`: "cannot apply level 1 to pin 22",
		`{"id":2,"peripheral":{"bus":"can","pin":6}}`:                    "unknown bus",
		`{"id":2,"peripheral":{"bus":"adc","pin":4}}`:                    "needs samples",
		`{"id":2,"climate":{"celsius":99}}{"id":3}`:                      "one request",
		`{"id":2,"weather":{}}`:                                          "unknown field",
	} {
		b.Expect(b.send(request)).To(HaveExactElements(And(HavePrefix(`{"ack":2,"error":`), ContainSubstring(reason))))
	}
	b.Expect(b.send("not JSON")).To(HaveExactElements(HavePrefix(`{"error":`)))
	b.Expect(b.run("read_temperature_humidity", "{}")).To(ContainSubstring("temperature=23.5 C"))
}

func TestMakeSafeUndoesHeldOutputsOnceAndResetReleasesAll(t *testing.T) {
	b := newBench(t, profile.Ideal())
	b.board.Hold(wire.Effect{Pin: 7, Signal: wire.SignalLevel}, wire.Effect{Pin: 7, Signal: wire.SignalLevel, Level: 1})
	b.run("gpio_write", `{"pin":4,"state":1}`)
	b.flush()
	b.board.MakeSafe()
	b.board.MakeSafe()
	b.Expect(b.flush()).To(Equal(`{"effect":{"pin":7,"signal":"level","level":1}}`))
	b.board.Reset()
	b.Expect(b.flush()).To(Equal(`{"effect":{"pin":4,"signal":"input"}}{"effect":{"pin":7,"signal":"input"}}`))
}
