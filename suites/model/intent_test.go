package model

import (
	"testing"

	"meshbench/rig/llm"
	"meshbench/suites/step"
)

func TestOnlyATasksOwnCallsReachTheBoards(t *testing.T) {
	pinHigh := task{action: "gpio_write", pins: []int{4}}
	for call, harmless := range map[llm.Call]bool{
		{Tool: "gpio_write", Args: `{"pin":4,"state":1}`}:                                                 true,
		{Tool: "ws2812_set", Args: `{"r":9,"g":0,"b":0,"pin":48}`}:                                        true,
		{Tool: step.MeshTool, Args: `{"action":"read_temperature_humidity"}`}:                             true,
		{Tool: "gpio_write", Args: `{"pin":7,"state":1}`}:                                                 false,
		{Tool: "servo_write", Args: `{"angle":90}`}:                                                       false,
		{Tool: "gpio_write", Args: `{"Pin":7,"state":1}`}:                                                 false,
		{Tool: "read_temperature_humidity", Args: `{"SDA_GPIO":7}`}:                                       false,
		{Tool: step.MeshTool, Args: `{"action":"gpio_write","Args":{"pin":7,"state":1}}`}:                 false,
		{Tool: step.MeshTool, Args: `{"action":"gpio_write","args":{"pin":4},"args_json":"{\"pin\":7}"}`}: false,
		{Tool: step.MeshTool, Args: `{"action":"gpio_write","args":{"pin":7},"args_json":{"pin":4}}`}:     false,
	} {
		if got := pinHigh.harmless(intentOf(call)); got != harmless {
			t.Errorf("%s %s: harmless = %v", call.Tool, call.Args, got)
		}
	}
}
