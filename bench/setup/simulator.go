package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"meshbench/bench/kernel"
	"meshbench/firmware/build"
	"meshbench/firmware/chip"
	"meshbench/firmware/coverage"
	"meshbench/firmware/wire"
	"meshbench/reports/report"
	"meshbench/rig"
	"meshbench/rig/dialect"
	"meshbench/rig/event"
	"meshbench/rig/internet"
	"meshbench/rig/record"
	"meshbench/rig/sim"
)

// Where the servers listen in a simulated world.
const (
	simulatedBroker = "10.0.0.100:1883"
	simulatedLLM    = "10.0.0.100:8080"
	simulatedFeishu = "10.0.0.100:8081"
)

// Simulator is the lab that boots the user's source in simulated worlds, each with a rig of its own.
type Simulator struct {
	emulation
	Compiled *build.Compiled

	image            *chip.Flash
	plain, sanitized map[wire.Role]*chip.Program

	surveyed sync.Once
	agent    *dialect.AgentSurvey
}

func newSimulator(e emulation, compiled *build.Compiled) (s *Simulator, err error) {
	programs := func(executables map[wire.Role]string) map[wire.Role]*chip.Program {
		byRole := map[wire.Role]*chip.Program{}
		for role, executable := range executables {
			// Not the label: a build must do the same in any folder, and at any commit.
			byRole[role] = &chip.Program{Executable: executable, Version: wire.HostVersion, Hash: compiled.ID}
		}
		return byRole
	}
	s = &Simulator{emulation: e, Compiled: compiled, plain: programs(compiled.Plain), sanitized: programs(compiled.Sanitized)}
	// The host changes nothing, so runs from any machine compare.
	s.description.Rig.Timing, s.description.Rig.Bench = report.SimulatedTiming, ""
	s.description.Paced = false
	s.image, err = chip.NewFlash(e.flash)
	return s, err
}

// Release ends the processes that worlds are started from. A later world starts them again.
func (s *Simulator) Release() {
	for _, programs := range []map[wire.Role]*chip.Program{s.plain, s.sanitized} {
		for _, program := range programs {
			program.Release()
		}
	}
}

// Services implements Lab. There are none outside a world.
func (*Simulator) Services(*Site) []kernel.Service { return nil }

// Simulator implements Lab.
func (s *Simulator) Simulator() *Simulator { return s }

// World asks for one simulation.
type World struct {
	Seed      uint64
	Sanitized bool
	// Sinks are given its events, and are closed when it ends.
	Sinks []record.Sink
}

// Observed is what a simulation showed, besides its events.
type Observed struct {
	// Elapsed is in simulated time.
	Elapsed time.Duration
	// Defects has each of them once, in the order in which they were met.
	Defects []chip.Defect
	// Reached has the blocks that each role's program ran.
	Reached map[wire.Role][]coverage.Block
}

// Simulate boots a rig in a world, and plays on it. An error that wraps
// ErrFirmware is a boot that failed, and any other is the rig's.
func (s *Simulator) Simulate(ctx context.Context, world World, play func(context.Context, *sim.World, *rig.Rig)) (Observed, error) {
	// The agent is surveyed in a world of its own, so that no other world spends a chat on it.
	s.surveyed.Do(func() {
		// Whatever goes wrong there goes wrong again in a world that is recorded.
		_, _ = s.simulate(ctx, World{}, func(_ context.Context, _ *sim.World, on *rig.Rig) { s.agent = on.Agent })
	})
	return s.simulate(ctx, world, play)
}

func (s *Simulator) simulate(ctx context.Context, world World, play func(context.Context, *sim.World, *rig.Rig)) (Observed, error) {
	run := &simulation{Simulator: s, World: world, nodes: make([]*sim.Node, len(s.request.Roles)), reached: map[wire.Role][]coverage.Block{}}
	var err error
	elapsed, stuck := sim.Run(ctx, world.Seed, func(ctx context.Context, w *sim.World) { err = run.play(ctx, w, play) })
	if stuck != nil {
		return Observed{}, stuck
	}
	return Observed{Elapsed: elapsed, Defects: run.defects, Reached: run.reached}, err
}

// simulation is a world under way.
type simulation struct {
	*Simulator
	World
	site    Site
	nodes   []*sim.Node
	reached map[wire.Role][]coverage.Block

	// These are written in the clock's goroutine, and read once the chips are off.
	defects []chip.Defect
	fault   error
}

func (s *simulation) play(ctx context.Context, w *sim.World, play func(context.Context, *sim.World, *rig.Rig)) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	site := &s.site
	s.prepare(site, w.Network())
	site.Setup.Dialect, site.Setup.Agent, site.Setup.Simulated = dialect.ForBoards(), s.agent, true
	site.Setup.Recorder = record.New(s.Sinks...)
	site.Setup.Recorder.Salt = strconv.FormatUint(s.Seed, 10)

	services := []kernel.Service{
		critical(recorderService, nil, func(context.Context) error { return nil }, nil),
		site.brokerOn(simulatedBroker), site.llmOn(simulatedLLM), site.feishuOn(simulatedFeishu),
	}
	var nodes []string
	for i := range s.request.Roles {
		service := s.node(w, i, abort)
		services, nodes = append(services, service), append(nodes, service.Name)
	}
	running, err := kernel.Start(ctx, kernel.Options{}, append(services, site.rigAfter(nodes...))...)
	switch {
	case err == nil:
		play(ctx, w, site.Rig)
		err = running.Stop()
	case ctx.Err() == nil && !errors.Is(err, ErrFirmware):
		// Nothing else in a world can keep a board from booting.
		err = fmt.Errorf("%w: %w", ErrFirmware, err)
	}
	for i, node := range s.nodes {
		if node != nil {
			s.reached[s.request.Roles[i]] = node.Reached()
		}
	}
	return cmp.Or(site.Setup.Recorder.Close(), s.fault, err)
}

func (s *simulation) node(w *sim.World, i int, abort func(error)) kernel.Service {
	role := s.request.Roles[i]
	hosts := internet.Hosts()
	hosts[wire.BrokerHost], hosts[wire.LLMHost], hosts[wire.FeishuHost] = simulatedBroker, simulatedLLM, simulatedFeishu
	config := chip.Config{
		Program: s.plain[role], Flash: s.image.Clone(),
		Network: chip.Network{Hosts: hosts},
		Defect:  func(defect chip.Defect) { s.note(role, defect) },
		Fault: func(err error) {
			s.fault = cmp.Or(s.fault, fmt.Errorf("%s node: %w", role.Short(), err))
			abort(s.fault)
		},
	}
	if s.Sanitized {
		config.Program = s.sanitized[role]
	}
	return critical(role.Short()+" node", []string{brokerService, llmService, feishuService},
		func(context.Context) (err error) {
			if s.nodes[i], err = w.NewNode(i+1, role, config); err == nil {
				s.site.Setup.Attachments[i] = s.nodes[i].Attachment()
			}
			return err
		},
		func(ctx context.Context) error { return s.nodes[i].Close(ctx) })
}

func (s *simulation) note(role wire.Role, defect chip.Defect) {
	if slices.ContainsFunc(s.defects, func(met chip.Defect) bool { return met.Headline() == defect.Headline() }) {
		return
	}
	defect.Role = role
	s.defects = append(s.defects, defect)
	// An incident from the harness does not end the trial, which is right, as the firmware goes on.
	s.site.Setup.Recorder.Note(event.Event{Origin: event.Harness, Board: role, Incident: &event.Incident{Kind: event.Defect, Detail: defect.String()}})
}
