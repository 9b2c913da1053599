package hardware

import (
	"context"
	"fmt"
	"strings"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

func (d drivers) gpioTools() []tool.Tool {
	return []tool.Tool{{
		Name:        "gpio_write",
		Description: "Drive an allowed GPIO pin high (1) or low (0).",
		Schema:      `{"type":"object","properties":{"pin":{"type":"integer"},"state":{"type":"integer","enum":[0,1]},"local":{"type":"boolean"}},"required":["pin","state"]}`,
		Run:         d.writeGPIO,
	}, {
		Name:        "gpio_read",
		Description: "Make an allowed GPIO pin an input and read its level.",
		Schema:      `{"type":"object","properties":{"pin":{"type":"integer"}},"required":["pin"]}`,
		Run:         d.readGPIO,
	}, {
		Name:        "gpio_read_all",
		Description: "Make every allowed GPIO pin an input and read its level.",
		Schema:      tool.NoArguments,
		Run:         d.readAllGPIO,
	}}
}

func (d drivers) writeGPIO(_ context.Context, args tool.Args) tool.Result {
	pin, hasPin := args.Int("pin")
	state, hasState := args.Int("state")
	if !hasState {
		state, hasState = args.Int("level")
	}
	switch {
	case !hasPin:
		return invalid("'pin' required (integer)")
	case !hasState:
		return invalid("'state' required (0 or 1)")
	case state != 0 && state != 1:
		return invalid("state must be 0 or 1")
	case !wire.PinAllowed(pin):
		return refusePin(pin, notAllowed)
	}
	d.board.Drive(wire.Effect{Pin: pin, Signal: wire.SignalLevel, Level: state})
	d.system.Log("tool_gpio").Infof("gpio_write pin=%d state=%d -> %s", pin, state, idf.OK)
	return tool.OKf("GPIO %d set %s", pin, levelName(state))
}

func (d drivers) readGPIO(_ context.Context, args tool.Args) tool.Result {
	pin, ok := args.Int("pin")
	if !ok {
		return invalid("'pin' required (integer)")
	}
	if !wire.PinAllowed(pin) {
		return refusePin(pin, notAllowed)
	}
	d.system.Log("tool_gpio").Infof("gpio_read pin=%d", pin)
	return tool.OKf("GPIO %d is %s", pin, levelName(d.board.Sense(pin, 0)))
}

func (d drivers) readAllGPIO(context.Context, tool.Args) tool.Result {
	var states []string
	for pin := range wire.LastPin + 1 {
		if wire.PinAllowed(pin) {
			states = append(states, fmt.Sprintf("%d=%s", pin, levelName(d.board.Sense(pin, 0))))
		}
	}
	d.system.Log("tool_gpio").Infof("gpio_read_all count=%d", len(states))
	return tool.Result{Text: "GPIO states: " + strings.Join(states, ", ")}
}

func levelName(level int) string {
	if level == 0 {
		return "LOW"
	}
	return "HIGH"
}
