package intent

// AllowsTool reports whether the prompt gives the LLM ground to call a tool and,
// for a guarded tool, what the prompt has to ask for.
func (t Text) AllowsTool(toolName string) (topic string, ok bool) {
	switch toolName {
	case "set_status_light", "ws2812_set":
		return "board light or LED control", t.aboutLight()
	case "servo_write":
		return "servo angle or servo pulse-width control", t.has(servo)
	case "gpio_write":
		return "explicit GPIO or digital output control", t.has(pinOutput)
	case "gpio_read", "gpio_read_all":
		return "explicit GPIO, button, switch, or input-state reading", t.has(pinInput)
	case "read_light_level":
		return "ambient-light, illuminance, lux, or GY-30/BH1750 sensor reading", t.aboutLux()
	case "read_environment":
		return "combined AHT20/SGP30/GY-30 environment sensor reading", t.has(environment)
	case "read_air_quality", "sgp30_read_air_quality":
		return "air-quality or gas-sensor reading", t.has(airSensor) || t.has(airTopic) && t.has(airAsks)
	case "read_presence", "hc_sr05_read_distance":
		return "HC-SR05 presence, proximity, or distance reading", t.has(presenceSensor) || t.has(presenceTopic) && t.has(presenceAsks)
	case "cron_add", "cron_list", "cron_remove":
		return "scheduling or reminder management", t.has(schedule)
	}
	return "", true
}
