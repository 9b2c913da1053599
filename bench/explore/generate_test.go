package explore

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
	"meshbench/suites/scenariofile"
)

const (
	help = "set_name  <name> [<title>]\n  Name the board\n        <name>  Such as kitchen\n\nset_api_key  <key>\n  Save it\n\nrestart \n  Restart it\n\nplay \n  Usage: play <tune>\n"

	request = `{"tools":[
		{"name":"set_light","description":"Set the lamp.","input_schema":{"type":"object","required":["color"],"properties":{
			"color":{"type":"string","description":"One of teal, amber or off"},"level":{"type":"integer","maximum":77}}}},
		{"type":"function","function":{"name":"mesh_send_command","parameters":{"type":"object","required":["action"],"properties":{
			"args":{"type":"object"},"action":{"type":"string","enum":["set_light"]},"devices":{"type":"array","items":{"type":"string"}}}}}}]}`
)

func sampleGenerator(seed int64) *generator {
	o := offer{boards: wire.MeshRoles(), tools: toolsIn(request), files: []string{"/spiffs/devices/fan.json"}}
	o.addCommands(help)
	o.addMessage(event.Message{Topic: wire.Decision, Payload: `{"command_id":"c1","reason":"it's fine"}`})
	return newGenerator(o, seed)
}

func TestSequencesAreSoundFilesMadeOfWhatIsOffered(t *testing.T) {
	g, one, twin := NewWithT(t), sampleGenerator(1), sampleGenerator(1)
	var corpus []sequence
	var all []byte
	for range 60 {
		q := one.next(corpus)
		g.Expect(twin.next(corpus)).To(Equal(q))
		text, err := q.file().Text()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(scenariofile.Decode("draft.yaml", text)).To(HaveField("Seed", q.seed), "%s", text)
		var read scenariofile.File
		g.Expect(yaml.Unmarshal(text, &read)).To(Succeed())
		g.Expect(read.Text()).To(BeEquivalentTo(string(text)))
		corpus, all = append(corpus, q), append(all, text...)
	}
	g.Expect(string(all)).NotTo(MatchRegexp(`set_api_key \w\b`))
	for _, want := range []string{`set_name kitchen`, `play tune`, `set_api_key s3cr3t-`, `"action":"set_light",.*"args":\{"color":"amber"`, `"level":78`, `"devices":\["fan"`, `prompt: .*lamp.* teal`} {
		g.Expect(string(all)).To(MatchRegexp(want))
	}
}

func TestShrinkingKeepsOnlyWhatAFailureNeeds(t *testing.T) {
	wait := func(n int) scenariofile.Step {
		return scenariofile.Step{Wait: new(scenariofile.Wait(time.Duration(n)))}
	}
	var long []scenariofile.Step
	for n := range 30 {
		long = append(long, wait(n))
	}
	long[20] = scenariofile.Step{Chat: &scenariofile.Chat{Prompt: "make it red now", Script: []scenariofile.Response{{Status: 500}}}}
	has := func(q sequence, i int) bool { return slices.Contains(q.steps, long[i]) }
	asksForRed := func(s scenariofile.Step) bool {
		return s.Chat != nil && slices.Contains(wordIn.FindAllString(s.Chat.Prompt, -1), "red")
	}

	t.Run("in any world", func(t *testing.T) {
		shrunk := shrink(context.Background(), sequence{seed: 1, steps: long}, func(q sequence) bool {
			return has(q, 3) && has(q, 11) && slices.ContainsFunc(q.steps, asksForRed)
		})
		NewWithT(t).Expect(shrunk.steps).To(HaveExactElements(long[3], long[11],
			HaveField("Chat", &scenariofile.Chat{Prompt: "red", Script: []scenariofile.Response{{Say: plainAnswer}}})))
	})
	t.Run("a race met in a leak check", func(t *testing.T) {
		shrunk := shrink(context.Background(), sequence{seed: 1, steps: long[:1], leakCheck: true}, func(q sequence) bool { return q.leakCheck || q.seed%7 == 0 })
		NewWithT(t).Expect(shrunk.leakCheck).To(BeFalse())
	})
	t.Run("a race that any change loses", func(t *testing.T) {
		racy := func(q sequence) bool {
			return has(q, 11) && (q.seed == 1 && len(q.steps) == len(long) || q.seed%7 == 0)
		}
		shrunk := shrink(context.Background(), sequence{seed: 1, steps: long}, racy)
		NewWithT(t).Expect(racy(shrunk)).To(BeTrue())
		NewWithT(t).Expect(shrunk.steps).To(HaveLen(1))
	})
}
