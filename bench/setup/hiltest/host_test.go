package hiltest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"meshbench/firmware/wire"
	"meshbench/reports/report"
)

// hold starts a run, and returns once it is stuck in a trial.
func (b *bench) hold() (held run, letGo func()) {
	reached, released := make(chan struct{}), make(chan struct{})
	b.board(wire.Coordinator).onCommand("set_status_light", sync.OnceFunc(func() {
		close(reached)
		select {
		case <-released:
		case <-b.t.Context().Done():
		}
	}))
	b.settings = strings.Replace(b.settings, "patience: 5s", "patience: 1m", 1)
	held = start(b.t, b.rigFile(), statusLight)
	b.Eventually(reached, "1m").Should(gomega.BeClosed())
	return held, func() { close(released) }
}

func TestASecondRunTouchesNothing(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	first, letGo := b.hold()

	sensor := b.board(wire.Sensor)
	var typed atomic.Int32
	sensor.onCommand("", func() { typed.Add(1) })
	device, err := filepath.EvalSymlinks(sensor.port)
	must(t, err)
	otherName := writeRigFile(t, "boards: [{port: %s}]\nhooks: {before_run: touch hooked}\n", device)
	second := start(t, otherName, sensorRead).Exit()
	b.Expect(second.Status).To(equal(3))
	b.Expect(second.Err).To(gomega.And(contain(device), contain(fmt.Sprint("pid ", first.Process.Process.Pid))))
	b.Expect(typed.Load()).To(gomega.BeZero())
	b.Expect(filepath.Join(filepath.Dir(otherName), "hooked")).NotTo(gomega.BeAnExistingFile())

	patient := start(t, b.rigFile(), sensorRead, "--wait-for-lock=2m")
	letGo()
	first.ends(0)
	patient.ends(0)
}

func TestTheRunAfterAKilledOneGetsTheRig(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	killed, letGo := b.hold()
	must(t, killed.Process.Process.Kill())
	killed.Exit()
	letGo()

	// Root may open an exclusive pty, so the flag itself is what must be clear.
	const getExclusive = 0x80045440 // TIOCGEXCL, which only Linux has
	if exclusive, err := unix.IoctlGetInt(int(b.boards[0].slave.Fd()), getExclusive); err == nil {
		b.Expect(exclusive).To(gomega.BeZero())
	}
	b.runs(0, statusLight)
}

func TestAnInterruptedRunUnlatchesTheStop(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	latched, restarts := make(chan struct{}), new(atomic.Int32)
	latch := sync.OnceFunc(func() { restarts.Store(0); close(latched) })
	b.board(wire.Control).onOutput(func(line string) string {
		if strings.Contains(line, "emergency_stop latched") {
			latch()
		}
		if strings.Contains(line, "ESP-ROM:") {
			restarts.Add(1)
		}
		return line
	})
	b.settings += "any_pin: true\nhooks: {after_scenario: sleep 20}\n"
	interrupted := start(t, b.rigFile(), "policy/stop-latches")
	b.Eventually(latched, "1m").Should(gomega.BeClosed())
	must(t, interrupted.Process.Process.Signal(os.Interrupt))

	b.Expect(interrupted.ends(3).Interrupted).To(equal(true))
	b.Expect(restarts.Load()).To(gomega.BeEquivalentTo(1))
}

func TestABrokerThatRestartsIsARigFault(t *testing.T) {
	t.Parallel()
	broker := freeAddress(t)
	stop := mosquitto(t, broker)
	b := benchOn(t, broker, wire.MeshRoles())
	b.board(wire.Coordinator).onCommand("set_status_light", sync.OnceFunc(func() { stop(); mosquitto(t, broker) }))

	got := b.runs(3, statusLight, missingAllow, "--rounds=2")
	b.Expect(got.scenario(statusLight).Status).To(equal(report.Error))
	b.Expect(got.scenario(statusLight).Reason).To(contain("broker"))
	b.Expect(got.scenario(missingAllow)).To(gomega.HaveField("Status", report.Passed))
	b.Expect(got.scenario(statusLight).Passes).To(equal(1), "the second round has its subscriptions back")
}

func TestTheHarnessOnlyListensUnlessTheBrokerIsOursAlone(t *testing.T) {
	t.Parallel()
	without := func(b *bench, line string) { b.settings = strings.Replace(b.settings, line, "", 1) }
	for why, prepare := range map[string]func(*bench){
		"does not say private": func(b *bench) { without(b, "private: true\n") },
		"stranger-07": func(b *bench) {
			without(b, "listen_first: 0s\n")
			b.settings += "listen_first: 1m\n"
			startNode(b.t, wire.NodeEnv{Role: wire.Sensor, NodeID: "stranger-07", Broker: b.broker, Prefix: "lab/a", MeshKey: meshKey, Timing: wire.Instant})
		},
		"call their broker mqtt.example:1883": func(b *bench) {
			for _, board := range b.boards {
				board.onOutput(strings.NewReplacer("connected to "+b.broker, "connected to mqtt.example:1883").Replace)
			}
		},
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			prepare(b)
			got := b.runs(0, statusLight, missingAllow)
			b.Expect(got.Notes).To(mention("only listened to", why))
			b.Expect(got.scenario(statusLight).Status).To(bePassed)
			b.Expect(got.scenario(missingAllow).Status).To(equal(report.Skipped))
		})
	}
}

func TestARigFileThatDoesNotFitTheBoardsGivesNoVerdict(t *testing.T) {
	t.Parallel()
	for want, prepare := range map[string]func(*bench){
		"is not heard on the rig file's": func(b *bench) {
			b.settings = strings.Replace(b.settings, b.broker, embeddedBroker(b.t), 1) + "  heartbeat: 200ms\n"
		},
		"sign with another key": func(b *bench) { must(b.t, os.WriteFile(filepath.Join(b.dir, "key"), []byte("stale"), 0o600)) },
		"did not call the scripted LLM": func(b *bench) {
			b.board(wire.Coordinator).onOutput(strings.NewReplacer("API Key       : (empty)", "API Key       : mesh****").Replace)
			b.settings += fmt.Sprintf("serve: {llm: %q}\n", freeAddress(b.t))
		},
		"topic prefix": func(b *bench) { b.board(wire.Sensor).onOutput(strings.NewReplacer("lab/a", "lab/b").Replace) },
		"both have the role": func(b *bench) {
			b.board(wire.Sensor).onOutput(strings.NewReplacer("sensor_agent", "control_agent").Replace)
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			prepare(b)
			b.Expect(b.runs(3, statusLight).Faults).To(mention(want))
		})
	}
}

func TestWithoutTheMeshKeyForgeriesAreSkipped(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.settings = strings.Replace(b.settings, "mesh_key: {file: key}\n", "", 1)
	b.Expect(b.runs(0, statusLight, missingAllow).scenario(missingAllow).Reason).To(contain("a mesh key"))
}

func TestARunServesTheBrokerAndTheModel(t *testing.T) {
	t.Parallel()
	model := freeAddress(t)
	b := benchOn(t, freeAddress(t), wire.MeshRoles(), func(env *wire.NodeEnv) { env.LLMURL, env.APIKey = "http://"+model, "dummy-key" })
	b.settings = fmt.Sprintf("serve: {broker: %q, llm: %q}\nlisten_first: 0s\n%s", b.broker, model, quick)
	got := b.runs(0, needsLLM, "resilience/command-duplicated")
	b.Expect(got.scenario(needsLLM).Status).To(bePassed)
	b.Expect(got.scenario("resilience/command-duplicated").Status).To(bePassed)
}

func TestFewerBoardsSkipWhatTheyCannotRun(t *testing.T) {
	t.Parallel()
	b := benchOn(t, embeddedBroker(t), []wire.Role{wire.Guardian, wire.Control})
	got := b.runs(0, statusLight, missingAllow)
	b.Expect(got.scenario(statusLight).Reason).To(contain("a Coordinator"))
	b.Expect(got.scenario(missingAllow).Status).To(bePassed)
}
