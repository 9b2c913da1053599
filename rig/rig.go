// Package rig is what scenarios drive: a set of boards behind their consoles, with
// whatever else the bench offers. It is the same whether the boards are simulated chips,
// processes, containers or hardware; scenarios ask what it can do, never what it is.
package rig

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig/broker"
	"meshbench/rig/chat"
	"meshbench/rig/dialect"
	"meshbench/rig/event"
	"meshbench/rig/llm"
	"meshbench/rig/mqtt"
	"meshbench/rig/network"
	"meshbench/rig/record"
)

// Setup is the equipment of a bench. Only Recorder, Network, Attachments and Dialect are required.
type Setup struct {
	Recorder    *record.Recorder
	Network     network.Network
	Attachments []Attachment
	// Dialect is what to assume until the boards have been surveyed. Adjust, if
	// set, overrides it both before and after the survey.
	Dialect dialect.Dialect
	Adjust  func(*dialect.Dialect)
	// Agent is what the agent can do. If it is nil, Attach finds out where it can.
	Agent *dialect.AgentSurvey
	// DiskProbe, if set, is a file to keep writing on the disk that holds the nodes'
	// flash, so that a stall of that disk counts as one of the host.
	DiskProbe string

	// Observe connects to the mesh's broker. It is called once, after the first
	// boot, when the boards have told their prefix and broker.
	Observe func(ctx context.Context, boards []*Board) (*mqtt.Observer, error)
	// Vet, if set, is called before the agent is first prompted. It may take the LLM away.
	Vet func(context.Context, *Rig) error
	// Broker is set if the mesh uses the embedded one, so that faults can be injected.
	Broker *broker.Broker
	// LLM is the scripted model, if the boards can reach it.
	LLM *llm.Server
	// Feishu is the stand-in for it, if the Coordinator was built to dial that.
	Feishu *chat.Feishu

	// MeshKey signs commands, and the nodes also accept PreviousKey.
	MeshKey, PreviousKey string
	// Fixtures is set if the scenarios' files are in the boards' flash.
	Fixtures bool
	// AnyPin is set if nothing can be harmed. Otherwise scenarios may drive only
	// Pins and the status light.
	AnyPin bool
	Pins   []int
	Jumper *Jumper
	// Simulated is set in a world that serves one scenario, on a clock of its own.
	Simulated bool

	// Decode, if set, reads backtraces.
	Decode Decoder
}

// Jumper is a wire from a pin of Control to a pin of the Sensor, through which
// the Sensor shows what Control really did.
type Jumper struct {
	Control int `yaml:"control"`
	Sensor  int `yaml:"sensor"`
}

// Decoder names the calls in a "Backtrace:" line of the build with an ELF hash,
// or returns "".
type Decoder func(elfHash, line string) string

// Rig is a bench that is ready for scenarios.
type Rig struct {
	Setup
	// Mesh watches MQTT. It is nil on a bench with no broker.
	Mesh *mqtt.Observer
	// Gateway is the client that scenarios share, as a board has few slots.
	Gateway *chat.Gateway
	// Accepted is the survey's command as the Coordinator logged it, if the Sensor answered it.
	Accepted event.Payload
	// NoClimate is what the Sensor said, if it has no climate sensor to read.
	NoClimate string

	boards       []*Board
	pacer        pacer
	stalls       stallWatch
	stopWatching func()
	// lost is set while the boards cannot be restarted.
	lost bool

	mu sync.Mutex
	// restartReason is why the boards need a restart before the next scenario, if they do.
	restartReason string
}

// Attach opens the consoles, restarts the boards, and learns their dialect.
func Attach(ctx context.Context, setup Setup) (_ *Rig, err error) {
	r := &Rig{Setup: setup, Gateway: chat.NewGateway(setup.Network, setup.Recorder)}
	r.watch(ctx)
	defer func() {
		if err != nil {
			err = errors.Join(err, r.Close(context.WithoutCancel(ctx)))
		}
	}()
	r.Recorder.Conceal(r.MeshKey, r.PreviousKey)
	r.adjustDialect()

	for _, attachment := range setup.Attachments {
		board, err := r.open(ctx, attachment)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", attachment.Name, err)
		}
		r.boards = append(r.boards, board)
	}
	if err := r.Restart(ctx); err != nil {
		return nil, err
	}
	if setup.Observe != nil {
		if r.Mesh, err = setup.Observe(ctx, r.Boards()); err != nil {
			return nil, err
		}
	}
	r.Recorder.Note(event.Event{Origin: event.Harness, Mark: r.wiring().Mark()})
	r.recallCrashes()
	surveyed := r.Recorder.Cursor()
	if err := r.survey(ctx); err != nil {
		return nil, err
	}
	if err := r.checkSubscription(ctx, surveyed); err != nil {
		return nil, err
	}
	if setup.Vet != nil {
		if err := setup.Vet(ctx, r); err != nil {
			return nil, err
		}
	}
	return r, r.surveyAgent(ctx)
}

// watch notes each incident that calls for a restart, until the rig is closed.
func (r *Rig) watch(ctx context.Context) {
	stopAlarm := r.Recorder.OnIncident(func(e *event.Event) {
		if kind := e.Incident.Kind; kind == event.PowerOff || kind == event.LinkLost || kind == event.Stalled {
			r.RequestRestart(e.Source() + ": " + e.Incident.String())
		}
	})
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var watching sync.WaitGroup
	r.stalls.recorder, r.stalls.lookedAt = r.Recorder, time.Now()
	watching.Go(func() { r.stalls.run(ctx, r.DiskProbe) })
	r.stopWatching = func() { cancel(); watching.Wait(); stopAlarm() }
}

// recallCrashes records again the crashes from which boards recovered while they
// first booted, since only what follows the wiring's mark is judged.
func (r *Rig) recallCrashes() {
	for _, board := range r.boards {
		if crash := board.Vitals().Crash; crash != "" {
			r.Recorder.Note(event.Event{Origin: event.Node, Board: board.Identity().Role, Incident: &event.Incident{Kind: event.Crash, Detail: crash}})
		}
	}
}

func (r *Rig) wiring() event.Wiring {
	control := r.Board(wire.Control)
	return event.Wiring{
		Prefix: r.boards[0].Identity().Prefix,
		Broker: r.Lacks(NeedBroker) == "", Private: r.Lacks(NeedPublish) == "",
		Probe:    control != nil && control.Probe != nil,
		Executed: r.Dialect.Patterns.Executed, Published: r.Dialect.Patterns.Published,
	}
}

// Tidy leaves the boards as a fresh boot does, with the emergency stop unlatched.
func (r *Rig) Tidy(ctx context.Context) error {
	var err error
	if r.Mesh != nil {
		// First, since a board runs a retained command each time it connects.
		patient, cancel := r.Patiently(ctx, 0)
		defer cancel()
		err = r.Mesh.ClearRetained(patient)
	}
	if r.RestartReason() != "" && !r.lost {
		err = errors.Join(err, r.Restart(ctx))
	}
	return err
}

// Close releases the consoles, the probes and the broker.
func (r *Rig) Close(ctx context.Context) error {
	r.stopWatching()
	r.Gateway.Close()
	for _, board := range r.boards {
		board.close()
	}
	if r.Mesh == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, r.Dialect.Patience)
	defer cancel()
	return r.Mesh.Close(ctx)
}

// Boards lists the boards in the order of their attachments.
func (r *Rig) Boards() []*Board { return slices.Clone(r.boards) }

// Board returns the board in a role, or nil. A lone edge board stands in for the
// Coordinator, as it runs the agent.
func (r *Rig) Board(role wire.Role) *Board {
	for _, board := range r.boards {
		if board.Identity().Role == role {
			return board
		}
	}
	if role == wire.Coordinator {
		return r.Board(wire.Edge)
	}
	return nil
}

// RequestRestart notes that the boards must be restarted before the next scenario.
func (r *Rig) RequestRestart(why string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.restartReason = why
}

// RestartReason says why the boards need a restart, or returns "".
func (r *Rig) RestartReason() string {
	for _, board := range r.boards {
		if trouble := board.Vitals().Trouble; trouble != "" {
			return board.String() + ": " + trouble
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.restartReason
}

func (r *Rig) adjustDialect() {
	if r.Adjust != nil {
		r.Adjust(&r.Dialect)
	}
}
