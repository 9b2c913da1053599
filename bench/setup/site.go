package setup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"meshbench/bench/kernel"
	"meshbench/firmware/wire"
	"meshbench/reports/store"
	"meshbench/rig"
	"meshbench/rig/broker"
	"meshbench/rig/chat"
	"meshbench/rig/llm"
	"meshbench/rig/record"
)

// The names of the services that every kind of rig shares.
const (
	recorderService = "recorder"
	brokerService   = "broker"
	llmService      = "llm"
	feishuService   = "feishu"
	// RigService is up once the boards are ready for scenarios.
	RigService = "rig"
)

// Site is a lab's folder and its running parts. The lab's services set those as they start.
type Site struct {
	// Dir takes the recording. A simulated site has none.
	Dir string
	// Sinks are given every event too.
	Sinks []record.Sink

	Setup  rig.Setup
	Broker *broker.Broker
	Rig    *rig.Rig
}

// Start brings a lab up, with any further services.
func (s *Site) Start(ctx context.Context, l Lab, options kernel.Options, more ...kernel.Service) (*kernel.Kernel, error) {
	recorder := critical(recorderService, nil, func(context.Context) error { return s.startRecorder() }, s.stopRecorder)
	services := append(l.Services(s), recorder)
	return kernel.Start(ctx, options, append(services, more...)...)
}

// scratch holds what the rig needs only while it is up.
func (s *Site) scratch(name string) string { return filepath.Join(s.Dir, store.Scratch, name) }

func livePath(dir string) string { return filepath.Join(dir, store.Scratch, "live.json") }

func (s *Site) startRecorder() error {
	// A killed run leaves its scratch behind.
	if err := s.clear(); err != nil {
		return err
	}
	file, err := record.Create(s.Dir)
	if err != nil {
		return err
	}
	s.Setup.Recorder = record.New(append([]record.Sink{file}, s.Sinks...)...)
	return nil
}

func (s *Site) stopRecorder(context.Context) error {
	return errors.Join(s.Setup.Recorder.Close(), s.clear())
}

func (s *Site) clear() error { return os.RemoveAll(s.scratch("")) }

// Announcement tells `meshbench view` where a running mesh is.
type Announcement struct {
	Broker string      `json:"broker"`
	Prefix wire.Prefix `json:"prefix"`
}

// ReadAnnouncement reads what the site in a run's folder has announced.
func ReadAnnouncement(dir string) (mesh Announcement, err error) {
	live, err := os.ReadFile(livePath(dir))
	if err == nil {
		err = json.Unmarshal(live, &mesh)
	}
	return mesh, err
}

func (s *Site) announce(brokerURL string, prefix wire.Prefix) error {
	if s.Dir == "" {
		return nil
	}
	live, err := json.Marshal(Announcement{brokerURL, prefix})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.scratch(""), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(livePath(s.Dir), live, 0o600, renameio.WithTempDir(s.scratch("")))
}

// brokerOn is the embedded broker.
func (s *Site) brokerOn(address string) kernel.Service {
	s.Broker = broker.New(s.Setup.Network, address)
	return critical(brokerService, []string{recorderService},
		func(context.Context) error { return s.Broker.Start() },
		func(context.Context) error { s.Broker.Stop(); return nil })
}

// llmOn is the scripted model.
func (s *Site) llmOn(address string) kernel.Service {
	return critical(llmService, []string{recorderService},
		func(ctx context.Context) (err error) {
			s.Setup.LLM, err = llm.Listen(ctx, s.Setup.Network, address, s.Setup.Recorder)
			return err
		},
		func(context.Context) error { return s.Setup.LLM.Close() })
}

// feishuOn is the stand-in for Feishu.
func (s *Site) feishuOn(address string) kernel.Service {
	return critical(feishuService, []string{recorderService},
		func(ctx context.Context) (err error) {
			s.Setup.Feishu, err = chat.ListenFeishu(ctx, s.Setup.Network, address, s.Setup.Recorder)
			return err
		},
		func(context.Context) error { return s.Setup.Feishu.Close() })
}

// rigAfter attaches emulated nodes once the named services have completed the Setup.
func (s *Site) rigAfter(needs ...string) kernel.Service {
	return critical(RigService, append([]string{recorderService}, needs...),
		func(ctx context.Context) (err error) {
			s.Setup.Broker = s.Broker
			s.Rig, err = rig.Attach(ctx, s.Setup)
			if _, crashed := errors.AsType[rig.CrashError](err); crashed {
				return fmt.Errorf("%w: %w", ErrFirmware, err)
			}
			return err
		},
		func(ctx context.Context) error { return s.Rig.Close(ctx) })
}
