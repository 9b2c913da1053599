package dialect_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/rig/dialect"
)

func TestATurnEndsAsEachReleaseLogsIt(t *testing.T) {
	const heap = " internal_free=91236 internal_largest=31744 internal_min=60112 psram_free=8012345 psram_largest=7995392 " +
		"psram_min=7900000 tasks=17 delta_internal=-120 delta_largest=0 delta_psram=0"
	for message, ends := range map[string]bool{
		"Free PSRAM: 8012345 bytes":              true,
		"HEAP_STAGE stage=turn_end" + heap:       true,
		"HEAP_STAGE stage=turn_end_slash" + heap: true,
		"HEAP_STAGE stage=turn_start" + heap:     false,
		"HEAP_STAGE stage=after_llm" + heap:      false,
	} {
		NewWithT(t).Expect(dialect.ForBoards().Patterns.TurnEnded.MatchString(message)).To(Equal(ends), message)
	}
}

func TestAnExcuseIsNoAnswer(t *testing.T) {
	for reply, excuse := range map[string]bool{
		"模型服务这次调用失败了：ESP_FAIL。请稍后重试。":                                true,
		"我已经执行了相关步骤，但整理最终回复时出了问题。先把当前结果直接发给你：":                       true,
		"我已经开始处理这个问题，但工具调用轮次达到上限，没能整理出最终答复。":                         true,
		"本轮工具已经执行完成。当前 coordinator 可用内存过低":                           true,
		"Agent stage model_call failed for trace t: ESP_ERR_TIMEOUT": true,
		"已通过 MQTT Mesh 下发命令：OK: queued MQTT mesh":                    false,
	} {
		NewWithT(t).Expect(dialect.ForBoards().Patterns.Excuse.MatchString(reply)).To(Equal(excuse), reply)
	}
}

func TestWhatABoardLogsByTheClockIsIdle(t *testing.T) {
	const reading = "co2=400,temp_x10=231,hum_x10=455,lux_x10=1200,raw=144,warmup=0"
	for message, idle := range map[string]bool{
		"presence OUT gpio=13 level=0": true,
		"Presence monitor: OK: presence sensor on OUT=GPIO13 -> present=false level=LOW source=digital_out": true,
		"env values -> temp_x10=231 hum_x10=455 co2=400 tvoc=0 lux_x10=1200 raw=144 status=aht=ESP_OK":      true,
		"Environment monitor: " + reading + " [aht=ESP_OK sgp30=ESP_OK gy30=ESP_OK]":                        true,
		"sent 67 bytes: env:" + reading:                                                                       true,
		"Environment fallback ESP-NOW send failed: ESP_ERR_ESPNOW_IF":                                         true,
		"Coordinator MQTT housekeeping deferred during active LLM window: periodic_state":                     true,
		`MQTT inbound espagent/nodes/n/state: {"node_id":"n","type":"state","state":"online"}`:                true,
		"Mesh sensor command executed: id=c1 action=read_temperature_humidity status=ESP_OK result=OK: AHT20": false,
	} {
		NewWithT(t).Expect(dialect.ForBoards().Patterns.Idle.MatchString(message)).To(Equal(idle), message)
	}
}

func TestLosingOneAbilityChangesOneSetting(t *testing.T) {
	for name, lose := range map[string]func(*dialect.AgentSurvey, *dialect.Dialect){
		"rounds":  func(s *dialect.AgentSurvey, d *dialect.Dialect) { s.LLMCalls, d.ToolRounds = 1, 1 },
		"calls":   func(s *dialect.AgentSurvey, d *dialect.Dialect) { s.ToolCalls, d.CallsPerResponse = 1, 1 },
		"history": func(s *dialect.AgentSurvey, d *dialect.Dialect) { s.Recalled, d.HistoryMessages = 8, 8 },
		"traces":  func(s *dialect.AgentSurvey, d *dialect.Dialect) { s.Traced, d.Traces = false, false },
		"notice":  func(s *dialect.AgentSurvey, d *dialect.Dialect) { s.Notice, d.WorkingNotice = false, false },
	} {
		survey := dialect.AbleAgent
		got := dialect.ForBoards()
		want := got
		lose(&survey, &want)
		got.LearnAgent(survey)
		NewWithT(t).Expect(got).To(Equal(want), name)
	}
}
