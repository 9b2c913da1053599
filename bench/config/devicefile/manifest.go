// Package devicefile checks a user's device manifest before it goes into a
// board's flash. It refuses what a board would refuse, and also what a board
// would silently ignore: a misspelt key, or a value of the wrong type.
package devicefile

import (
	"fmt"
	"strconv"
)

// Manifest is the file /spiffs/devices/<name>.json. Its jsonschema tags are the
// limits that hold for every protocol, and Check enforces them.
type Manifest struct {
	Version     *int     `json:"manifest_version" jsonschema:"enum=1"`
	Name        string   `json:"name"`
	Protocol    string   `json:"protocol" jsonschema:"enum=i2c,enum=uart,enum=modbus_rtu,enum=spi,enum=adc,enum=gpio_input,enum=gpio_output,enum=relay_control,enum=pwm_output,enum=ledc_pwm"`
	Role        string   `json:"role" jsonschema:"enum=sensor_agent,enum=control_agent"`
	Permissions []string `json:"permissions"`
	Risk        string   `json:"risk,omitempty" jsonschema:"enum=read_only,enum=low_control,enum=medium_control,enum=high_control"`

	// These are for people. A board does not read them.
	Publisher   string            `json:"publisher,omitempty"`
	Trust       map[string]string `json:"trust,omitempty"`
	Description string            `json:"description,omitempty"`
	Notes       string            `json:"notes,omitempty"`

	// Several protocols share these, and some limit them further.
	Pin         *int    `json:"pin,omitempty" jsonschema:"minimum=0,maximum=48"`
	Pins        *Pins   `json:"pins,omitempty"`
	Port        *int    `json:"port,omitempty" jsonschema:"minimum=0,maximum=2"`
	FrequencyHz *int    `json:"frequency_hz,omitempty" jsonschema:"minimum=1,maximum=10000000"`
	TimeoutMS   *int    `json:"timeout_ms,omitempty" jsonschema:"minimum=1,maximum=3000"`
	ReadLength  *int    `json:"read_length,omitempty" jsonschema:"minimum=1,maximum=128"`
	Command     []Byte  `json:"command_bytes,omitempty" jsonschema:"minItems=1,maxItems=64"`
	Invert      bool    `json:"invert,omitempty"`
	Decode      *Decode `json:"decode,omitempty"`

	// i2c
	Address        *Address    `json:"address,omitempty" jsonschema:"oneof_type=integer;string,minimum=3,maximum=119"`
	I2CPort        *int        `json:"i2c_port,omitempty" jsonschema:"minimum=0,maximum=1"`
	ClockHz        *int        `json:"scl_hz,omitempty" jsonschema:"minimum=1,maximum=400000"`
	InternalPullup bool        `json:"internal_pullup,omitempty"`
	Operations     []Operation `json:"operations,omitempty" jsonschema:"minItems=1,maxItems=8"`

	// uart and modbus_rtu
	UARTPort         *int         `json:"uart_port,omitempty" jsonschema:"minimum=1,maximum=2"`
	Baud             *int         `json:"baud,omitempty" jsonschema:"minimum=1200,maximum=921600"`
	DataBits         *int         `json:"data_bits,omitempty" jsonschema:"minimum=5,maximum=8"`
	Parity           string       `json:"parity,omitempty" jsonschema:"enum=none,enum=even,enum=odd"`
	StopBits         *int         `json:"stop_bits,omitempty" jsonschema:"enum=1,enum=2"`
	PostWriteDelayMS *int         `json:"post_write_delay_ms,omitempty" jsonschema:"minimum=0,maximum=2000"`
	CommandASCII     string       `json:"command_ascii,omitempty"`
	Terminator       string       `json:"terminator,omitempty"`
	UARTCommand      *UARTCommand `json:"command,omitempty"`
	SlaveID          *int         `json:"slave_id,omitempty" jsonschema:"minimum=1,maximum=247"`
	FunctionCode     *int         `json:"function_code,omitempty" jsonschema:"enum=3,enum=4"`
	Register         *Address     `json:"register,omitempty" jsonschema:"oneof_type=integer;string,minimum=0,maximum=65535"`
	RegisterAddress  *Address     `json:"register_address,omitempty" jsonschema:"oneof_type=integer;string,minimum=0,maximum=65535"`
	RegisterCount    *int         `json:"register_count,omitempty" jsonschema:"minimum=1,maximum=16"`

	// spi
	Host       *int `json:"host,omitempty" jsonschema:"enum=2,enum=3"`
	SPIHost    *int `json:"spi_host,omitempty" jsonschema:"enum=2,enum=3"`
	Mode       *int `json:"mode,omitempty" jsonschema:"minimum=0,maximum=3"`
	DummyBytes int  `json:"dummy_bytes,omitempty" jsonschema:"minimum=0,maximum=64"`

	// adc
	ADCUnit *int `json:"adc_unit,omitempty" jsonschema:"enum=1,enum=2"`
	Unit    *int `json:"unit,omitempty" jsonschema:"enum=1,enum=2"`
	Channel *int `json:"channel,omitempty" jsonschema:"minimum=0,maximum=9"`
	AttenDB *int `json:"atten_db,omitempty" jsonschema:"enum=0,enum=2,enum=6,enum=12"`
	Samples *int `json:"samples,omitempty" jsonschema:"minimum=1,maximum=32"`

	// gpio_input
	Pullup   bool   `json:"pullup,omitempty"`
	Pulldown bool   `json:"pulldown,omitempty"`
	Field    string `json:"field,omitempty"`

	// The control protocols
	ActiveLevel    *int `json:"active_level,omitempty" jsonschema:"enum=0,enum=1"`
	SafeLevel      *int `json:"safe_level,omitempty" jsonschema:"enum=0,enum=1"`
	DefaultLevel   *int `json:"default_level,omitempty" jsonschema:"enum=0,enum=1"`
	MaxDurationMS  *int `json:"max_duration_ms,omitempty" jsonschema:"minimum=0,maximum=30000"`
	CooldownMS     *int `json:"cooldown_ms,omitempty" jsonschema:"minimum=0,maximum=60000"`
	DefaultDutyPct *int `json:"default_duty_pct,omitempty" jsonschema:"minimum=0,maximum=100"`
	LEDCChannel    *int `json:"ledc_channel,omitempty" jsonschema:"minimum=0,maximum=7"`
	LEDCTimer      *int `json:"ledc_timer,omitempty" jsonschema:"minimum=0,maximum=3"`
}

// Pins is a bus's wiring. A driver-enable pin of -1 means that there is none.
type Pins struct {
	SDA  *int `json:"sda,omitempty"`
	SCL  *int `json:"scl,omitempty"`
	TX   *int `json:"tx,omitempty"`
	RX   *int `json:"rx,omitempty"`
	DERE *int `json:"de_re,omitempty" jsonschema:"minimum=-1,maximum=48"`
	DE   *int `json:"de,omitempty" jsonschema:"minimum=-1,maximum=48"`
	MOSI *int `json:"mosi,omitempty"`
	MISO *int `json:"miso,omitempty"`
	SCLK *int `json:"sclk,omitempty"`
	CS   *int `json:"cs,omitempty"`
}

// Decode turns a raw number into raw × scale + offset, and names it.
type Decode struct {
	Type   string  `json:"type,omitempty" jsonschema:"enum=raw_u8,enum=raw_u16_le,enum=raw_u16_be,enum=aht20_temp_humidity"`
	Field  string  `json:"field,omitempty"`
	Unit   string  `json:"unit,omitempty"`
	Scale  float64 `json:"scale,omitempty"`
	Offset float64 `json:"offset,omitempty"`
}

// Operation is one step of an I2C reading.
type Operation struct {
	Type    string `json:"type" jsonschema:"enum=write,enum=delay_ms,enum=read"`
	Bytes   []Byte `json:"bytes,omitempty" jsonschema:"minItems=1,maxItems=32"`
	Value   *int   `json:"value,omitempty" jsonschema:"minimum=0,maximum=2000"`
	DelayMS *int   `json:"delay_ms,omitempty" jsonschema:"minimum=0,maximum=2000"`
	Length  *int   `json:"length,omitempty" jsonschema:"minimum=1,maximum=32"`
}

// UARTCommand is another way to write command_bytes or command_ascii.
type UARTCommand struct {
	Bytes []Byte `json:"bytes,omitempty" jsonschema:"minItems=1,maxItems=64"`
	ASCII string `json:"ascii,omitempty"`
}

// Address is a number that may also be written as text, such as "0x23".
type Address int

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Address) UnmarshalText(text []byte) error {
	n, err := strconv.ParseInt(string(text), 0, 32)
	if err != nil {
		return fmt.Errorf(`expected a number, or text such as "0x23", not %q`, text)
	}
	*a = Address(n)
	return nil
}

// Byte is a number from 0 to 255. It is wider than that, as a list of Go's
// bytes would be base64 text in JSON.
type Byte int
