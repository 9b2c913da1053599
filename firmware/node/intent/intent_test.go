package intent_test

import (
	"slices"
	"testing"
	"time"

	"meshbench/firmware/node/intent"
)

var (
	careful = intent.Reader{}
	hasty   = intent.Reader{InsideWords: true, MillisAsMinutes: true}
)

func TestLightColour(t *testing.T) {
	for _, c := range []struct{ prompt, careful, hasty string }{
		{"Make the LEDs red", "red", "red"},
		{"red or blue light", "blue", "blue"},
		{"关灯", "off", "off"},
		{"把LED设为绿色", "green", "green"},
		{"check the light level of the green room", "", ""},
		{"it failed, so help is required", "", "red"},
	} {
		for reader, want := range map[intent.Reader]string{careful: c.careful, hasty: c.hasty} {
			if got, _ := reader.Read(c.prompt).LightColour(); got != want {
				t.Errorf("%+v read %q as %q, not %q", reader, c.prompt, got, want)
			}
		}
	}
}

func TestLightSequence(t *testing.T) {
	for prompt, want := range map[string][]string{
		"light green, then violet, then purple, then off": {"green", "purple", "off"},
		"先红灯再蓝灯":                                          {"red", "blue"},
		"red light, then red again":                       nil,
		"red and blue light":                              nil,
	} {
		if got := careful.Read(prompt).LightSequence(); !slices.Equal(got, want) {
			t.Errorf("%q gave %q, not %q", prompt, got, want)
		}
	}
}

func TestStepDelay(t *testing.T) {
	for _, c := range []struct {
		prompt         string
		careful, hasty time.Duration
	}{
		{"ws2812 after 3 s", 3 * time.Second, 3 * time.Second},
		{"99999999999999999999s", 10 * time.Minute, 10 * time.Minute},
		{"2分钟", 2 * time.Minute, 2 * time.Minute},
		{"两秒", 2 * time.Second, 2 * time.Second},
		{"soon", time.Second, time.Second},
		{"500ms", 500 * time.Millisecond, 30 * time.Minute},
	} {
		for reader, want := range map[intent.Reader]time.Duration{careful: c.careful, hasty: c.hasty} {
			if got := reader.Read(c.prompt).StepDelay(); got != want {
				t.Errorf("%+v read %q as %v, not %v", reader, c.prompt, got, want)
			}
		}
	}
}

func TestEachGuardTellsARequestFromAMention(t *testing.T) {
	for _, c := range []struct{ tool, asks, mentions string }{
		{"ws2812_set", "dim the light", "how bright is the ambient light"},
		{"read_light_level", "how bright is the ambient light", "nice ambient light"},
		{"read_air_quality", "how is the air quality", "poor air quality"},
		{"read_environment", "读取环境数据", "读取数据"},
		{"gpio_read_all", "is the button down", "is the relay on"},
		{"hc_sr05_read_distance", "门口有没有障碍", "障碍"},
	} {
		_, asked := careful.Read(c.asks).AllowsTool(c.tool)
		_, mentioned := careful.Read(c.mentions).AllowsTool(c.tool)
		if !asked || mentioned {
			t.Errorf("%s: %t for %q, and %t for %q", c.tool, asked, c.asks, mentioned, c.mentions)
		}
	}
}
