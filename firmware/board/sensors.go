package board

import (
	"encoding/binary"
	"math"
	"time"

	"meshbench/firmware/wire"
)

// ClimateSensor is where the AHT20 is soldered.
func ClimateSensor() Wiring { return Wiring{SDA: 21, SCL: 18, Address: 0x38} }

// AirSensor is where the SGP30 is soldered.
func AirSensor() Wiring { return Wiring{SDA: 14, SCL: 15, Address: 0x58} }

// DaylightSensor is where the BH1750 is soldered.
func DaylightSensor() Wiring { return Wiring{SDA: 11, SCL: 12, Address: 0x23} }

// sensor is a stock sensor, alone on its bus.
type sensor struct {
	Wiring
	i2cDevice
	lines i2cLines
}

func stockSensors(world *Surroundings, faults *wire.SensorFaults, timing wire.Timing) []*sensor {
	idle := conversion{instant: timing != wire.ESP32S3}
	return []*sensor{
		{Wiring: ClimateSensor(), i2cDevice: &aht20{climate: &world.Climate, faults: faults, conversion: idle}},
		{Wiring: AirSensor(), i2cDevice: &sgp30{air: &world.Air, faults: faults, conversion: idle}},
		{Wiring: DaylightSensor(), i2cDevice: &bh1750{daylight: &world.Daylight, conversion: idle}},
	}
}

// conversion is a measurement under way. Its times are the data sheets' typical ones.
type conversion struct {
	instant bool
	ends    time.Time
}

func (c *conversion) start(at time.Time, takes time.Duration) {
	if !c.instant {
		c.ends = at.Add(takes)
	}
}

func (c *conversion) busy(at time.Time) bool { return at.Before(c.ends) }

// aht20 reports that it is busy, with the measurement before, until the next is ready.
type aht20 struct {
	conversion
	climate      *wire.Climate
	faults       *wire.SensorFaults
	last, latest [5]byte
}

func (s *aht20) present() bool { return !s.climate.Unplugged }

func (s *aht20) write(at time.Time, command []byte) bool {
	const trigger, fullScale = "\xAC\x33\x00", 1 << 20
	if string(command) == trigger {
		humidity := counts(s.climate.Humidity/100*fullScale, fullScale-1)
		temperature := counts((s.climate.Celsius+50)/200*fullScale, fullScale-1)
		both := binary.BigEndian.AppendUint64(nil, uint64(humidity)<<20|uint64(temperature))
		s.last, s.latest = s.latest, [5]byte(both[3:])
		s.start(at, time.Duration(80+s.faults.ClimateLateMS)*time.Millisecond)
	}
	return true
}

func (s *aht20) read(at time.Time) ([]byte, bool) {
	const idle, calibrated, busy = 0x10, 0x08, 0x80
	status, measurement := byte(idle|calibrated), s.latest
	if s.faults.ClimateUncalibrated {
		status = idle
	}
	if s.busy(at) {
		status, measurement = status|busy, s.last
	}
	return withCRC(append([]byte{status}, measurement[:]...)), true
}

// sgp30 acknowledges nothing while it is busy. It needs no time to warm up.
type sgp30 struct {
	conversion
	air     *wire.Air
	faults  *wire.SensorFaults
	started bool
	reply   []byte
}

func (s *sgp30) present() bool { return !s.air.Unplugged }

// losePower leaves it reading clean air until it is started again.
func (s *sgp30) losePower() { s.started, s.reply = false, nil }

func (s *sgp30) write(at time.Time, command []byte) bool {
	const startAirQuality, measureAirQuality, setHumidity = "\x20\x03", "\x20\x08", "\x20\x61"
	if s.busy(at) {
		return false
	}
	switch string(command[:min(len(command), 2)]) {
	case "", setHumidity:
	case startAirQuality:
		s.started, s.reply = true, nil
		s.start(at, 2*time.Millisecond)
	case measureAirQuality:
		air := wire.Air{CO2PPM: 400}
		if s.started {
			air = *s.air
		}
		s.reply = append(withCRC(word(float64(air.CO2PPM))), withCRC(word(float64(air.TVOCPPB)))...)
		if bad := s.faults.AirBadByte; bad >= 1 && bad <= len(s.reply) {
			s.reply[bad-1] ^= 1
		}
		s.start(at, 10*time.Millisecond)
	default:
		return false
	}
	return true
}

func (s *sgp30) read(at time.Time) ([]byte, bool) {
	reply := s.reply
	if s.busy(at) || reply == nil {
		return nil, false
	}
	s.reply = nil
	return reply, true
}

// CountsPerLux is the BH1750's resolution.
const CountsPerLux = 1.2

// LightCounts is what the BH1750's register makes of an illuminance.
func LightCounts(lux float64) int { return counts(lux*CountsPerLux, math.MaxUint16) }

// bh1750 gives the measurement before until the next is ready.
type bh1750 struct {
	conversion
	daylight     *wire.Daylight
	continuous   bool
	last, latest float64
}

func (s *bh1750) present() bool { return !s.daylight.Unplugged }

func (s *bh1750) write(at time.Time, command []byte) bool {
	const powerDown, reset, continuous, once = "\x00", "\x07", "\x10", "\x20"
	switch string(command) {
	case powerDown:
		s.continuous = false
	case reset:
		s.last, s.latest = 0, 0
	case continuous, once:
		s.continuous = string(command) == continuous
		s.last, s.latest = s.latest, s.daylight.Lux
		s.start(at, 120*time.Millisecond)
	}
	return true
}

func (s *bh1750) read(at time.Time) ([]byte, bool) {
	if s.continuous {
		s.latest = s.daylight.Lux
	}
	if s.busy(at) {
		return word(s.last * CountsPerLux), true
	}
	return word(s.latest * CountsPerLux), true
}

func counts(value, most float64) int { return int(min(max(math.Round(value), 0), most)) }

func word(value float64) []byte {
	return binary.BigEndian.AppendUint16(nil, uint16(counts(value, math.MaxUint16)))
}

// withCRC appends the CRC-8 that the AHT20 and the SGP30 share.
func withCRC(data []byte) []byte {
	const polynomial = 0x31
	crc := byte(0xFF)
	for _, b := range data {
		crc ^= b
		for range bitsPerByte {
			crc = crc<<1 ^ crc>>7*polynomial
		}
	}
	return append(data, crc)
}
