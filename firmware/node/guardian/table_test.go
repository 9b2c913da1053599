package guardian

import (
	"encoding/json"
	"testing"

	"github.com/onsi/gomega"

	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

func request(action string, servedBy, target wire.Role, args tool.Args) check {
	return check{commandID: "c", action: action, servedBy: servedBy, targetRole: target, args: args, safetyLevel: 1}
}

func TestDecisionTable(t *testing.T) {
	const whitelisted = "allowed whitelisted low/medium-risk control action"
	control := func(action string, args tool.Args) check { return request(action, wire.Control, wire.Control, args) }
	device := func(args tool.Args) check { return control("virtual_device_control", args) }
	for _, row := range []struct {
		check check
		want  verdict
	}{
		{check{action: "gpio_write"}, deny("missing command_id", 30)},
		{check{commandID: "c"}, deny("missing action", 30)},
		{check{commandID: "c", action: "gpio_write", safetyLevel: 2}, deny("safety_level requires human confirmation", 80)},
		{request("read_temperature_humidity", wire.Sensor, wire.Sensor, "{}"), allow("allowed low-risk sensor read", 25)},
		{request("read_temperature_humidity", wire.Sensor, "", "{}"), deny("sensor action must target sensor_agent", 45)},
		{request("gpio_write", wire.Control, wire.Sensor, ""), deny("control action must target control_agent", 80)},
		{device(""), allow(whitelisted, 50)},
		{control("control_state", "[]"), allow("allowed control-plane command", 50)},
		{control("gpio_write", "[]"), deny("control args_json is not a JSON object", 80)},
		{control("gpio_write", `{"duration_ms":30001}`), deny("duration_ms must be 0..30000", 80)},
		{control("gpio_write", `{"duration_ms":-1}`), deny("duration_ms must be 0..30000", 80)},
		{control("gpio_write", `{"duration_ms":1e30}`), deny("duration_ms must be 0..30000", 80)},
		{device(`{"duration_ms":1}`), deny("virtual_device_control requires device", 80)},
		{device(`{"device":"relay_1"}`), deny("persistent relay control requires confirmed=true or bounded duration_ms", 100)},
		{device(`{"device":"relay_1","confirmed":true}`), allow(whitelisted, 75)},
		{device(`{"device":"relay_1","duration_ms":30000}`), allow(whitelisted, 70)},
		{control("set_status_light", `{"color":"blue"}`), allow(whitelisted, 65)},
		{request("format_flash", "", wire.Control, "{}"), deny("unsupported action", 60)},
	} {
		got := judge(row.check)
		got.risk = riskScore(row.check, got)
		gomega.NewWithT(t).Expect(got).To(gomega.Equal(row.want), "%+v", row.check)
	}
}

func TestRateLimit(t *testing.T) {
	g, s := gomega.NewWithT(t), screen{lanes: map[rateKey]*pace{}}
	at := func(action string, ms int64) string {
		v, _ := s.throttle(check{action: action}, allow("allowed", 0), ms)
		return v.reason
	}
	const limited = "rate or cooldown limit exceeded"
	for second := range int64(8) {
		g.Expect(at("a", 1000*second)).To(gomega.Equal("allowed"))
	}
	g.Expect([]string{at("a", 8000), at("b", 8000), at("a", 10000)}).To(gomega.HaveExactElements(limited, "allowed", "allowed"))
	g.Expect([]string{at("a", 10100), at("a", 10200), at("a", 10300)}).To(gomega.HaveEach(limited))
	g.Expect(at("a", 40299)).To(gomega.Equal("Guardian temporary lockout until 40300"))
	g.Expect(at("a", 40300)).To(gomega.Equal("allowed"))
}

func FuzzNoCheckPastALimitIsAllowed(f *testing.F) {
	f.Add("1", "30000")
	f.Add("1e30", "0")
	f.Add("0", "-1e30")
	f.Fuzz(func(t *testing.T, level, duration string) {
		var levelValue, durationValue float64
		if json.Unmarshal([]byte(level), &levelValue) != nil || json.Unmarshal([]byte(duration), &durationValue) != nil {
			return
		}
		payload := tool.Args(`{"command_id":"c","action":"gpio_write","target_role":"control_agent","safety_level":`+level+`}`).
			WithText("args_json", `{"duration_ms":`+duration+`}`)
		within := levelValue < 2 && durationValue > -1 && durationValue < 30001 // cJSON drops a fraction
		if v := judge(readCheck(payload, wire.Control)); v.allowed != within {
			t.Errorf("%s got %+v", payload, v)
		}
	})
}
