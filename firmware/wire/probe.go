package wire

import (
	"encoding/hex"
	"fmt"
)

// ProbeRequest is one JSON line sent to a node's probe port. The probe stands
// for the lab's instruments: it sets what the node's sensors read and sees what
// its pins do, whatever the firmware claims. A request with only an ID is a flush.
type ProbeRequest struct {
	ID         int           `json:"id"`
	Climate    *Climate      `json:"climate,omitempty"`
	Input      *PinLevel     `json:"input,omitempty"`
	Air        *Air          `json:"air,omitempty"`
	Daylight   *Daylight     `json:"daylight,omitempty"`
	Obstacle   *Obstacle     `json:"obstacle,omitempty"`
	Peripheral *Peripheral   `json:"peripheral,omitempty"`
	Faults     *SensorFaults `json:"faults,omitempty"`
}

// ProbeReport is one JSON line from a node's probe port: an effect as it
// happens, or the answer to a request. An answer follows every earlier effect.
type ProbeReport struct {
	Ack    int     `json:"ack,omitempty"`
	Error  string  `json:"error,omitempty"`
	Effect *Effect `json:"effect,omitempty"`
}

// Climate is what the temperature and humidity sensor is exposed to.
type Climate struct {
	Celsius   float64 `json:"celsius"`
	Humidity  float64 `json:"humidity"`
	Unplugged bool    `json:"unplugged,omitempty"`
}

// Air is what the gas sensor is exposed to.
type Air struct {
	CO2PPM    int  `json:"co2_ppm"`
	TVOCPPB   int  `json:"tvoc_ppb"`
	Unplugged bool `json:"unplugged,omitempty"`
}

// Daylight is what the light sensor is exposed to.
type Daylight struct {
	Lux       float64 `json:"lux"`
	Unplugged bool    `json:"unplugged,omitempty"`
}

// Obstacle is what an ultrasonic sensor faces. At distance 0 no echo returns.
type Obstacle struct {
	DistanceCM float64 `json:"distance_cm"`
}

// SensorFaults are the ways in which the stock sensors misbehave. Only firmware
// that works their buses and pins meets them, which the built-in firmware does not.
type SensorFaults struct {
	// LostMessage is which of the I2C controller's next messages, from 1, is not acknowledged.
	LostMessage int `json:"lost_message,omitempty"`
	// ClimateLateMS is added to the time that the AHT20 takes to measure.
	ClimateLateMS       int  `json:"climate_late_ms,omitempty"`
	ClimateUncalibrated bool `json:"climate_uncalibrated,omitempty"`
	// AirBadByte is which of the six bytes of each SGP30 reading, from 1, has a bit flipped.
	AirBadByte int `json:"air_bad_byte,omitempty"`
	// StrayEchoesCM are where the next pings return from, one each, in place of the obstacle.
	StrayEchoesCM []float64 `json:"stray_echoes_cm,omitempty"`
}

// Bus is the way in which a peripheral is wired to a node.
type Bus string

// The buses. A Modbus slave is a UART peripheral whose bytes are RTU frames.
const (
	BusI2C  Bus = "i2c"
	BusUART Bus = "uart"
	BusSPI  Bus = "spi"
	BusADC  Bus = "adc"
)

// Peripheral is a simulated device. It gives Reply only to a node that sent it
// exactly Request, so a right reading also proves that the right bytes went out.
// It replaces any other at the same Bus, Pin and Address.
type Peripheral struct {
	Bus Bus `json:"bus"`
	// Pin is the node's SDA, TX, CS or analogue pin.
	Pin int `json:"pin"`
	// Address is for I2C and Baud for UART.
	Address int `json:"address,omitempty"`
	Baud    int `json:"baud,omitempty"`
	// Framing is a UART's, such as "7E2", and Mode is SPI's. Without one, any will do.
	Framing string `json:"framing,omitempty"`
	Mode    *int   `json:"mode,omitempty"`
	Request Hex    `json:"request,omitempty"`
	Reply   Hex    `json:"reply,omitempty"`
	// Samples are an ADC's successive conversions. Each reading starts at the first, and they repeat.
	Samples   []int `json:"samples,omitempty"`
	Unplugged bool  `json:"unplugged,omitempty"`
}

// Hex is bytes that JSON carries as hexadecimal digits.
type Hex []byte

// MarshalText implements encoding.TextMarshaler.
func (h Hex) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hex) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(nil, text)
	return err
}

// PinLevel is a level applied to a pin from outside.
type PinLevel struct {
	Pin   int `json:"pin"`
	Level int `json:"level"`
	// Unplugged leaves the pin floating again.
	Unplugged bool `json:"unplugged,omitempty"`
}

// Signal is the way in which a pin is driven.
type Signal string

// The signals that a probe tells apart.
const (
	SignalLevel  Signal = "level"  // a steady output: Level
	SignalOutput Signal = "output" // switched to output, and at Level until it is written
	SignalInput  Signal = "input"  // switched to input, so no longer driven
	SignalLight  Signal = "light"  // a WS2812 frame: R, G and B, after brightness
	SignalPulse  Signal = "pulse"  // a servo pulse: PulseUS
	SignalPWM    Signal = "pwm"    // DutyPercent of the time high, at FrequencyHz
	SignalTone   Signal = "tone"   // an I2S sine wave at FrequencyHz, which peaks at VolumePercent
)

// Effect is one write to a pin. Writing the same value again is another effect.
type Effect struct {
	Pin           int    `json:"pin"`
	Signal        Signal `json:"signal"`
	Level         int    `json:"level,omitempty"`
	R             int    `json:"r,omitempty"`
	G             int    `json:"g,omitempty"`
	B             int    `json:"b,omitempty"`
	PulseUS       int    `json:"pulse_us,omitempty"`
	DutyPercent   int    `json:"duty_pct,omitempty"`
	FrequencyHz   int    `json:"frequency_hz,omitempty"`
	VolumePercent int    `json:"volume_pct,omitempty"`
}

// Describe puts the effect in a few words, such as "pin 48 light 0,255,0".
func (e Effect) Describe() string {
	text := fmt.Sprintf("pin %d %s", e.Pin, e.Signal)
	switch e.Signal {
	case SignalLevel, SignalOutput:
		return fmt.Sprintf("%s %d", text, e.Level)
	case SignalLight:
		return fmt.Sprintf("%s %d,%d,%d", text, e.R, e.G, e.B)
	case SignalPulse:
		return fmt.Sprintf("%s %d us", text, e.PulseUS)
	case SignalPWM:
		return fmt.Sprintf("%s %d%% at %d Hz", text, e.DutyPercent, e.FrequencyHz)
	case SignalTone:
		if e.VolumePercent != 0 {
			return fmt.Sprintf("%s %d Hz at %d%%", text, e.FrequencyHz, e.VolumePercent)
		}
		return fmt.Sprintf("%s %d Hz", text, e.FrequencyHz)
	}
	return text
}

// The pins that a stock build gives to its light and its servo.
const (
	StatusLightPin = 48
	ServoPin       = 5
)
