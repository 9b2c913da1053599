package step_test

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"meshbench/firmware/wire"
	"meshbench/rig/dialect"
	"meshbench/rig/event"
	"meshbench/suites/step"
)

func TestArgsCarryAnyTextAsJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringMatching(`(\\|"|u003c|<|&)*`)).Draw(t, "text")
		args := step.Args(`{"kept":"1","gone":"2"}`).With("text", text).Without("gone")
		var got map[string]string
		g := NewWithT(t)
		g.Expect(json.Unmarshal([]byte(args), &got)).To(Succeed())
		g.Expect(got).To(Equal(map[string]string{"kept": "1", "text": text}))
	})
}

func TestACommandSendsOnlyTheFieldsThatAreSet(t *testing.T) {
	g := NewWithT(t)
	g.Expect(step.ReadClimate().Async().String()).To(MatchJSON(`{"action":"read_temperature_humidity"}`))
	c := step.SetLight("red").Lasting(5)
	c.ID, c.TTLMS, c.SafetyLevel = "a", 1000, new(0)
	g.Expect(c.Sync().String()).To(MatchJSON(`{"action":"set_status_light","command_id":"a",
		"args":{"color":"red","duration_ms":5},"ttl_ms":1000,"safety_level":0,"async":false}`))
}

func TestAToolCallsTargetIsWhereTheCoordinatorForwardsIt(t *testing.T) {
	g := NewWithT(t)
	g.Expect(step.TargetOf("read_temperature_humidity", "")).To(Equal(wire.Sensor))
	g.Expect(step.TargetOf("gpio_write", `{"pin":4}`)).To(Equal(wire.Control))
	g.Expect(step.TargetOf(step.MeshTool, `{"action":"gpio_write","target_role":"sensor_agent"}`)).To(Equal(wire.Sensor))
	g.Expect(step.TargetOf("gpio_write", `{"local":true}`)).To(BeEmpty())
	g.Expect(step.TargetOf("read_file", "")).To(BeEmpty())
}

func TestAnOutcomeMatchesOnlyItsOwnFateAndReason(t *testing.T) {
	matchers := map[dialect.Fate]func(string) OmegaMatcher{
		dialect.Succeeded: step.Complete, dialect.Refused: step.BeRefused, dialect.Dropped: step.BeDropped,
		dialect.Blocked: step.BeBlocked, dialect.Unsent: step.BeUnsent,
	}
	g := NewWithT(t)
	for fate := range matchers {
		outcome := step.Outcome{Result: dialect.Result{Fate: fate, Text: "for this reason"}}
		for other, matcher := range matchers {
			g.Expect(matcher("this reason").Match(outcome)).To(Equal(other == fate), "%s as %s", fate, other)
			g.Expect(outcome).NotTo(matcher("another reason"))
		}
	}
	_, err := step.Complete("").Match(step.Reply{})
	g.Expect(err).To(HaveOccurred(), "NotTo must not pass on a value of the wrong type")
}

func TestADecisionThatContradictsItselfIsNeitherAllowNorDenial(t *testing.T) {
	g := NewWithT(t)
	for payload, want := range map[event.Payload][2]bool{
		`{"decision":"allow","allowed":true,"reason":"why"}`:               {true, false},
		`{"decision":"deny","allowed":false,"reason":"why"}`:               {false, true},
		`{"decision":"needs_confirmation","allowed":false,"reason":"why"}`: {false, true},
		`{"decision":"allow","allowed":false,"reason":"why"}`:              {},
		`{"decision":"deny","allowed":true,"reason":"why"}`:                {},
		`{"decision":"deny","allowed":false,"reason":"other"}`:             {},
	} {
		decision := step.Decision{Payload: payload}
		g.Expect(step.BeAllowed("why").Match(decision)).To(Equal(want[0]), string(payload))
		g.Expect(step.BeDenied("why").Match(decision)).To(Equal(want[1]), string(payload))
	}
}

func TestIDsKeepTheirLengthWhenTheyWrap(t *testing.T) {
	ids := step.IDsFrom(1<<40 - 2)
	NewWithT(t).Expect([]string{ids.Next(), ids.Next()}).To(HaveExactElements("ffffffffff", "0000000000"))
}
