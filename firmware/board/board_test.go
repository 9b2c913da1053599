package board

import (
	"math"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"meshbench/firmware/wire"
)

func after(ms float64) time.Time { return time.Unix(1, int64(ms*1e6)) }

func TestSensorsAnswerOnlyOnceTheyHaveMeasured(t *testing.T) {
	g, b := NewWithT(t), New(wire.ESP32S3)
	b.apply(wire.ProbeRequest{Climate: &wire.Climate{Celsius: 25, Humidity: 50}, Air: &wire.Air{CO2PPM: 0xBEEF}})

	g.Expect(b.WriteI2C(after(0), ClimateSensor(), []byte{0xAC, 0x33, 0})).To(BeTrue())
	g.Expect(b.ReadI2C(after(79), ClimateSensor(), 2)).To(Equal([]byte{0x98, 0}))
	g.Expect(b.ReadI2C(after(80), ClimateSensor(), 6)).To(Equal([]byte{0x18, 0x80, 0, 0x06, 0, 0}))

	g.Expect(b.WriteI2C(after(0), AirSensor(), []byte{0x20, 0x03})).To(BeTrue())
	g.Expect(b.WriteI2C(after(1), AirSensor(), []byte{0x20, 0x08})).To(BeFalse())
	g.Expect(b.WriteI2C(after(2), AirSensor(), []byte{0x20, 0x08})).To(BeTrue())
	g.Expect(b.ReadI2C(after(11), AirSensor(), 6)).To(BeNil())
	// The first word and its CRC are the data sheet's example.
	g.Expect(b.ReadI2C(after(12), AirSensor(), 6)).To(Equal([]byte{0xBE, 0xEF, 0x92, 0, 0, 0x81}))

	g.Expect(b.WriteI2C(after(0), DaylightSensor(), []byte{0x20})).To(BeTrue())
	g.Expect(b.ReadI2C(after(119), DaylightSensor(), 2)).To(Equal([]byte{0, 0}))
	g.Expect(b.ReadI2C(after(120), DaylightSensor(), 3)).To(Equal([]byte{0x01, 0x68, 0xFF}))

	b.apply(wire.ProbeRequest{Daylight: &wire.Daylight{Unplugged: true}})
	g.Expect(b.WriteI2C(after(200), DaylightSensor(), nil)).To(BeFalse())
	g.Expect(b.WriteI2C(after(200), Wiring{SDA: 21, SCL: 15, Address: 0x38}, nil)).To(BeFalse())
}

func TestSensorsMisbehaveAsTold(t *testing.T) {
	g, b := NewWithT(t), New(wire.ESP32S3)
	b.apply(wire.ProbeRequest{
		Air:    &wire.Air{CO2PPM: 0xBEEF},
		Faults: &wire.SensorFaults{LostMessage: 2, ClimateLateMS: 20, ClimateUncalibrated: true, AirBadByte: 3},
	})
	g.Expect(b.WriteI2C(after(0), ClimateSensor(), []byte{0xAC, 0x33, 0})).To(BeTrue())
	g.Expect(b.ReadI2C(after(99), ClimateSensor(), 1)).To(BeNil())
	g.Expect(b.ReadI2C(after(99), ClimateSensor(), 1)).To(Equal([]byte{0x90}))
	g.Expect(b.ReadI2C(after(100), ClimateSensor(), 1)).To(Equal([]byte{0x10}))

	b.WriteI2C(after(0), AirSensor(), []byte{0x20, 0x03})
	b.WriteI2C(after(2), AirSensor(), []byte{0x20, 0x08})
	g.Expect(b.ReadI2C(after(12), AirSensor(), 3)).To(Equal([]byte{0xBE, 0xEF, 0x93}))

	b.apply(wire.ProbeRequest{Air: &wire.Air{Unplugged: true}})
	b.apply(wire.ProbeRequest{Air: &wire.Air{CO2PPM: 0xBEEF}})
	b.WriteI2C(after(20), AirSensor(), []byte{0x20, 0x08})
	g.Expect(b.ReadI2C(after(30), AirSensor(), 2)).To(Equal(word(400)), "it must be started again")
}

func TestAnI2CPeripheralHearsARequestInPartsAndAgain(t *testing.T) {
	g, b, at := NewWithT(t), New(wire.Instant), Wiring{SDA: 6, SCL: 7, Address: 0x48}
	b.apply(wire.ProbeRequest{Peripheral: &wire.Peripheral{Bus: wire.BusI2C, Pin: 6, Address: 0x48, Request: wire.Hex{1, 2}, Reply: wire.Hex{9}}})
	ask := func(parts ...[]byte) []byte {
		for _, part := range parts {
			g.Expect(b.WriteI2C(after(0), at, part)).To(BeTrue())
		}
		return b.ReadI2C(after(0), at, 1)
	}
	g.Expect(ask([]byte{1}, []byte{2})).To(Equal([]byte{9}))
	g.Expect(ask([]byte{1, 2})).To(Equal([]byte{9}))
	g.Expect(ask([]byte{7}, []byte{1, 2})).To(Equal([]byte{0xFF}))
}

// softMaster works a sensor's bus one edge at a time.
type softMaster struct {
	*Board
	Wiring
}

func (m softMaster) set(pin, level int) {
	m.SetLine(after(0), pin, []Line{Low, Released}[level])
}

// clock sends bits, and returns what was on the line meanwhile.
func (m softMaster) clock(bits, count int) (seen int) {
	for i := count - 1; i >= 0; i-- {
		m.set(m.SDA, bits>>i&1)
		m.set(m.SCL, 1)
		level, _ := m.Level(after(0), m.SDA, 1)
		seen = seen<<1 | level
		m.set(m.SCL, 0)
	}
	return seen
}

// exchange writes, starts again and reads. It returns nil at the first byte that is refused.
func (m softMaster) exchange(data []byte, length int) (reply []byte) {
	start := func() { m.set(m.SDA, 1); m.set(m.SCL, 1); m.set(m.SDA, 0); m.set(m.SCL, 0) }
	send := func(value int) bool { return m.clock(value<<1|1, 9)&1 == 0 }
	defer func() { m.set(m.SDA, 0); m.set(m.SCL, 1); m.set(m.SDA, 1) }()
	start()
	for _, value := range append([]byte{byte(m.Address << 1)}, data...) {
		if !send(int(value)) {
			return nil
		}
	}
	if start(); !send(m.Address<<1 | 1) {
		return nil
	}
	for i := range length {
		reply = append(reply, byte(m.clock(0xFF, 8)))
		m.clock((i+1)/length, 1)
	}
	return reply
}

func TestASoftwareMasterReadsWhatTheControllerDoes(t *testing.T) {
	commands := map[Wiring][]byte{ClimateSensor(): {0xAC, 0x33, 0}, AirSensor(): {0x20, 0x08}, DaylightSensor(): {0x20}}
	rapid.Check(t, func(t *rapid.T) {
		g, b := NewGomega(func(message string, _ ...int) { t.Fatal(message) }), New(wire.Instant)
		b.WriteI2C(after(0), AirSensor(), []byte{0x20, 0x03})
		for range 3 {
			value := rapid.Float64Range(-60, 70000).Draw(t, "value")
			b.apply(wire.ProbeRequest{
				Climate: &wire.Climate{Celsius: value, Humidity: value / 700}, Air: &wire.Air{CO2PPM: int(value)}, Daylight: &wire.Daylight{Lux: value},
			})
			at := rapid.SampledFrom([]Wiring{ClimateSensor(), AirSensor(), DaylightSensor()}).Draw(t, "sensor")
			length := rapid.IntRange(1, 8).Draw(t, "length")
			got := softMaster{b, at}.exchange(commands[at], length)
			g.Expect(b.WriteI2C(after(0), at, commands[at])).To(BeTrue())
			g.Expect(got).To(Equal(b.ReadI2C(after(0), at, length)))
			at.Address++
			g.Expect(softMaster{b, at}.exchange(nil, 1)).To(BeNil())
		}
	})
}

func TestTheSonarEchoesAPulseThatIsLongEnough(t *testing.T) {
	g, b := NewWithT(t), New(wire.ESP32S3)
	b.apply(wire.ProbeRequest{Obstacle: &wire.Obstacle{DistanceCM: 100}})
	echoAfter := func(from, to float64) time.Time {
		b.SetLine(after(from), 6, High)
		b.SetLine(after(to), 6, Low)
		_, rises := b.Level(after(to), 7, 0)
		return rises
	}
	g.Expect(echoAfter(0, 0.005)).To(BeZero())
	rises := echoAfter(1, 1.5)
	level, falls := b.Level(rises, 7, 0)
	g.Expect(level).To(Equal(1))
	g.Expect(falls.Sub(rises)).To(Equal(5800 * time.Microsecond))
	g.Expect(b.Level(rises, 13, 0)).To(BeZero())
	g.Expect(b.Level(falls, 7, 0)).To(BeZero())

	b.apply(wire.ProbeRequest{Faults: &wire.SensorFaults{StrayEchoesCM: []float64{0}}})
	g.Expect(echoAfter(10, 10.5)).To(BeZero())
	g.Expect(echoAfter(20, 20.5)).NotTo(BeZero())
}

func TestOnlyTheRightTimingLightsAWS2812(t *testing.T) {
	frame := func(grb int, unit time.Duration) (spans []Span) {
		for i := 23; i >= 0; i-- {
			high := unit * time.Duration(1+2*(grb>>i&1))
			spans = append(spans, Span{High: true, Lasts: high}, Span{Lasts: 4*unit - high})
		}
		return spans
	}
	g := NewWithT(t)
	g.Expect(Train(48, frame(0x123456, 300), 0)).To(Equal(wire.Effect{Pin: 48, Signal: wire.SignalLight, R: 0x34, G: 0x12, B: 0x56}))
	g.Expect(Train(48, frame(0, 3000), 0)).To(Equal(wire.Effect{Pin: 48, Signal: wire.SignalPWM, DutyPercent: 25, FrequencyHz: 83333}))
	g.Expect(Train(48, frame(0, 300)[2:], 0).Signal).To(Equal(wire.SignalPWM))
}

func TestAToneIsHeardToTheHertz(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rate := rapid.IntRange(8000, 48000).Draw(t, "rate")
		hertz, volume := rapid.IntRange(100, 3900).Draw(t, "hertz"), rapid.Float64Range(0.1, 1).Draw(t, "volume")
		samples := make([]float64, 256)
		for i := range samples {
			samples[i] = math.Trunc(volume * math.MaxInt16 * math.Sin(2*math.Pi*float64(i*hertz)/float64(rate)))
		}
		if tone, ok := Tone(rate, samples); !ok || math.Abs(float64(tone.FrequencyHz-hertz)) > 1 {
			t.Fatalf("heard %+v", tone)
		}
	})
}
