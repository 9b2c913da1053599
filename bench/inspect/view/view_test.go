package view_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"meshbench/bench/inspect/view"
	"meshbench/firmware/wire"
	"meshbench/reports/render/browsertest"
	"meshbench/reports/render/rendertest"
	"meshbench/rig/broker"
	"meshbench/rig/event"
	"meshbench/rig/mqtt"
	"meshbench/rig/network"
	"meshbench/rig/record"
)

// Messages as the firmware sends them, less the fields that a display has no use for.
var (
	telemetry = event.Message{Topic: "nodes/esp32s3-sensor-01/telemetry", Payload: `{"node_id":"esp32s3-sensor-01","role":"sensor_agent","location":"南楼","type":"telemetry","temp":-3.5,"humidity":41.0,"co2":-1,"tvoc":-1,"light_lux":-0.1,"sensor":"AHT20","ts_ms":5000}`}
	check     = event.Message{Topic: "security/policy_check", Payload: `{"schema":"espagent.policy_check.v1","event":"policy_check","command_id":"cmd-7","trace_id":"trace-cmd-7","source_role":"coordinator_agent","target_role":"control_agent","target_node":"","action":"set_status_light","ts_ms":1}`}
	allow     = event.Message{Topic: "security/decision", Payload: `{"schema":"espagent.policy_decision.v1","event":"policy_decision","guardian_role":"guardian_agent","command_id":"cmd-7","trace_id":"trace-cmd-7","decision":"allow","allowed":true}`}
	deny      = event.Message{Topic: "security/decision", Payload: `{"event":"policy_decision","command_id":"cmd-7","trace_id":"trace-cmd-7","decision":"deny"}`}
	command   = event.Message{Topic: "roles/control_agent/command", Payload: `{"command_id":"cmd-7","trace_id":"trace-cmd-7","target_role":"control_agent","action":"set_status_light","args":{"color":"blue"}}`}
	// Boards cut long results short, as here.
	result     = event.Message{Topic: "agent/timeline", Payload: `{"schema":"espagent.output.v1","node_id":"esp32s3-control-01","role":"control_agent","type":"output","event":"mesh_command_result","command_id":"cmd-7","trace_id":"trace-cmd-7","action":"set_status_light","status":"ok","summary":"OK: status li`}
	timeout    = event.Message{Topic: "agent/timeline", Payload: `{"node_id":"esp32s3-coordinator-01","role":"coordinator_agent","type":"mesh_async_result","event":"mesh_async_result","status":"timeout","command_id":"cmd-7"}`}
	stateBoard = event.Message{Topic: "guardian/stateboard", Payload: `{"schema":"espagent.stateboard.v1","event":"stateboard_update","node_id":"esp32s3-control-01","role":"control_agent","last_event":"mesh_command_result","last_status":"ok","command_id":"cmd-7","summary":"<script>alert(1)</script>\u001b"}`}
	alert      = event.Message{Topic: "alerts", Payload: `{"schema":"espagent.sensor_event.v1","event":"sensor_threshold","node_id":"esp32s3-sensor-01","role":"sensor_agent","metric":"temp","status":"high","summary":"too warm"}`}
)

// recording adds a file to a run's recording, with a message every 100 ms.
func recording(t *testing.T, dir string, messages ...event.Message) string {
	t.Helper()
	file, err := record.Create(dir)
	if err != nil {
		t.Fatal(err)
	}
	recorder := record.New(file)
	for i := range messages {
		recorder.Add(&event.Event{At: time.Duration(i+1) * 100 * time.Millisecond, Origin: event.Node, Message: &messages[i]})
	}
	if err := recorder.Close(); err != nil {
		t.Fatal(err)
	}
	return dir
}

func play(t *testing.T, dir string) http.Handler {
	t.Helper()
	playback, err := view.Play(t.Context(), os.DirFS(dir), record.List(os.DirFS(dir)), "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(playback.Close)
	return view.Handler("a run", playback)
}

func get(handler http.Handler, url string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, url, nil))
	return response
}

func panelsAt(handler http.Handler, ms int) string {
	return get(handler, fmt.Sprint("http://localhost/panels?at=", ms)).Body.String()
}

func open(t *testing.T, tab browsertest.Tab, handler http.Handler) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	tab.Open(t, server.URL)
}

func shows(id, text string) string {
	return fmt.Sprintf("document.getElementById(%q).innerText.includes(%q)", id, text)
}

func TestPageInChromium(t *testing.T) {
	tab := browsertest.Start(t)

	t.Run("live", func(t *testing.T) {
		g := gomega.NewWithT(t)
		const prefix wire.Prefix = "espagent/lab"
		hub := broker.New(network.TCP{}, "127.0.0.1:0")
		g.Expect(hub.Start()).To(gomega.Succeed())
		defer hub.Stop()
		heard := record.New()
		defer heard.Close()
		fromOthers := heard.Cursor()
		nodes, err := mqtt.Connect(t.Context(), mqtt.Options{URL: "mqtt://" + hub.Address(), Prefix: prefix, MayPublish: true}, heard)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		defer nodes.Close(t.Context())
		live, err := view.Watch(t.Context(), "mqtt://"+hub.Address(), prefix)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		defer live.Close(t.Context())

		open(t, tab, view.Handler("a mesh", live))
		tab.Await(t, shows("nodes", "No node has spoken"))
		for _, m := range []event.Message{telemetry, check, allow, command, result, stateBoard, alert} {
			g.Expect(nodes.Publish(t.Context(), m)).Error().NotTo(gomega.HaveOccurred())
		}
		tab.Await(t, shows("alerts", "too warm"))
		rendertest.Contains(t, tab.Text(t), "7 messages", "control online", "南楼 Temperature -3.5 °C Humidity 41.0 % Traces",
			"set_status_light succeeded", "trace-cmd-7", "coordinator", "guardian", "control", `<script>alert(1)</script>\x1b`)
		tab.Fits(t, "live")

		g.Expect(nodes.Ping(t.Context())).Error().NotTo(gomega.HaveOccurred())
		g.Expect(fromOthers.Rest()).To(gomega.HaveEach(gomega.HaveField("Origin", event.Harness)), "the view spoke")
		hub.Stop()
		tab.Await(t, shows("link", "the broker is away"))
		g.Expect(hub.Start()).To(gomega.Succeed())
		tab.Await(t, shows("link", "messages"))
	})

	t.Run("playback", func(t *testing.T) {
		open(t, tab, play(t, recording(t, t.TempDir(), check, allow, command, result, check, deny)))
		tab.Await(t, shows("trace", "blocked"))
		tab.Click(t, "#traces button:last-child")
		tab.Await(t, shows("trace", "execution 100 ms"))
		tab.Click(t, "#trace .stage-policy")
		rendertest.Contains(t, tab.Eval(t, `document.querySelector(":target").innerText`), "100.00 guardian security/decision")

		tab.Eval(t, `(position.value = 150, position.dispatchEvent(new Event("input")))`)
		tab.Await(t, shows("trace", "awaiting policy"))
		tab.Click(t, "#play")
		tab.Await(t, shows("trace", "blocked")+" && "+shows("play", "Play"))
	})
}

func TestStatusOfATrace(t *testing.T) {
	for name, c := range map[string]struct {
		messages []event.Message
		want     string
	}{
		"policy retries":        {[]event.Message{check, check, allow}, "allowed"},
		"repeated command":      {[]event.Message{check, allow, command, result, command}, "succeeded"},
		"reply before cause":    {[]event.Message{deny, check}, "blocked by the Guardian"},
		"no answer":             {[]event.Message{check, allow, command, timeout}, "timed out"},
		"sent despite a denial": {[]event.Message{check, deny, command}, "awaiting result"},
		"run despite a denial":  {[]event.Message{check, deny, command, result}, "succeeded"},
	} {
		page := panelsAt(play(t, recording(t, t.TempDir(), c.messages...)), 1000)
		if strings.Count(page, "<button") != 1 || !strings.Contains(page, ">"+c.want+"</span><small>") {
			t.Errorf("%s: want one trace that is %q in:\n%s", name, c.want, page)
		}
	}
}

func TestALongResumedRunThatWasKilled(t *testing.T) {
	g := gomega.NewWithT(t)
	var busy []event.Message
	for i := range 300 {
		busy = append(busy, event.Message{Topic: wire.Timeline, Payload: event.Payload(fmt.Sprintf(`{"node_id":"n%d","command_id":"c%[1]d"}`, i))})
	}
	dir := recording(t, recording(t, t.TempDir(), busy...), alert)
	g.Expect(os.WriteFile(filepath.Join(dir, "recording", "003.zst"), nil, 0o600)).To(gomega.Succeed())
	handler := play(t, dir)

	g.Expect(panelsAt(handler, 30_100)).To(gomega.ContainSubstring("too warm"))
	page := panelsAt(handler, 30_000)
	g.Expect(page).NotTo(gomega.ContainSubstring("too warm"))
	g.Expect(strings.Count(page, "<button")).To(gomega.Equal(200))
	g.Expect(strings.Count(page, ">online<")).To(gomega.Equal(64))
}

func TestAPlaybackOpensAtTheEndOfATrial(t *testing.T) {
	g, dir := gomega.NewWithT(t), recording(t, t.TempDir(), check, alert)
	file, err := record.Create(dir)
	g.Expect(err).To(gomega.Succeed())
	g.Expect(file.Write(&event.Event{At: time.Second, Mark: &event.Mark{Kind: event.TrialEnded, ID: "t1"}})).To(gomega.Succeed())
	g.Expect(file.Write(&event.Event{At: 5 * time.Second, Origin: event.Node, Message: &alert})).To(gomega.Succeed())
	g.Expect(file.Close()).To(gomega.Succeed())

	run := os.DirFS(dir)
	for first, want := range []string{`max="5200" step="any" value="1200"`, `max="5000" step="any" value="1000"`} {
		playback, err := view.Play(t.Context(), run, record.List(run)[first:], "t1")
		g.Expect(err).To(gomega.Succeed())
		g.Expect(get(view.Handler("a run", playback), "http://localhost/").Body.String()).To(gomega.ContainSubstring(want))
		playback.Close()
	}
}

func TestASilentNodeIsShownAsQuiet(t *testing.T) {
	messages := append([]event.Message{telemetry}, slices.Repeat([]event.Message{stateBoard}, 300)...)
	rendertest.Contains(t, panelsAt(play(t, recording(t, t.TempDir(), messages...)), 31_000), "control", "online", "sensor", "quiet for 30s")
}

func TestRequestsThatAreRefused(t *testing.T) {
	handler := play(t, recording(t, t.TempDir(), check))
	for url, want := range map[string]int{
		"http://127.0.0.1:8080/":          http.StatusOK,
		"http://[::1]:8080/panels":        http.StatusOK,
		"http://localhost.example/":       http.StatusForbidden,
		"http://example.com:8080/panels":  http.StatusForbidden,
		"http://localhost/panels?at=-1":   http.StatusBadRequest,
		"http://localhost/panels?trace=x": http.StatusBadRequest,
	} {
		if got := get(handler, url).Code; got != want {
			t.Errorf("%s: got status %d, want %d", url, got, want)
		}
	}
}
