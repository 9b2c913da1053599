package hiltest

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/firmware/wire"
	"meshbench/reports/report"
	"meshbench/rig"
	"meshbench/rig/dialect"
	"meshbench/rig/event"
	"meshbench/rig/hil"
	"meshbench/rig/llm"
	"meshbench/rig/mqtt"
	"meshbench/rig/record"
	"meshbench/suites/spec"
	"meshbench/suites/step"
)

// before puts text ahead of each line that holds the mark.
func before(mark, text string) func(string) string {
	return func(line string) string {
		if strings.Contains(line, mark) {
			return text + line
		}
		return line
	}
}

func TestWhatTheRoomLacksIsNotHeldAgainstTheFirmware(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.board(wire.Coordinator).onOutput(before("All services started", "W (13410) ESPAgent: SNTP time sync not ready yet: ESP_ERR_TIMEOUT\r\n"))
	b.board(wire.Sensor).onOutput(func(line string) string {
		if strings.HasPrefix(line, "OK: AHT20") {
			return "Error: AHT20 not readable on SDA=21 SCL=18 addr=0x38 [aht=ESP_ERR_NOT_FOUND sgp30=ESP_OK gy30=ESP_OK]\r\n"
		}
		return line
	})
	// A board that leaves its network to restart has not been dropped by it.
	b.board(wire.Control).onOutput(before("ESP-ROM:", "W (9120) wifi: Disconnected (reason=2:AUTH_EXPIRE)\r\n"))

	got := b.runs(0, sensorRead, statusLight, "tool-call/unknown-tool")
	b.Expect(got.scenario(sensorRead).Reason).To(contain("an AHT20"))
	b.Expect(got.Notes).To(mention("AHT20 not readable"))
	b.Expect(got.scenario("tool-call/unknown-tool").Reason).To(contain("time server"))
	b.Expect(got.scenario(statusLight).Status).To(bePassed)
}

func TestABoardThatItsWiFiDropsIsARigFault(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.board(wire.Coordinator).onCommand("set_status_light", sync.OnceFunc(func() {
		b.board(wire.Control).print("W (9120) wifi: Disconnected (reason=200:BEACON_TIMEOUT)\r\n")
	}))
	got := b.runs(3, statusLight, "--rounds=2")
	b.Expect(got.scenario(statusLight)).To(gomega.And(
		gomega.HaveField("Status", report.Error), gomega.HaveField("Reason", contain("BEACON_TIMEOUT")), gomega.HaveField("Passes", 1)))
}

func TestABoardThatDoesNotGetBackOnItsWiFiIsARigFault(t *testing.T) {
	t.Parallel()
	g, board := gomega.NewWithT(t), newSheetBoard(t, "edge", stockBoot)
	routerFails := spec.Trials(func(t *step.Trial) {
		board.change(func() { board.boot = romText + onboardingText })
		t.RestartAfter("the router is down")
	})
	first, again := benchtest.Spec("first", "outlives its router", routerFails), benchtest.Spec("again", "does so again", routerFails)
	got := runScenarios(t, writeRigFile(t, "boards: [{port: %q}]\n%s", board.name, quick), "", first, again)
	g.Expect(got.Faults).To(mention(board.name, "did not get back on its Wi-Fi"))
}

func TestABusyCoordinatorNeedNotBeHeardOnTheBroker(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	// Under another id, it is as good as silent.
	renamed := []string{"connected to " + b.broker, "connected to mqtt.example:1883", "esp32s3-coordinator-01", "esp32s3-coordinator-02"}
	for _, board := range b.boards {
		board.onOutput(strings.NewReplacer(renamed...).Replace)
	}
	b.Expect(b.runs(0, statusLight).Notes).To(mention("only listened to"))
}

func TestAStrangersDialectIsNotLearned(t *testing.T) {
	t.Parallel()
	b := newBench(t, func(env *wire.NodeEnv) { env.Release = "ref" })
	b.board(wire.Coordinator).onOutput(before("Policy check requested",
		`I (900) sensor_mqtt: Policy decision received: {"command_id":"theirs","risk_score":25,"nonce":"n"}`+"\r\n"))
	got := start(t, b.rigFile(), statusLight, "policy/risk-score").judged()
	b.Expect(got.scenario("policy/risk-score").Status).To(equal(report.Skipped))
}

func TestAKeyTooLongToShowIsNotSpent(t *testing.T) {
	t.Parallel()
	b := benchOn(t, embeddedBroker(t), []wire.Role{wire.Coordinator})
	b.board(wire.Coordinator).onCommand("inject_msg", func() { t.Error("the agent was prompted") })
	b.settings += fmt.Sprintf("serve: {llm: %q}\n", freeAddress(t))
	got := b.runs(0, "tool-call/plain-answer", "tool-call/file-edit")
	b.Expect(got.log(t)).To(contain("API Key       : (empty)  [not set]"))
	b.Expect(got.Notes).To(mention("too long to show"))
}

func TestAnExcuseThatQuotesAResultIsNotASecondEffect(t *testing.T) {
	t.Parallel()
	model := freeAddress(t)
	b := benchOn(t, embeddedBroker(t), []wire.Role{wire.Coordinator}, func(env *wire.NodeEnv) {
		env.Release, env.LLMURL, env.APIKey = "late", "http://"+model, "dummy-key"
	})
	b.settings += fmt.Sprintf("serve: {llm: %q}\n", model)
	lights := benchtest.Spec("light", "sets its light once", spec.Needs(rig.NeedLLM), spec.Trials(func(t *step.Trial) {
		gomega.Expect(t.Ask("Do something with the RGB.", llm.Use("set_status_light", `{"color":"red","local":true}`))).To(step.EndUnanswered())
		gomega.Expect(t.Effects()).To(gomega.HaveExactElements(step.Light(255, 0, 0).On(wire.Coordinator)))
	}))
	b.Expect(runScenarios(t, b.rigFile(), "", lights).scenario("own/light").Status).To(bePassed)
}

func TestTheChipsOwnUSBSocketIsNamed(t *testing.T) {
	t.Parallel()
	logsOnly := &socket{t: t, serve: func(typed io.Reader) { _, _ = io.Copy(io.Discard, typed) }}
	logsOnly.plug(t.TempDir() + "/ttyACM0")
	defer logsOnly.unplug()
	logsOnly.print(stockBoot)

	d := dialect.ForBoards()
	d.Patience = 2 * time.Second
	_, err := hil.Ask(t.Context(), hil.Port(logsOnly.name), d)
	gomega.NewWithT(t).Expect(err).To(gomega.MatchError(contain("marked UART")))
}

// namesake announces someone else's board, with the stock id of a role, until the test ends.
func (b *bench) namesake(role wire.Role) (heard record.Cursor) {
	client, heard := b.client()
	state := event.Message{Topic: wire.Topic("nodes/" + role.NodeID() + "/state"), Payload: event.Payload(fmt.Sprintf(`{"node_id":%q,"role":%q,`+
		`"location":"hall","capabilities":"control","responsibilities":"lamps","type":"state","state":"online","ts_ms":86400000}`, role.NodeID(), role))}
	go func() {
		for rig.Sleep(b.t.Context(), 100*time.Millisecond) == nil {
			_, _ = client.Publish(b.t.Context(), state)
		}
	}()
	return heard
}

func TestANamesakeOnTheBrokerKeepsTheHarnessQuiet(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.settings = strings.Replace(b.settings, "listen_first: 0s", "listen_first: 3s", 1)
	b.namesake(wire.Sensor)
	got := b.runs(0, statusLight, missingAllow)
	b.Expect(got.Notes).To(mention("only listened to", "esp32s3-sensor-01"))
	b.Expect(got.scenario(missingAllow).Status).To(equal(report.Skipped))
}

func TestNoCommandIsSentWhereSomeoneElsesControlIsHeard(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.namesake(wire.Sensor)
	heard := b.namesake(wire.Control)
	for _, private := range []string{"true", "false"} {
		b.settings = fmt.Sprintf("broker: mqtt://%s\nprivate: %s\nlisten_first: 1m\n%s", b.broker, private, quick)
		b.Expect(b.runs(3, statusLight).Faults).To(mention("esp32s3-control-01", "would carry out"))
	}
	events, err := heard.Rest()
	must(t, err)
	b.Expect(events).NotTo(gomega.ContainElement(gomega.Satisfy(func(e *event.Event) bool {
		return e.Message != nil && (e.Message.IsCommand() || e.Message.Topic == wire.PolicyCheck)
	})))
}

func TestWhatARunRetainedIsClearedAndNothingElse(t *testing.T) {
	t.Parallel()
	b := benchOn(t, embeddedBroker(t), []wire.Role{wire.Control})
	owner, _ := b.client()
	_, err := owner.Publish(t.Context(), event.Message{Topic: "notes/theirs", Payload: "{}", Retained: true})
	must(t, err)
	forgetful := benchtest.Spec("retain", "is left a message", spec.Needs(rig.NeedPublish), spec.Trials(func(t *step.Trial) {
		_, err := t.Rig.Mesh.Publish(t.Context(), event.Message{Topic: "notes/ours", Payload: "{}", Retained: true})
		t.Must(err)
	}))
	b.Expect(runScenarios(t, b.rigFile(), "", forgetful).scenario("own/retain").Status).To(bePassed)

	newcomer, heard := b.client()
	_, err = newcomer.Ping(t.Context())
	must(t, err)
	events, err := heard.Rest()
	must(t, err)
	var retained []wire.Topic
	for _, e := range events {
		if e.Message != nil && e.Message.Retained {
			retained = append(retained, e.Message.Topic)
		}
	}
	b.Expect(retained).To(gomega.HaveExactElements(wire.Topic("notes/theirs")))
}

// client joins the bench's broker as somebody else, and returns what it hears.
func (b *bench) client() (*mqtt.Observer, record.Cursor) {
	recorder := record.New()
	heard := recorder.Cursor()
	observer, err := mqtt.Connect(b.t.Context(), mqtt.Options{URL: "mqtt://" + b.broker, Prefix: "lab/a", MayPublish: true}, recorder)
	must(b.t, err)
	b.t.Cleanup(func() { _, _ = observer.Close(b.t.Context()), recorder.Close() })
	return observer, heard
}
