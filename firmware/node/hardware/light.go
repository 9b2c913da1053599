package hardware

import (
	"context"
	"strings"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

const fullScale = 255

type rgb struct{ r, g, b int }

func (d drivers) lightTools() []tool.Tool {
	const channels = `"r":{"type":"integer"},"g":{"type":"integer"},"b":{"type":"integer"},` +
		`"brightness":{"type":"integer"},"pin":{"type":"integer"},"local":{"type":"boolean"}`
	return []tool.Tool{{
		Name:        "set_status_light",
		Description: "Set the status light to red, green, blue, white, yellow, orange, purple, cyan or off, or to r, g and b.",
		Schema:      `{"type":"object","properties":{"color":{"type":"string"},` + channels + `},"required":[]}`,
		Run:         d.setStatusLight,
	}, {
		Name:        "ws2812_set",
		Description: "Set a WS2812 LED to r, g and b, each from 0 to 255.",
		Schema:      `{"type":"object","properties":{` + channels + `},"required":["r","g","b"]}`,
		Run:         d.setWS2812,
	}}
}

func (d drivers) setStatusLight(_ context.Context, args tool.Args) tool.Result {
	label := args.Text("color")
	colour, ok := namedColour(label)
	if !ok {
		label = "custom"
		colour, ok = numericColour(args)
	}
	if !ok {
		return invalid("provide either color ('red', 'green', 'blue', 'white', 'yellow', 'orange', 'purple', 'cyan', 'off') or numeric r/g/b")
	}
	return d.setLight(args, colour, func(pin, brightness int) tool.Result {
		return tool.OKf("status light on GPIO %d set to %s (RGB=%d,%d,%d brightness=%d)",
			pin, label, colour.r, colour.g, colour.b, brightness)
	})
}

func (d drivers) setWS2812(_ context.Context, args tool.Args) tool.Result {
	colour, ok := numericColour(args)
	if !ok {
		return invalid("missing required numeric fields 'r', 'g', and 'b'")
	}
	return d.setLight(args, colour, func(pin, brightness int) tool.Result {
		return tool.OKf("WS2812 on GPIO %d set to RGB(%d,%d,%d) brightness=%d", pin, colour.r, colour.g, colour.b, brightness)
	})
}

func (d drivers) setLight(args tool.Args, colour rgb, done func(pin, brightness int) tool.Result) tool.Result {
	pin, brightness := args.IntOr("pin", wire.StatusLightPin), args.IntOr("brightness", fullScale)
	switch {
	case brightness < 0 || brightness > fullScale:
		return invalid("brightness must be between 0 and 255")
	case !wire.PinExists(pin):
		return invalid("GPIO %d is not a valid WS2812 output pin", pin)
	case pin != wire.StatusLightPin && !wire.PinAllowed(pin) && !d.release.LightsUseAnyPin:
		return refusePin(pin, notAllowed)
	}
	if last := d.lit.Swap(&pin); last != nil && *last != pin {
		d.board.Release(*last)
	}
	dim := func(channel int) int { return (channel*brightness + fullScale/2) / fullScale }
	d.board.Drive(wire.Effect{Pin: pin, Signal: wire.SignalLight, R: dim(colour.r), G: dim(colour.g), B: dim(colour.b)})
	d.system.Log("tool_gpio").Infof("ws2812 pin=%d rgb=(%d,%d,%d) brightness=%d -> %s",
		pin, colour.r, colour.g, colour.b, brightness, idf.OK)
	return done(pin, brightness)
}

func numericColour(args tool.Args) (rgb, bool) {
	complete := true
	channel := func(key string) int {
		value, ok := args.Int(key)
		complete = complete && ok
		return min(max(value, 0), fullScale)
	}
	colour := rgb{channel("r"), channel("g"), channel("b")}
	return colour, complete
}

func namedColour(name string) (rgb, bool) {
	switch strings.ToLower(name) {
	case "off", "关闭", "熄灭":
		return rgb{}, true
	case "red", "红", "红色":
		return rgb{255, 0, 0}, true
	case "green", "绿", "绿色":
		return rgb{0, 255, 0}, true
	case "blue", "蓝", "蓝色":
		return rgb{0, 0, 255}, true
	case "white", "白", "白色":
		return rgb{255, 255, 255}, true
	case "yellow", "黄", "黄色":
		return rgb{255, 180, 0}, true
	case "orange", "橙", "橙色":
		return rgb{255, 96, 0}, true
	case "purple", "magenta", "紫", "紫色":
		return rgb{180, 0, 255}, true
	case "cyan", "青", "青色":
		return rgb{0, 180, 255}, true
	}
	return rgb{}, false
}
