package node

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/onsi/gomega"

	"meshbench/firmware/wire"
)

const (
	blue        = `{"color":"blue"}`
	blueCommand = `{"command_id":"x","action":"set_status_light","args":{"color":"blue"}}`
)

// gaps are things that releases do differently: what to try, and what each then says.
var gaps = []struct {
	name string
	try  func(*lab) string
	says map[string]string
}{{
	name: "an allow for other arguments",
	try: func(l *lab) string {
		l.check("x", "set_status_light", `{"color":"red"}`)
		return l.deliver(blueCommand)
	},
	says: map[string]string{"ideal": "Guardian decision args_sha256 mismatch", "ref": "set to blue"},
}, {
	name: "a command that beats its decision",
	try: func(l *lab) string {
		l.deliver(blueCommand)
		l.check("x", "set_status_light", blue)
		return l.deliver(blueCommand)
	},
	says: map[string]string{"ideal": "set to blue", "ref": "duplicate control command_id=x rejected"},
}, {
	name: "eight more decisions",
	try: func(l *lab) string {
		for _, id := range "x12345678" {
			l.check(string(id), "set_status_light", blue)
		}
		return l.deliver(blueCommand)
	},
	says: map[string]string{"ideal": "set to blue", "ref": "missing Guardian allow decision for command_id=x"},
}, {
	name: "one id twice",
	try: func(l *lab) string {
		l.send(`{"action":"servo_write","args":{"angle":1},"command_id":"x","async":false}`)
		return l.send(`{"action":"servo_write","args":{"angle":2},"command_id":"x","async":false}`)
	},
	says: map[string]string{"ideal": "duplicate control command_id=x rejected", "ref": "set to 1 degrees"},
}, {
	name: "a long id",
	try: func(l *lab) string {
		return l.send(`{"action":"set_status_light","command_id":"id-123e4567-e89b-12d3-a456-426614174000"}`)
	},
	says: map[string]string{"ideal": "ESP_OK OK: queued", "ref": "reason=policy_decision is not valid JSON"},
}, {
	name: "a denial on the timeline",
	try: func(l *lab) string {
		l.send(`{"action":"virtual_device_control"}`)
		_, payload, _ := strings.Cut(l.mqtt.next("agent/timeline ", `"event":"policy_check"`), " ")
		return fmt.Sprintf("valid=%t bytes=%d", gjson.Valid(payload), len(payload))
	},
	says: map[string]string{"ideal": "valid=true", "ref": "valid=false bytes=767", "late": "valid=false bytes=1023"},
}, {
	name: "a node named alone",
	try: func(l *lab) string {
		return l.send(`{"action":"control_state","target_node":"esp32s3-control-01"}`)
	},
	says: map[string]string{"ideal": "topic=espagent/nodes/esp32s3-control-01/command", "ref": "control action must target control_agent"},
}, {
	name: "a stop with no Guardian",
	try: func(l *lab) string {
		l.nodes[wire.Guardian].powerOff()
		return l.send(`{"action":"control_emergency_stop","async":false,"ttl_ms":2000}`)
	},
	says: map[string]string{"ideal": "emergency_stop latched", "ref": "policy_decision wait timed out after 2000ms", "late": "; safe_off=ESP_OK"},
}, {
	name: "a result that never comes",
	try: func(l *lab) string {
		l.nodes[wire.Control].powerOff()
		return l.send(`{"action":"control_state","async":false,"ttl_ms":2000}`)
	},
	says: map[string]string{"ideal": "ESP_ERR_TIMEOUT Error: queued", "ref": "ESP_OK OK: queued"},
}, {
	name: "a read that nobody allowed",
	try: func(l *lab) string {
		l.publish("roles/sensor_agent/command", `{"command_id":"x","action":"read_temperature_humidity"}`)
		return l.nodes[wire.Sensor].next("Mesh sensor command executed")
	},
	says: map[string]string{"ideal": "missing Guardian allow", "ref": "temperature=23.5 C"},
}, {
	name: "an approval for other arguments",
	try: func(l *lab) string {
		id := l.openApproval()
		l.nodes[wire.Guardian].call("approval_confirm " + id)
		return l.check("b", "gpio_write", `{"duration_ms":60000,"approval_id":"`+id+`"}`)
	},
	says: map[string]string{"ideal": "args mismatch", "ref": "allowed by one-shot human"},
}, {
	name: "a stamp from another clock",
	try: func(l *lab) string {
		l.check("x", "control_state", "")
		return l.deliver(`{"command_id":"x","action":"control_state","ts_ms":1700000000000}`)
	},
	says: map[string]string{"ref": "expired or from the future", "late": "status=ESP_OK"},
}, {
	name: "the copies of one command",
	try: func(l *lab) string {
		l.send(setBlue)
		l.mqtt.next(`"event":"mesh_command_queued"`)
		l.nodes[wire.Control].next("command executed")
		return fmt.Sprintf("copies=%d runs=%d", len(l.mqtt.all("control_agent/command {")), len(l.nodes[wire.Control].all("command executed")))
	},
	says: map[string]string{"late": "copies=4 runs=1", "v2": "copies=2 runs=1"},
}, {
	name: "a device that the caller does not vouch for",
	try:  func(l *lab) string { return l.send(`{"action":"virtual_device_control","args":{"device":"lamp"}}`) },
	says: map[string]string{"v2": "reason=device manifest name and SHA256 are required"},
}, {
	name: "a check with no nonce",
	try:  func(l *lab) string { return l.check("x", "set_status_light", blue) },
	says: map[string]string{"late": `"risk_score":65`, "v2": "missing trace_id or nonce"},
}}

func TestReleasesHaveTheirGaps(t *testing.T) {
	t.Parallel()
	for _, gap := range gaps {
		for release, want := range gap.says {
			t.Run(gap.name+"/"+release, func(t *testing.T) {
				t.Parallel()
				l := fullLab(t, release)
				l.Expect(gap.try(l)).To(gomega.ContainSubstring(want))
			})
		}
	}
}
