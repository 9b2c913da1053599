package setup

import (
	"cmp"
	"context"
	"errors"
	"time"

	"meshbench/bench/kernel"
	"meshbench/reports/report"
	"meshbench/rig"
	"meshbench/rig/dialect"
	"meshbench/rig/hil"
	"meshbench/rig/mqtt"
	"meshbench/rig/network"
)

const (
	portsService = "ports"
	flashService = "flash"

	// attachTimeout lets every rung of the reset ladder run out of patience.
	attachTimeout = 10 * time.Minute
	flashTimeout  = 2 * time.Hour
	// buttonPatience is how long a person has to press RESET.
	buttonPatience = 3 * time.Minute
)

// hilLab drives boards that it did not start, through nothing but their ports.
type hilLab struct {
	request Request
	// base is the rig's setup, less what its services add.
	base rig.Setup
	// install is nil unless the boards are to be flashed.
	install     *installation
	description Description
	reservation *Reservation
}

func newHIL(request Request) (*hilLab, error) {
	file := request.File
	switch {
	case file.Absent():
		return nil, errors.New("--rig hil needs --config RIG.yaml; `meshbench rig init` writes one")
	case request.Files != "":
		return nil, errors.New("--files is for emulated nodes; for boards, put the files in the build's spiffs_data and flash it")
	case request.Timing != "" || len(request.Roles) > 0:
		return nil, errors.New("--timing and --roles are for emulated nodes; with --rig hil the boards have their own")
	}
	if err := CheckStandalone(file); err != nil {
		return nil, err
	}
	l := &hilLab{request: request, reservation: cmp.Or(request.Reservation, new(Reservation)), base: rig.Setup{
		Network: network.TCP{},
		Dialect: dialect.ForBoards(), Adjust: file.Adjust,
		Fixtures: file.Fixtures, Pins: file.Pins, AnyPin: file.AnyPin, Jumper: file.Jumper,
	}}
	file.Adjust(&l.base.Dialect)
	var err error
	l.base.MeshKey, l.base.PreviousKey, err = file.Keys()
	if err = errors.Join(file.NeedBoards(), err); err != nil {
		return nil, err
	}
	for i, port := range file.Ports() {
		l.base.Attachments = append(l.base.Attachments, attachment(i, port, file.Boards[i], file.Dir()))
	}
	l.description = Description{Paced: l.base.Dialect.LoopPeriod > 0, Rig: report.Rig{Kind: string(HIL), Bench: file.Name, LLM: llmMode(file.Serve.LLM != "")}}
	if request.Firmware != "" {
		if l.install, err = openInstallation(request.Firmware, len(file.Boards)); err != nil {
			return nil, err
		}
		l.install.describe(&l.description)
		l.install.equip(&l.base)
	}
	return l, nil
}

// Describe implements Lab.
func (l *hilLab) Describe() Description {
	described := l.description
	described.Rig.LLM = cmp.Or(l.request.LLM, described.Rig.LLM)
	return described
}

// Simulator implements Lab.
func (*hilLab) Simulator() *Simulator { return nil }

// Reload implements Lab.
func (*hilLab) Reload() error { return ErrNoReload }

// Services implements Lab.
func (l *hilLab) Services(site *Site) []kernel.Service {
	site.Setup = l.base
	site.Setup.Observe = func(ctx context.Context, boards []*rig.Board) (*mqtt.Observer, error) {
		return l.observe(ctx, site, boards)
	}
	var services []kernel.Service
	if address := l.request.File.Serve.Broker; address != "" {
		services = append(services, site.brokerOn(address))
	}
	if address := l.request.File.Serve.LLM; address != "" {
		services = append(services, site.llmOn(address))
	}
	if address := l.request.File.Serve.Feishu; address != "" {
		services = append(services, site.feishuOn(address))
	}
	if l.install != nil {
		flash := critical(flashService, nil, l.flash, nil)
		flash.Timeout = flashTimeout
		services = append(services, flash)
	}
	// Nothing else starts until the ports are ours.
	needs := []string{recorderService, portsService}
	for i := range services {
		services[i].Needs = append(services[i].Needs, portsService)
		needs = append(needs, services[i].Name)
	}
	attach := critical(RigService, needs,
		func(ctx context.Context) error { return l.attach(ctx, site) },
		func(ctx context.Context) error { return errors.Join(site.Rig.Tidy(ctx), site.Rig.Close(ctx)) })
	attach.Timeout = attachTimeout
	return append(services, l.ports(), attach)
}

func (l *hilLab) attach(ctx context.Context, site *Site) (err error) {
	l.description.Notes, site.Setup.Broker = nil, site.Broker
	site.Setup.Vet = func(ctx context.Context, r *rig.Rig) error { return errors.Join(hil.CheckKey(r), l.chooseLLM(ctx, r)) }
	if site.Rig, err = rig.Attach(ctx, site.Setup); err != nil {
		return l.install.blame(err)
	}
	l.learn(site.Rig)
	return nil
}

func valueOr[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}
