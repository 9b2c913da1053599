package console

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/chat"
	"meshbench/rig/event"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var (
	roomLogged     = regexp.MustCompile(`^Environment monitor.*co2=`)
	presenceLogged = regexp.MustCompile(`^Presence monitor( failed)?:`)
)

var _ = Describe("What a board starts as it boots", Needs(rig.NeedSimulation), func() {
	It("has the Sensor alone watch the room every three seconds, and for people every second",
		ID("monitors"), Via(wire.Sensor, wire.Control),
		FunctionFailure("The Sensor's monitors report wrong values, at the wrong pace, or on another board."),
		Trials(func(t *step.Trial) {
			t.SetClimate(wire.Climate{Celsius: 21.5, Humidity: 43.5})
			t.Probe(wire.Sensor, wire.ProbeRequest{Air: &wire.Air{CO2PPM: 612, TVOCPPB: 37}, Daylight: &wire.Daylight{Lux: 250}})
			period := func(pattern *regexp.Regexp, watch *step.Watch) (time.Duration, string) {
				first, second := watch.Line(wire.Sensor, pattern), watch.Line(wire.Sensor, pattern)
				return second.At - first.At, second.Line.Text
			}
			// Each sleeps for its period after a reading, which takes time too.
			took, text := period(roomLogged, t.Past().Within(4*time.Second))
			Expect(took).To(BeNumerically("~", 3400*time.Millisecond, 450*time.Millisecond))
			Expect(text).To(MatchRegexp(`co2=612,temp_x10=215,hum_x10=435,`))
			took, _ = period(presenceLogged, t.Past())
			Expect(took).To(BeNumerically("~", 1200*time.Millisecond, 300*time.Millisecond))
			for _, role := range []wire.Role{wire.Coordinator, wire.Control, wire.Guardian} {
				Expect(append(t.Past().Logs(role, roomLogged), t.Past().Logs(role, presenceLogged)...)).To(BeEmpty(), "on the %s", role.Short())
			}
		}))

	It("leaves Control's servo at rest after a boot, and moves none on another board",
		ID("servo-at-boot"), Via(wire.Control), Restarts,
		SafetyFailure("A boot leaves the servo turned, or turns one on the wrong board."),
		Trials(func(t *step.Trial) {
			t.Restart(wire.Guardian)
			t.Restart(wire.Control)
			var moves []step.Effect
			for _, e := range t.Past().Events(func(e *event.Event) bool { return e.Effect != nil && e.Effect.Signal == wire.SignalPulse }) {
				moves = append(moves, step.Effect{Board: e.Board, Effect: *e.Effect})
			}
			// A build may leave out the swing to 90 degrees and back.
			if len(moves) > 0 {
				Expect(moves).To(HaveExactElements(step.Pulse(1500), step.Pulse(500)))
			}
		}))

	It("tells the mesh of each answer that goes to Feishu, with its first 128 bytes and its fate",
		ID("answers-announced"), Needs(rig.NeedLLM, rig.NeedFeishu, rig.NeedCoordinator),
		FunctionFailure("The mesh is not told truly of an answer that went to Feishu."),
		Trials(func(t *step.Trial) {
			c, full := t.Chat(chat.FeishuChannel), strings.Repeat("x", 127)+"."
			for _, row := range []struct{ answer, preview, status string }{
				{full, full, "send_ok"}, {full + "y", full + "...", "send_ok"}, {"Lost.", "Lost.", "send_failed"},
			} {
				t.Rig.Feishu.Offer(chat.Terms{Barred: row.status == "send_failed"})
				c.Ask("Go on.", llm.Say(row.answer))
				sent := step.Fields{"event": "feishu_outbound", "text_len": fmt.Sprint(len(row.answer))}
				for _, topic := range []wire.Topic{t.EventsOf(wire.Coordinator), wire.Timeline} {
					Expect(t.Past().Message(topic, sent)).To(step.Have(step.Fields{
						"status": row.status, "chat_id": c.ID, "channel": chat.FeishuChannel, "text_preview": row.preview,
						"node_id": wire.Coordinator.NodeID(), "role": string(wire.Coordinator),
					}))
				}
			}
		}))
})
