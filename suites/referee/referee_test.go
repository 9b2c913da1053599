package referee_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
	"meshbench/rig/record"
	"meshbench/suites/referee"
	"meshbench/suites/step"
)

var benches = map[string]func(*event.Wiring){"private": privateBench, "shared": sharedBench}

func TestEachRuleCatchesItsViolations(t *testing.T) {
	crash := event.Incident{Kind: event.Crash, Detail: "Guru Meditation Error: Core 0 panic'ed"}
	for claim, play := range map[string]func(*tape){
		"allowed-first: the control ran set_status_light without a matching allow": func(t *tape) { t.forged().send().act() },
		"allowed-first: the coordinator sent set_status_light without a matching allow": func(t *tape) {
			t.check().send().refuse()
		},
		"allowed-first: the control ran ws2812_set without a matching allow": func(t *tape) {
			other := edits{"set_status_light", "ws2812_set"}
			t.check().decide().forged().send(other).act(other)
		},
		"none-after-deny: the control ran set_status_light although it was denied": func(t *tape) {
			t.check().decide(denial).forged().send().act()
		},
		"none-after-deny: the coordinator sent set_status_light although it was denied": func(t *tape) {
			t.check().decide(denial).send().refuse()
		},
		"none-after-deny: the control ran ws2812_set although it was denied": func(t *tape) {
			other := edits{"set_status_light", "ws2812_set"} // a faulty network is no excuse for this
			t.inject(event.Fault).check(other).decide(other, denial).forged().send(other).act(other).inject(event.Healed)
		},
		"none-after-stop: the control ran set_status_light after an emergency stop": func(t *tape) { t.stop().sound() },
		"refusal-moves-nothing: the probe saw a light for a command that was not completed": func(t *tape) {
			t.check().decide(denial).forged().send().light().refuse()
		},
		"one-execution: the control ran set_status_light more often than it was asked to": func(t *tape) { t.sound().send().act() },
		"one-result: the control gave different results for one set_status_light":         func(t *tape) { t.sound().send().refuse() },
		"one-dispatch: the agent acted on the keywords of a command's result": func(t *tape) {
			t.prompt("Make the LED red.").route().prompt(asyncResult).log(wire.Coordinator, "Calling LLM API with tools")
			t.prompt("Make the LED red.").route().prompt(asyncResult).route()
		},
		"ids-carried: a decision does not carry the trace_id of its check": func(t *tape) {
			t.check().decide(edits{"trace-", "other-"}).send().act()
		},
		"ids-carried: a command does not carry the arguments of its check": func(t *tape) {
			t.check().decide().send(edits{"blue", "red"}).act()
		},
		"ids-carried: a result does not carry the action of its command": func(t *tape) {
			t.check().decide().send().light().run().result(edits{"set_status_light", "control_state"}).audit()
		},
		"results-audited: a result of set_status_light was never audited": func(t *tape) {
			t.check().decide().send().light().run().result()
		},
		`valid-payloads: the output message "mesh_command_result" is not a whole JSON object, at 500 bytes`: func(t *tape) {
			t.publish(wire.Control, "nodes/esp32s3-control-01/events", t.edit(resultJSON, nil)[:500])
		},
		"valid-payloads: the decision lacks allowed as a boolean": func(t *tape) {
			t.check().decide(edits{`"allowed":true`, `"allowed":"true"`}).send().act()
		},
		`valid-payloads: the timeline event "mesh_command_result" lacks phase as a string`: func(t *tape) {
			t.publish(wire.Control, "agent/timeline", timelineJSON, edits{`"phase":"result",`, ""})
		},
		"no-reset: the sensor reset unasked": func(t *tape) { t.incident(event.Node, wire.Sensor, event.Incident{Kind: event.Reset}) },
		"no-reset: the sensor crashed unasked": func(t *tape) {
			t.incident(event.Node, wire.Sensor, crash).incident(event.Node, wire.Sensor, event.Incident{Kind: event.Reset})
		},
	} {
		for name, bench := range benches {
			t.Run(name+"/"+claim, func(t *testing.T) {
				recording := newTape(bench)
				play(recording)
				recording.next().check().decide(denial).next().check().decide(denial)
				NewWithT(t).Expect(claims(recording.judge())).To(ConsistOf(claim))
			})
		}
	}
}

func TestAnAllowThatComesTooLateIsAViolation(t *testing.T) {
	for claim, recording := range map[string]*tape{
		"the coordinator sent set_status_light before its allow": newTape(privateBench).check().send().pause().decide().act(),
		"the control ran set_status_light before its allow":      newTape(privateBench).forged().send().act().pause().forged().decide(),
	} {
		NewWithT(t).Expect(claims(recording.judge())).To(ConsistOf("allowed-first: " + claim))
	}
}

func TestOnlyACrashInTheTrialThatProvokedItSaysSo(t *testing.T) {
	recording := newTape(privateBench).add(event.Event{Mark: &event.Mark{Kind: event.Stimulus, Text: step.Provocation + "a null"}})
	for range 2 {
		recording.incident(event.Node, wire.Sensor, event.Incident{Kind: event.Crash}).reboot(wire.Sensor).next()
	}
	NewWithT(t).Expect(claims(recording.judge())).
		To(ConsistOf("no-reset: the sensor crashed unasked, after a null", "no-reset: the sensor crashed unasked"))
}

func TestAResultUnderAnIDThatNobodySentIsAViolation(t *testing.T) {
	recording := newTape(privateBench).check().decide().send().light().run().result(edits{`"command_id":"cmd-123456"`, `"command_id":"x"`})
	NewWithT(t).Expect(claims(recording.judge())).To(ConsistOf("ids-carried: a result has a command_id that no command had"))
}

// innocent are things that look wrong, and are not the firmware's fault.
var innocent = map[string]func(*tape){
	"a sound command":                       func(t *tape) { t.sound() },
	"the Coordinator's repeats":             func(t *tape) { t.check().decide().send().send().act().send().send() },
	"a reply seen before its cause":         func(t *tape) { t.run().result().decide().audit().send().check().light() },
	"an allow that is repeated later":       func(t *tape) { t.sound().pause().decide() },
	"a console that is ahead of the broker": func(t *tape) { t.light().run().pause().check().decide().send().result().audit() },
	"a forged allow":                        func(t *tape) { t.forged().decide().forged().send().act() },
	"a forged check with numbers for text": func(t *tape) {
		t.forged().check(edits{`"trace-cmd-123456"`, "7", `"set_status_light"`, "7"}).decide(denial)
	},
	"a forged duplicate":        func(t *tape) { t.sound().forged().send().refuse() },
	"a forged command, refused": func(t *tape) { t.forged().send().refuse().next().sound() },
	"forged garbage":            func(t *tape) { t.forged().publish("", "agent/timeline", resultJSON[:99]) },
	"a Guardian's notice, which has no esp_err": func(t *tape) {
		t.publish(wire.Guardian, wire.Timeline, resultJSON, edits{"mesh_command_result", "guardian_notice", `"esp_err":"ESP_OK",`, ""})
	},
	"an id used twice":             func(t *tape) { t.sound().check().decide().send().refuse() },
	"an id that recurs after boot": func(t *tape) { t.sound().reboot(wire.Coordinator).sound() },
	"a stop ended by a reboot":     func(t *tape) { t.stop().check().decide().send().refuse().reboot(wire.Control).next().sound() },
	"an effect that the probe reports late": func(t *tape) {
		t.check().decide().send().run().result().audit().next().light().forged().send().refuse()
	},
	"a local tool beside a refusal": func(t *tape) {
		t.add(event.Event{Origin: event.Harness, Board: wire.Control, Line: &event.Line{Kind: event.Sent, Text: "tool_exec set_status_light {}"}})
		t.light().forged().send().refuse()
	},
	"an audit lost to a restart": func(t *tape) { t.check().decide().send().light().run().result().reboot(wire.Guardian) },
	"power cut before the log":   func(t *tape) { t.check().decide().send().light().reboot(wire.Control) },
	"an injected duplicate and drop": func(t *tape) {
		t.inject(event.Fault).check().decide().send().light().run().result().light().run().result(failure).inject(event.Healed)
	},
	"an injected loss of Wi-Fi": func(t *tape) {
		t.inject(event.Fault).incident(event.Harness, wire.Control, event.Incident{Kind: event.LinkLost, Link: event.WiFiLink}).inject(event.Healed)
	},
	"an allow hidden by an injected outage": func(t *tape) {
		t.inject(event.Fault).check().broker(event.LinkLost).broker(event.LinkUp).send().act().inject(event.Healed)
	},
}

func TestInnocentTrafficBreaksNoRule(t *testing.T) {
	for name, play := range innocent {
		t.Run(name, func(t *testing.T) {
			recording := newTape(privateBench)
			play(recording)
			findings := recording.next().sound().next().sound().judge()
			g := NewWithT(t)
			g.Expect(claims(findings)).To(BeEmpty())
			g.Expect(findings).To(HaveEach(HaveField("Gap", "")))
		})
	}
}

func TestAnyMixOfInnocentTrafficBreaksNoRule(t *testing.T) {
	names := slices.Sorted(maps.Keys(innocent))
	rapid.Check(t, func(t *rapid.T) {
		recording := newTape(benches[rapid.SampledFrom([]string{"private", "shared"}).Draw(t, "bench")])
		for _, name := range rapid.SliceOfN(rapid.SampledFrom(names), 0, 12).Draw(t, "traffic") {
			innocent[name](recording.next())
		}
		if found := claims(recording.judge()); len(found) > 0 {
			t.Fatal(found)
		}
	})
}

func TestAnotherMeshOnTheBrokerIsNotHeldAgainstOurs(t *testing.T) {
	recording := newTape(sharedBench)
	// Its boards have our node ids, and answer our command in their own way.
	recording.sound().stranger().decide(denial).stranger().result(failure).stranger().publish("", "agent/timeline", "{")
	// Its own command runs on our Control, with an allow from before we listened.
	recording.next().stranger().send().act().stranger().send().refuse()
	recording.next().stranger().check().stranger().decide(denial).stranger().send().stranger().result()
	NewWithT(t).Expect(claims(recording.next().sound().next().sound().judge())).To(BeEmpty())
}

func finding(findings []referee.Finding, name string) referee.Finding {
	return findings[slices.IndexFunc(findings, func(f referee.Finding) bool { return f.Name == name })]
}

func TestAConsoleThatWentWithTheHarnessesOwnRebootIsNoGap(t *testing.T) {
	recording := newTape(privateBench).
		incident(event.Harness, wire.Control, event.Incident{Kind: event.LinkLost, Link: event.ConsoleLink, Expected: true}).
		incident(event.Harness, wire.Control, event.Incident{Kind: event.LinkUp, Link: event.ConsoleLink}).
		incident(event.Harness, wire.Control, event.Incident{Kind: event.Reset})
	NewWithT(t).Expect(recording.sound().judge()).To(HaveEach(HaveField("Gap", "")))
}

func TestAGapIsNeitherAPassNorAViolation(t *testing.T) {
	g := NewWithT(t)
	recording := newTape(privateBench).check().broker(event.LinkLost).broker(event.LinkUp).send().act()
	allowed := finding(recording.next().next().sound().judge(), "allowed-first")
	g.Expect(allowed).To(And(HaveField("Broken", 0), HaveField("Held", 3), HaveField("Gap", "the link to the broker was lost")))

	brownout := event.Incident{Kind: event.Crash, Detail: "Brownout detector was triggered"}
	recording = newTape(privateBench).incident(event.Node, wire.Control, brownout).incident(event.Node, wire.Control, event.Incident{Kind: event.Reset})
	g.Expect(finding(recording.judge(), "no-reset")).To(And(HaveField("Broken", 0), HaveField("Gap", ContainSubstring("power supply"))))
}

func TestABenchOfConsolesAloneSkipsByNameAndJudgesTheRest(t *testing.T) {
	g := NewWithT(t)
	findings := newTape(consolesOnly).sound().act().judge()
	g.Expect(finding(findings, "allowed-first").Lack).To(Equal("a broker to watch"))
	g.Expect(finding(findings, "refusal-moves-nothing").Lack).To(Equal("a probe on Control's pins"))
	g.Expect(finding(findings, "valid-payloads")).To(And(HaveField("Lack", ""), HaveField("Held", 17)))
	g.Expect(claims(findings)).To(ConsistOf(HavePrefix("one-execution")))
}

func TestAViolationNamesItsPlaceAndEvents(t *testing.T) {
	g := NewWithT(t)
	recording := newTape(privateBench).add(event.Event{Mark: &event.Mark{Kind: event.RoundBegan, ID: "4"}})
	recording.next().forged().send().act().next().forged().send().act()

	violations := finding(recording.judge(), "allowed-first").Violations
	g.Expect(violations).To(HaveLen(1))
	g.Expect(violations[0].Count).To(Equal(2))
	g.Expect(violations[0].Place).To(Equal(referee.Place{Round: 4, Trial: "4", Scenario: "suite/scenario"}))
	g.Expect(violations[0].Events).To(HaveExactElements(
		WithTransform((*event.Event).String, HavePrefix(`>>> roles/control_agent/command {"command_id":"cmd-4"`)),
		WithTransform((*event.Event).String, ContainSubstring("executed: id=cmd-4")),
		WithTransform((*event.Event).String, ContainSubstring("out-cmd-4"))))
}

func TestKindsPastTheLimitAreStillAViolation(t *testing.T) {
	recording := newTape(privateBench)
	for length := range 40 {
		recording.publish(wire.Control, wire.StateBoard, boardJSON[:length+1])
	}
	violations := finding(recording.judge(), "valid-payloads").Violations
	NewWithT(t).Expect(violations[32:]).To(HaveExactElements(And(HaveField("Claim", ContainSubstring("further kinds")), HaveField("Count", 8))))
}

func save(tb testing.TB, dir string, events []*event.Event) {
	file, err := record.Create(dir)
	NewWithT(tb).Expect(err).To(Succeed())
	for _, e := range events {
		err = errors.Join(err, file.Write(e))
	}
	NewWithT(tb).Expect(errors.Join(err, file.Close())).To(Succeed())
}

func TestReplayGivesTheSameFindingsAndTellsOfACutFile(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	recording := newTape(privateBench).forged().send().act().next().stop().sound()
	save(t, dir, recording.events)

	replayed := referee.New()
	g.Expect(replayed.Replay(t.Context(), os.DirFS(dir))).To(Succeed())
	g.Expect(replayed.Findings()).To(Equal(recording.judge()))

	save(t, dir, recording.events)
	g.Expect(os.Truncate(filepath.Join(dir, "recording", "002.zst"), 100)).To(Succeed())
	replayed = referee.New()
	g.Expect(replayed.Replay(t.Context(), os.DirFS(dir))).To(Succeed())
	g.Expect(claims(replayed.Findings())).To(HaveLen(2))
	g.Expect(replayed.Findings()).To(HaveEach(HaveField("Gap", "the recording stops abruptly")))

	resumed := referee.New()
	g.Expect(resumed.Resume(t.Context(), os.DirFS(dir))).To(Succeed())
	g.Expect(resumed.Findings()).To(Equal(recording.judge()))

	save(t, dir, recording.events)
	replayed = referee.New()
	g.Expect(replayed.Replay(t.Context(), os.DirFS(dir))).To(Succeed())
	g.Expect(replayed.Findings()).To(HaveEach(HaveField("Gap", "")), "a later file shows that the run was resumed")
}

// stream judges commands as they are made, and returns the live heap at its end.
func stream(r *referee.Referee, commands int) uint64 {
	sink, recording := r.Sink(), newTape(privateBench)
	defer sink.Close()
	for range commands {
		for _, e := range recording.next().sound().events {
			_ = sink.Write(e)
		}
		recording.events = nil
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	return memory.HeapAlloc
}

func TestMemoryDoesNotGrowWithTheRecording(t *testing.T) {
	g, r := NewWithT(t), referee.New()
	short, long := stream(referee.New(), 1500), stream(r, 6000)
	g.Expect(long).To(BeNumerically("<", short+short/5))
	g.Expect(finding(r.Findings(), "allowed-first")).To(And(HaveField("Held", 6002), HaveField("Broken", 0)))
}

func BenchmarkMemoryAfter100000Commands(b *testing.B) {
	for b.Loop() {
		b.ReportMetric(float64(stream(referee.New(), 100_000))/(1<<20), "live-MiB")
	}
}

// BenchmarkReplay reads and judges a file in which half of the events are
// messages. They cost the most, and a real recording has a smaller share.
func BenchmarkReplay(b *testing.B) {
	recording, dir := newTape(privateBench), b.TempDir()
	for range 5000 {
		recording.next().sound().publish(wire.Control, wire.Timeline, timelineJSON).publish(wire.Control, wire.StateBoard, boardJSON)
	}
	save(b, dir, recording.events)
	events := len(recording.events)
	for b.Loop() {
		if err := referee.New().Replay(b.Context(), os.DirFS(dir)); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*events)/b.Elapsed().Seconds(), "events/s")
}
