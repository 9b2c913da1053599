package devicefile

import (
	"cmp"
	"fmt"
	"slices"

	"meshbench/firmware/wire"
)

const (
	maxCommandBytes  = 64
	maxTransferBytes = 128
)

func (c *checker) controls() bool {
	return slices.Contains([]string{"gpio_output", "relay_control", "pwm_output", "ledc_pwm"}, c.Protocol)
}

// checkProtocol makes the checks that depend on the protocol.
func (c *checker) checkProtocol() {
	switch c.Protocol {
	case "i2c":
		c.checkI2C()
	case "uart":
		c.checkLine()
		c.checkUARTCommand()
	case "modbus_rtu":
		c.checkLine()
		if c.RegisterAddress == nil {
			c.require("register")
		}
	case "spi":
		c.checkSPI()
	case "adc":
		c.require("channel")
	case "gpio_input":
		c.checkPin()
		if c.Pullup && c.Pulldown {
			c.report("pulldown", "cannot be true together with pullup")
		}
	case "gpio_output", "relay_control":
		c.checkPin()
	case "pwm_output", "ledc_pwm":
		c.checkPin()
		c.within("frequency_hz", 1, 40_000)
	default:
		return // which the tags have reported
	}
	c.checkGrant()
}

// checkGrant holds the role, permissions and risk to the protocol.
func (c *checker) checkGrant() {
	role, permission := wire.Sensor, "read"
	if c.controls() {
		role, permission = wire.Control, "control"
		c.require("risk")
	}
	if c.Role != string(role) {
		c.report("role", "must be %q for the protocol %s", role, c.Protocol)
	}
	if !slices.Contains(c.Permissions, permission) {
		c.report("permissions", "must include %q for the protocol %s", permission, c.Protocol)
	}
	if readOnly := cmp.Or(c.Risk, "read_only") == "read_only"; readOnly && c.controls() {
		c.report("risk", `must be "low_control", "medium_control" or "high_control" for the protocol %s`, c.Protocol)
	} else if !readOnly && !c.controls() {
		c.report("risk", `must be "read_only" for the protocol %s`, c.Protocol)
	}
}

func (c *checker) checkPin() {
	c.require("pin")
	if !wire.PinAllowed(c.number("pin", 1)) {
		c.report("pin", "is not on the firmware's allowlist: 1 to 18, 21, 38 and 46")
	}
}

func (c *checker) checkBusPins(names ...string) {
	used := map[int]string{}
	for _, name := range names {
		path := "pins." + name
		c.require(path)
		pin := c.number(path, -1)
		if !wire.PinExists(pin) {
			c.report(path, "an ESP32-S3 has no GPIO %d", pin)
		} else if used[pin] != "" {
			c.report(path, "GPIO %d is already %s", pin, used[pin])
		}
		used[pin] = path
	}
}

func (c *checker) checkI2C() {
	c.checkBusPins("sda", "scl")
	c.require("address", "operations")
	c.within("port", 0, 1)
	c.within("frequency_hz", 1, 400_000)
	c.within("timeout_ms", 1, 1000)
	lastRead := ""
	for i, operation := range c.Operations {
		switch path := fmt.Sprintf("operations[%d]", i); operation.Type {
		case "write":
			c.require(path + ".bytes")
		case "read":
			lastRead = path + ".length"
			c.require(lastRead)
		}
	}
	if lastRead == "" {
		c.report("operations", `needs an operation of the type "read"`)
	} else if c.number(lastRead, 0) == 1 && (c.Decode == nil || c.Decode.Type != "raw_u8") {
		c.report(lastRead, `one byte is too few to decode, unless decode.type is "raw_u8"`)
	}
}

func (c *checker) checkLine() {
	c.checkBusPins("tx", "rx")
	c.within("port", 1, 2)
}

func (c *checker) checkUARTCommand() {
	path, text := "command_ascii", c.CommandASCII
	if text == "" && c.UARTCommand != nil {
		path, text = "command.ascii", c.UARTCommand.ASCII
	}
	if len(text+c.Terminator) > maxCommandBytes {
		c.report(path, "with the terminator, must be at most %d bytes", maxCommandBytes)
	}
}

func (c *checker) checkSPI() {
	c.checkBusPins("mosi", "miso", "sclk", "cs")
	c.within("read_length", 1, 64)
	if len(c.Command)+c.DummyBytes+c.number("read_length", 1) > maxTransferBytes {
		c.report("read_length", "with command_bytes and dummy_bytes, must be at most %d bytes", maxTransferBytes)
	}
}
