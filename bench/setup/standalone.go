package setup

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"

	"meshbench/bench/config/rigfile"
	"meshbench/bench/kernel"
	"meshbench/rig/event"
	"meshbench/rig/hil"
)

// Standalone is the rig of `meshbench rig up`: emulated nodes that stay up with their
// consoles free, to stand in for a bench of boards.
type Standalone struct {
	lab *localLab
	// switchCommand is the command that calls Switch.
	switchCommand []string
}

// NewStandalone checks a request. An error is the user's to mend.
func NewStandalone(ctx context.Context, request Request, switchCommand ...string) (*Standalone, error) {
	l, err := newLocal(ctx, request)
	return &Standalone{lab: l, switchCommand: switchCommand}, err
}

// Serve starts the nodes, gives ready the text of their rig file, and runs until
// ctx ends.
func (s *Standalone) Serve(ctx context.Context, ready func(rigFile []byte) error) (err error) {
	site := new(Site)
	if site.Dir, err = os.MkdirTemp("", standaloneFolder); err != nil {
		return err
	}
	defer os.RemoveAll(site.Dir)
	if s.lab.llmAddress, err = FreeAddress(); err != nil {
		return err
	}
	if s.lab.feishuAddress, err = FreeAddress(); err != nil {
		return err
	}
	services, err := site.Start(ctx, s.lab, kernel.Options{}, s.powerStrip(site))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, services.Stop()) }()
	defer site.Setup.Recorder.OnIncident(func(e *event.Event) {
		if e.Incident.Kind == event.PowerOff {
			fmt.Fprintf(s.lab.request.Progress, "%s: %s\n", e.Source(), e.Incident.Detail)
		}
	})()

	// The consoles, the probes and the servers' addresses are left free for a run.
	if err := errors.Join(site.Rig.Close(ctx), site.Setup.LLM.Close(), site.Setup.Feishu.Close()); err != nil {
		return err
	}
	runFeishu, err := FreeAddress()
	if err != nil {
		return err
	}
	stopRelay, err := relayFeishu(ctx, s.lab.feishuAddress, runFeishu, site.Setup)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stopRelay()) }()
	text, err := s.rigFile(site, rigfile.Serve{LLM: s.lab.llmAddress, Feishu: runFeishu})
	if err == nil {
		err = ready(text)
	}
	if err == nil {
		<-services.Context().Done()
	}
	return err
}

// FreeAddress finds a free port below those that the system hands out by
// itself, so that it stays free while nothing listens on it.
func FreeAddress() (address string, err error) {
	const lowest, count, attempts = 20000, 12000, 50
	for range attempts {
		var listener net.Listener
		if listener, err = net.Listen("tcp4", fmt.Sprintf("127.0.0.1:%d", lowest+rand.IntN(count))); err == nil {
			return listener.Addr().String(), listener.Close()
		}
	}
	return "", err
}

func (s *Standalone) rigFile(site *Site, serve rigfile.Serve) ([]byte, error) {
	l := s.lab
	file := rigfile.File{
		Name: standaloneName(l.request.Timing), Broker: "mqtt://" + site.Broker.Address(), Serve: serve,
		MeshKey:         rigfile.Secret{File: site.scratch("mesh.key")},
		PreviousMeshKey: rigfile.Secret{File: site.scratch("previous.key")},
	}
	for i, node := range l.nodes {
		command := func(state string) string {
			return shellescape.QuoteCommand(slices.Concat(s.switchCommand, []string{powerSocket(site), l.request.Roles[i].Short(), state}))
		}
		file.Boards = append(file.Boards, rigfile.Board{
			Port: hil.Port(node.Port()), Probe: node.Attachment().ProbeAddress, Gateway: node.Attachment().Gateway,
			Power: rigfile.Power{On: command("on"), Off: command("off"), Rest: new(time.Duration(0))},
		})
	}
	text, err := standaloneText(file)
	return text, errors.Join(err,
		os.WriteFile(file.MeshKey.File, []byte(l.env.MeshKey), 0o600),
		os.WriteFile(file.PreviousMeshKey.File, []byte(l.env.MeshPreviousKey), 0o600))
}
