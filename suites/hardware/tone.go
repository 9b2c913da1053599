package hardware

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// speakerPin carries the samples, on a stock build.
const speakerPin = 3

func speaker(t *step.Trial) tool {
	return tool{t, wire.Control, "max98357_play_tone", `{"frequency_hz":1000,"duration_ms":100,"volume_pct":50}`}
}

func tone(pin, hertz, volume int) step.Effect {
	return step.Effect{Board: wire.Control, Effect: wire.Effect{Pin: pin, Signal: wire.SignalTone, FrequencyHz: hertz, VolumePercent: volume}}
}

// expectPlayed checks that a reply counts the bytes of so long a tone, and came after about that long.
func expectPlayed(reply step.Reply, millis, sampleHertz int) {
	GinkgoHelper()
	const bytesPerFrame = 4
	Expect(reply).To(And(say(" %dms", millis), say("sample_rate=%dHz", sampleHertz), say("bytes=%d ", sampleHertz*millis/1000*bytesPerFrame)))
	Expect(reply.Took()).To(BeNumerically("~", time.Duration(millis)*time.Millisecond, margin/2), "the length of the tone")
}

func playTones(t *step.Trial) {
	play, beep := speaker(t), tone(speakerPin, 1000, 50)
	play.expectNoLeak(func() {
		By("playing tones")
		reply := play.expect("", And(say("1000Hz"), say("volume=50%%"), say("BCLK=GPIO1 WS=GPIO2 DIN=GPIO3")), beep)
		expectPlayed(reply, 100, 16000)
		reply = play.expect(`{"frequency_hz":3100,"duration_ms":5000,"volume_pct":80,"sample_rate_hz":8000}`, say("3100Hz"), tone(speakerPin, 3100, 80))
		expectPlayed(reply, 5000, 8000)
		reply = play.expect(`{"frequency_hz":0,"duration_ms":333,"volume_pct":10,"sample_rate_hz":48000}`, say("440Hz"), tone(speakerPin, 440, 10))
		expectPlayed(reply, 333, 48000)
		play.expect(`{"volume_pct":0}`, say("volume=0%%"))
		play.expect(`{"i2s_port":-1}`, say("1000Hz"), beep)
		play.expect(`{"i2s_port":1}`, say("1000Hz"), beep)

		By("playing on other pins, with one that switches the amplifier")
		disconnect(t, speakerPin) // or it would carry this tone too
		on, off := step.Level(9, 1), step.Level(9, 0)
		play.expect(`{"bclk_gpio":6,"ws_gpio":7,"din_gpio":8,"sd_gpio":9}`, say("BCLK=GPIO6 WS=GPIO7 DIN=GPIO8"),
			on, tone(8, 1000, 50), off)
		disconnect(t, 8)
		play.expect(`{"sd_gpio":9,"i2s_port":2}`, step.FailWith(invalidArg, "I2S"), on, off)
		play.expect(`{"sd_gpio":9,"ws_gpio":22}`, step.FailWith(invalidArg, "Error"), on, off)

		By("asking for what it cannot do")
		for _, key := range []string{"bclk_gpio", "ws_gpio", "din_gpio"} {
			play.expect(step.Args("").WithInt(key, -1), step.FailWith(invalidArg, key))
			play.expect(step.Args("").WithInt(key, wire.LastPin+1), step.FailWith(invalidArg, key))
		}
		play.expect(`{"sd_gpio":49}`, step.FailWith(invalidArg, "sd_gpio"))
		play.expect(`{"sd_gpio":22}`, step.FailWith(invalidArg, "Error"))
		play.expect(`{"i2s_port":-2}`, step.FailWith(invalidArg, "port"))
		play.expect(`{"i2s_port":3}`, step.FailWith(invalidArg, "port"))
		play.expect(`{"sample_rate_hz":7999}`, step.FailWith(invalidArg, "sample_rate_hz"))
		play.expect(`{"sample_rate_hz":48001}`, step.FailWith(invalidArg, "sample_rate_hz"))
		play.expect(`{"duration_ms":5001}`, step.FailWith(invalidState, "duration_ms"))
		play.expect(`{"volume_pct":81}`, step.FailWith(invalidState, "volume_pct"))
		play.expect("", say("1000Hz"), beep)
	})
}

// playTestTones uses each form of the console's command, which no sandbox limits.
func playTestTones(t *step.Trial) {
	test := func(words string, effects ...step.Effect) step.Reply {
		GinkgoHelper()
		reply := t.ConsoleWithin(10*time.Second, wire.Control, strings.TrimSpace("max98357_test "+words))
		Expect(t.Effects()).To(HaveExactElements(effects), "max98357_test %s", words)
		return reply
	}
	By("playing from the console")
	// A build chooses its own default length and volume, so any volume matches.
	stock := test("", tone(speakerPin, 440, 0))
	millis := int(step.Number(` (\d+)ms`, stock.Text))
	expectPlayed(stock, millis, 16000)
	disconnect(t, speakerPin)
	Expect(test("6 7 8", tone(8, 440, 0))).To(say("BCLK=GPIO6 WS=GPIO7 DIN=GPIO8"))

	on, off := step.Level(9, 1), step.Level(9, 0)
	expectPlayed(test("900 0 30 6 7 8", tone(8, 900, 30)), millis, 16000)
	Expect(test("700 50 100 7 6 8 9", on, tone(8, 700, 100), off)).To(say("BCLK=GPIO7 WS=GPIO6 DIN=GPIO8"))
	Expect(test("700 50 20 6 7 8 9 3")).To(step.FailWith(invalidArg, "port"))
	longest := test("700 10001 101 6 7 8 9 0 8000", on, tone(8, 700, 100), off)
	Expect(longest).To(say("volume=100%%"))
	expectPlayed(longest, 10000, 8000)

	for _, words := range []string{"6 7", "6 7 8 9", "700 50 20 6 7", "700 50 20 6 7 8 9 0 8000 1"} {
		Expect(test(words)).To(mention("Usage"))
	}
}

var _ = Describe("The speaker", Needs(rig.NeedSimulation, rig.NeedControl), func() {
	It("plays the pitch, volume and length asked for, on the pins named, within its limits", ID("tone"),
		FunctionFailure("A tone is not the one asked for, or the amplifier is left switched on."),
		Trials(func(t *step.Trial) {
			playTones(t)
			playTestTones(t)
		}))
})
