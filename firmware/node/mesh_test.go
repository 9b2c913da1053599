package node

import (
	"fmt"
	"regexp"
	"runtime"
	"testing"

	"github.com/onsi/gomega"

	"meshbench/firmware/wire"
)

const (
	setBlue = `{"action":"set_status_light","args":{"color":"blue"},"async":false}`
	// sheetCommand is the command that both published signatures are for, without its closing brace.
	sheetCommand = `{"command_id":"cmd-123456","trace_id":"trace-cmd-123456","target_role":"control_agent","action":"set_status_light",` +
		`"ts_ms":123456,"ttl_ms":30000,"safety_level":1,"require_ack":true,"args":{"color":"blue"}`
)

func TestOneCommandOnTheWire(t *testing.T) {
	t.Parallel()
	l := fullLab(t, "ref")
	l.Expect(l.send(`{"action":"gpio_write","command_id":"cmd-7","args":{"pin":4,"state":1}}`)).To(gomega.Equal(
		"ESP_OK OK: queued MQTT mesh command action=gpio_write topic=espagent/roles/control_agent/command command_id=cmd-7 " +
			"async_task_id=mesh-task-cmd-7; result will be injected when OutputMessage arrives"))
	l.Eventually(func() []string { return l.mqtt.all(`"cmd-7"`) }, patience).Should(gomega.HaveLen(20))

	l.Expect(l.mqtt.all(`"cmd-7"`)).To(gomega.ContainElements(
		gomega.WithTransform(withoutUptimes, gomega.Equal(`espagent/security/policy_check {"schema":"espagent.policy_check.v1","event":"policy_check",`+
			`"command_id":"cmd-7","trace_id":"trace-cmd-7","source_role":"coordinator_agent","target_role":"control_agent","target_node":"",`+
			`"action":"gpio_write","args_json":"{\"pin\":4,\"state\":1}","safety_level":1,"ttl_ms":30000,"ts_ms":T}`)),
		gomega.WithTransform(withoutUptimes, gomega.Equal(`espagent/security/decision {"schema":"espagent.policy_decision.v1","event":"policy_decision",`+
			`"decision_id":"decision-cmd-7-T","guardian_node":"esp32s3-guardian-01","guardian_role":"guardian_agent","command_id":"cmd-7",`+
			`"trace_id":"trace-cmd-7","action":"gpio_write","target_role":"control_agent","target_node":"","decision":"allow","allowed":true,`+
			`"reason":"allowed whitelisted low/medium-risk control action","safety_level":1,"ts_ms":T}`)),
		gomega.WithTransform(withoutUptimes, gomega.Equal(`espagent/roles/control_agent/command {"command_id":"cmd-7","trace_id":"trace-cmd-7",`+
			`"target_role":"control_agent","action":"gpio_write","ts_ms":T,"ttl_ms":30000,"safety_level":1,"require_ack":true,"args":{"pin":4,"state":1}}`)),
		gomega.WithTransform(withoutUptimes, gomega.Equal(`espagent/agent/timeline {"schema":"espagent.output.v1","msg_id":"out-cmd-7-T",`+
			`"node_id":"esp32s3-control-01","role":"control_agent","sender":"control_agent","sender_node":"esp32s3-control-01",`+
			`"recipient":"coordinator_agent","location":"emulated-lab-bench","type":"output","event":"mesh_command_result","command_id":"cmd-7",`+
			`"trace_id":"trace-cmd-7","action":"gpio_write","status":"ok","esp_err":"ESP_OK","summary":"OK: GPIO 4 set HIGH",`+
			`"result":{"text":"OK: GPIO 4 set HIGH"},"error":null,"ts_ms":T}`)),
	))
}

func TestPublishedSignaturesAreAccepted(t *testing.T) {
	t.Parallel()
	const basic = `,"signature":"027ba304991475bd306f51809b4e97f60bcfd7b3888deb0d76ba0400c22fdf87"}`
	const withTask = `,"nonce":"nonce-0001e240","task_id":"task-cmd-123456",` +
		`"signature":"2308baaef7d155e2c5bbdee722e99ff5a6c4132357a3a9caf1067638cb969bb0"}`
	for release, signed := range map[string]struct{ right, wrong string }{"ideal": {basic, withTask}, "v2": {withTask, basic}} {
		l := newLab(t, wire.NodeEnv{Release: release, MeshKey: "the-new-key", MeshPreviousKey: "example-bench-key"}, wire.Control)
		l.publish("security/decision", `{"event":"policy_decision","command_id":"cmd-123456","decision":"allow"}`)
		l.publish("roles/control_agent/command", sheetCommand+"}")
		l.nodes[wire.Control].next("rejected before execution: missing mesh command signature")
		l.publish("roles/control_agent/command", sheetCommand+signed.wrong)
		l.nodes[wire.Control].next("rejected before execution: mesh command signature mismatch")
		l.Expect(l.deliver(sheetCommand + signed.right)).To(gomega.ContainSubstring("status=ESP_OK"))
	}
}

func TestApprovalAllowsOnce(t *testing.T) {
	t.Parallel()
	l := newLab(t, wire.NodeEnv{}, wire.Guardian)
	id := l.openApproval()
	retry := `{"approval_id":"` + id + `","duration_ms":30001}`
	l.Expect(l.check("b", "gpio_write", retry)).To(gomega.ContainSubstring(`"reason":"approval ` + id + ` is still pending"`))
	l.Expect(l.nodes[wire.Guardian].call("approval_confirm " + id)).To(gomega.Equal(
		"ESP_OK OK: approval " + id + " approved; resubmit command with explicit confirmation if execution is still desired"))
	l.Expect(l.check("c", "servo_write", retry)).To(gomega.ContainSubstring("action mismatch: expected=gpio_write actual=servo_write"))
	l.Expect(l.check("d", "gpio_write", retry)).To(gomega.ContainSubstring(`"allowed":true,"reason":"allowed by one-shot human approval_id=` + id))
	l.Expect(l.check("e", "gpio_write", retry)).To(gomega.ContainSubstring("already consumed"))
	l.Expect(l.nodes[wire.Guardian].call("approval_list")).To(gomega.ContainSubstring(`"resolved":true,"approved":true,"consumed":true`))
	l.Expect(l.nodes[wire.Guardian].call("approval_deny appr-0")).To(gomega.Equal("ESP_ERR_NOT_FOUND Error: approval appr-0 not found"))
}

func (l *lab) openApproval() string {
	denial := l.check("a", "gpio_write", `{"duration_ms":30001}`)
	l.Expect(denial).To(gomega.ContainSubstring(`"reason":"duration_ms must be 0..30000; pending approval_id=appr-`))
	return regexp.MustCompile(`appr-[0-9a-f]{8}`).FindString(denial)
}

func TestControlGoesByTheCoordinatorsClock(t *testing.T) {
	t.Parallel()
	l := newLab(t, wire.NodeEnv{}, wire.Control, wire.Guardian)
	l.publish("nodes/c/state", `{"node_id":"c","role":"coordinator_agent","state":"online","ts_ms":600000}`)
	for stamp, status := range map[int]string{600000: "ESP_OK", 500000: "ESP_ERR_TIMEOUT", 700000: "ESP_ERR_TIMEOUT"} {
		l.check(fmt.Sprint(stamp), "servo_write", `{"angle":9}`)
		l.Expect(l.deliver(fmt.Sprintf(`{"command_id":"%d","action":"servo_write","args":{"angle":9},"ts_ms":%[1]d}`, stamp))).
			To(gomega.ContainSubstring("status=" + status))
	}
}

func TestMeshSurvivesABrokerRestart(t *testing.T) {
	t.Parallel()
	l := fullLab(t, "ideal")
	l.broker.Stop()
	l.startBroker()
	for _, n := range l.nodes {
		n.next("MQTT connected to")
		n.next("MQTT subscribe")
	}
	l.Expect(l.send(setBlue)).To(gomega.ContainSubstring(`"status":"ok"`))
}

func TestBoardTimingCompletesACommand(t *testing.T) {
	t.Parallel()
	l := newLab(t, wire.NodeEnv{Release: "ref", Timing: wire.ESP32S3})
	for _, role := range []wire.Role{wire.Coordinator, wire.Control, wire.Guardian} {
		l.env.Role = role
		l.nodes[role] = startNode(t, l.env)
	}
	for _, n := range l.nodes {
		n.next("\x1b[5n")
		n.next("MQTT subscribe espagent/security/decision")
	}
	l.Expect(l.send(setBlue)).To(gomega.ContainSubstring("mesh command completed"))
}

// BenchmarkCommand reports the rate of whole commands, and what each leaves on the heap.
func BenchmarkCommand(b *testing.B) {
	l := fullLab(b, "ideal")
	command := func() {
		l.Expect(l.send(setBlue)).To(gomega.ContainSubstring(`"status":"ok"`))
		l.mqtt.forget()
		for _, n := range l.nodes {
			n.forget()
		}
	}
	liveHeap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for range 100 {
		command()
	}
	before := liveHeap()
	for b.Loop() {
		command()
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "commands/s")
	b.ReportMetric((liveHeap()-before)/float64(b.N), "kept-B/op")
}
