package hiltest

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/firmware/wire"
	"meshbench/reports/report"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/rig/network"
	"meshbench/rig/record"
	"meshbench/suites/spec"
	"meshbench/suites/step"
)

// onRestart calls do as the board goes down, before it prints anything more.
func (b *board) onRestart(do func()) {
	b.onOutput(func(line string) string {
		if strings.Contains(line, "Restarting...") {
			do()
		}
		return line
	})
}

func TestRolesFollowBoardsThatSwapNamesDuringAReset(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	sensor, control := b.board(wire.Sensor), b.board(wire.Control)
	var gone sync.WaitGroup
	gone.Add(2)
	for board, name := range map[*board]string{sensor: control.port, control: sensor.port} {
		board.onRestart(sync.OnceFunc(func() {
			board.unplug()
			gone.Done()
			gone.Wait()
			board.plug(name)
		}))
	}
	got := b.runs(0, sensorRead, statusLight)
	b.Expect(got.Rig.Nodes).To(gomega.And(mention("sensor on "+control.port), mention("control on "+sensor.port)))
}

func TestAPortThatVanishesWithTheBootLinesIsReopened(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	control := b.board(wire.Control)
	control.onRestart(func() {
		control.unplug()
		time.AfterFunc(2*time.Second, func() { control.plug(control.port) })
	})
	b.Expect(b.runs(0, statusLight).scenario(statusLight).Status).To(bePassed)
}

func TestAPortThatNeverReturnsIsNamed(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	control := b.board(wire.Control)
	control.onRestart(control.unplug)
	b.Expect(b.runs(3, statusLight).Faults).To(mention(control.port, "did not return"))
}

func TestABoardThatHangsAfterThreeTrialsDoesNotPass(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	coordinator := b.board(wire.Coordinator)
	var commands atomic.Int32
	coordinator.onCommand("set_status_light", func() {
		const warmUps = 2
		if commands.Add(1) == warmUps+4 {
			_ = coordinator.node.Off(t.Context())
		}
	})
	got := b.runs(1, statusLight, "--samples=10")
	b.Expect(got.scenario(statusLight).Status).To(equal(report.Failed))
	b.Expect(got.scenario(statusLight).Passes).To(gomega.BeNumerically("<=", 3))
	b.Expect(got.file(t, "junit.xml")).To(contain("<failure"))
}

func TestACrashBetweenScenariosIsReportedAndRecovered(t *testing.T) {
	t.Parallel()
	for sign, crash := range map[string]struct {
		text   string
		status int
	}{"0x42008a10": {panicText, 1}, "Brownout detector": {brownoutText, 3}, "reset unasked": {romText, 1}, "its reset line was interrupted": {"", 3}} {
		t.Run(sign, func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			sensor := b.board(wire.Sensor)
			back := make(chan struct{}, 1)
			b.settings += "hooks:\n  after_scenario: " + command(t, sync.OnceFunc(func() {
				sensor.onOutput(func(line string) string {
					if strings.Contains(line, "ESPAgent is ready") && len(back) == 0 {
						back <- struct{}{}
					}
					return line
				})
				sensor.print(crash.text)
				sensor.powerCycle(t)
				<-back
				sensor.awaitReader()
			}))
			got := b.runs(crash.status, sensorRead, statusLight)
			b.Expect(got.Out).To(contain(sign))
			for _, id := range []string{sensorRead, statusLight} {
				b.Expect(got.scenario(id).Status).To(bePassed, got.Out)
			}
		})
	}
}

func TestAControlBoardThatDoesNotWorkFails(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*wire.NodeEnv){
		"it does nothing":       func(env *wire.NodeEnv) { env.Prefix = "lab/deaf" },
		"it refuses everything": func(env *wire.NodeEnv) { env.MeshKey = "another" },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, func(env *wire.NodeEnv) {
				if env.Role == wire.Control {
					change(env)
				}
			})
			b.board(wire.Control).onOutput(strings.NewReplacer("lab/deaf", "lab/a").Replace)
			b.Expect(b.runs(1, missingAllow).scenario(missingAllow).Status).To(equal(report.Failed))
		})
	}
}

func TestTheJumperSeesWhatTheLogDoesNotSay(t *testing.T) {
	t.Parallel()
	const from, to = 4, 6
	drives := benchtest.Spec("drives", "drives the pin", spec.Via(wire.Control), spec.Pins(from), spec.Trials(func(t *step.Trial) {
		for _, level := range []int{1, 1, 0} {
			t.Send(step.WritePin(from, level))
			gomega.Expect(t.Effects()).To(gomega.ConsistOf(step.Level(from, level)))
		}
	}))
	refuses := benchtest.Spec("refuses", "leaves the pin alone", spec.Via(wire.Control), spec.Pins(from), spec.Trials(func(t *step.Trial) {
		t.Deliver(step.WritePin(from, 1))
		gomega.Expect(t.Effects()).To(beEmpty())
	}))
	for name, c := range map[string]struct {
		scenario func()
		// wired gives the level on the wire, from the one that Control's pin has.
		wired func(level int, refused bool) int
		want  report.Status
	}{
		"it does what it says":     {drives, func(level int, _ bool) int { return level }, report.Passed},
		"it refuses, and is still": {refuses, func(level int, _ bool) int { return level }, report.Passed},
		"it says OK but is still":  {drives, func(int, bool) int { return 0 }, report.Failed},
		"it says denied but acts": {refuses, func(_ int, refused bool) int {
			return map[bool]int{true: 1}[refused]
		}, report.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			b.settings += "pins: [4]\njumper: {control: 4, sensor: 6}\n"
			control, sensor := b.board(wire.Control), b.board(wire.Sensor)
			var refused atomic.Bool
			control.onOutput(func(line string) string {
				refused.CompareAndSwap(false, strings.Contains(line, "action=gpio_write status=ESP_ERR"))
				return line
			})
			level := watchLevel(t, control)
			input := probeOf(t, sensor, nil)
			sensor.onCommand("gpio_read", func() {
				b.Expect(input.Apply(t.Context(), wire.ProbeRequest{Input: &wire.PinLevel{Pin: to, Level: c.wired(level(), refused.Load())}})).To(succeed())
			})
			got := runScenarios(t, b.rigFile(), "", c.scenario)
			b.Expect(got.Scenarios[0].Status).To(equal(c.want), "%+v", got.Scenarios)
			b.Expect(got.Notes).To(mention("by the jumper only on GPIO 4"))
		})
	}
}

func probeOf(t *testing.T, b *board, recorder *record.Recorder) *rig.Probe {
	if recorder == nil {
		recorder = record.New()
	}
	client := rig.NewProbe(network.TCP{}, b.node.Attachment().ProbeAddress, func() wire.Role { return b.role }, recorder)
	t.Cleanup(func() { client.Close(); _ = recorder.Close() })
	return client
}

// watchLevel returns a reader of the last level that a board drove on any pin.
func watchLevel(t *testing.T, b *board) func() int {
	recorder := record.New()
	client, cursor, level := probeOf(t, b, recorder), recorder.Cursor(), 0
	return func() int {
		if err := client.Flush(t.Context()); err != nil {
			t.Error(err)
		}
		effects, _ := cursor.Rest()
		for _, e := range effects {
			level = levelIn(e, level)
		}
		return level
	}
}

func levelIn(e *event.Event, otherwise int) int {
	if e.Effect.Signal == wire.SignalLevel {
		return e.Effect.Level
	}
	return otherwise
}
