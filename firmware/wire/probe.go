package wire

// ProbeRequest is one JSON line sent to a node's probe port. The probe stands
// for the lab's instruments: it sets what the node's sensors read and sees what
// its pins do, whatever the firmware claims. A request with only an ID is a flush.
type ProbeRequest struct {
	ID      int       `json:"id"`
	Climate *Climate  `json:"climate,omitempty"`
	Input   *PinLevel `json:"input,omitempty"`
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

// PinLevel is a level applied to a pin from outside.
type PinLevel struct {
	Pin   int `json:"pin"`
	Level int `json:"level"`
}

// Signal is the way in which a pin is driven.
type Signal string

// The signals that a probe tells apart.
const (
	SignalLevel Signal = "level" // a steady output: Level
	SignalInput Signal = "input" // switched to input, so no longer driven
	SignalLight Signal = "light" // a WS2812 frame: R, G and B, after brightness
	SignalPulse Signal = "pulse" // a servo pulse: PulseUS
	SignalPWM   Signal = "pwm"   // DutyPercent of the time high, at FrequencyHz
)

// Effect is one write to a pin. Writing the same value again is another effect.
type Effect struct {
	Pin         int    `json:"pin"`
	Signal      Signal `json:"signal"`
	Level       int    `json:"level,omitempty"`
	R           int    `json:"r,omitempty"`
	G           int    `json:"g,omitempty"`
	B           int    `json:"b,omitempty"`
	PulseUS     int    `json:"pulse_us,omitempty"`
	DutyPercent int    `json:"duty_pct,omitempty"`
	FrequencyHz int    `json:"frequency_hz,omitempty"`
}

// The pins that a stock build gives to its light and its servo.
const (
	StatusLightPin = 48
	ServoPin       = 5
)
