package lab

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"meshbench/bench/kernel"
	"meshbench/bench/rigfile"
	"meshbench/firmware/wire"
	"meshbench/reports/report"
	"meshbench/rig"
	"meshbench/rig/dialect"
	"meshbench/rig/hil"
	"meshbench/rig/mqtt"
)

const (
	portsService = "ports"
	flashService = "flash"

	// attachTimeout lets every rung of the reset ladder run out of patience.
	attachTimeout = 10 * time.Minute
	flashTimeout  = 2 * time.Hour
)

// hilLab drives boards that it did not start, through nothing but their ports.
type hilLab struct {
	request Request
	// base is the rig's setup, less what its services add.
	base rig.Setup
	// install is nil unless the boards are to be flashed.
	install     *installation
	description Description

	mu           sync.Mutex
	reservations int
	unlock       func()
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
	l := &hilLab{request: request, base: rig.Setup{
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

func attachment(i int, port hil.Port, board rigfile.Board, dir string) rig.Attachment {
	at := rig.Attachment{
		Name: string(port), Label: wire.Role(fmt.Sprintf("board-%d", i+1)), Dial: port.Dialer(),
		ProbeAddress: board.Probe, Gateway: board.Gateway,
		Resets: []rig.Reset{hil.ConsoleRestart(), hil.ResetLines()},
	}
	command := func(line string) hil.Command { return hil.Command{Line: line, Dir: dir} }
	switch power := board.Power; {
	case power.Cycle != "":
		at.Resets = append(at.Resets, hil.Cycle(command(power.Cycle)))
	case power.On != "":
		at.Power = &hil.Switch{OnCommand: command(power.On), OffCommand: command(power.Off), Rest: valueOr(power.Rest, time.Second)}
		at.Resets = append(at.Resets, rig.PowerCycle(at.Power))
	}
	return at
}

func valueOr[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}

// Describe implements Lab.
func (l *hilLab) Describe() Description { return l.description }

// Reserve keeps other processes off a lab's boards until release is called, if
// it has any that they could reach. A lab also reserves them while it is up.
func Reserve(ctx context.Context, chosen Lab) (release func(), err error) {
	l, shared := chosen.(*hilLab)
	if !shared {
		return func() {}, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.reservations == 0 {
		if l.unlock, err = hil.Lock(ctx, l.request.File.Ports(), l.request.WaitForLock, l.request.Progress); err != nil {
			return nil, err
		}
	}
	l.reservations++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.reservations--; l.reservations == 0 {
			l.unlock()
		}
	}, nil
}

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

func (l *hilLab) ports() kernel.Service {
	var release func()
	service := critical(portsService, nil,
		func(ctx context.Context) (err error) {
			if release, err = Reserve(ctx, l); err != nil {
				return err
			}
			if err = l.powerUp(ctx); err != nil {
				release()
			}
			return err
		},
		func(context.Context) error { release(); return nil })
	service.Timeout = l.request.WaitForLock + attachTimeout
	return service
}

// powerUp brings back the port of a board that a killed run left switched off.
func (l *hilLab) powerUp(ctx context.Context) error {
	for i, port := range l.request.File.Ports() {
		if !port.Missing() || l.request.File.Boards[i].Power == (rigfile.Power{}) {
			continue
		}
		resets := l.base.Attachments[i].Resets
		if err := resets[len(resets)-1].Do(ctx, nil); err != nil {
			return fmt.Errorf("%s: %w", port, err)
		}
		port.Await(ctx, l.base.Dialect.Patience)
	}
	return nil
}

func (l *hilLab) attach(ctx context.Context, site *Site) (err error) {
	l.description.Notes, site.Setup.Broker = nil, site.Broker
	if site.Rig, err = rig.Attach(ctx, site.Setup); err != nil {
		return l.install.blame(err)
	}
	if err := errors.Join(hil.CheckKey(site.Rig), l.chooseLLM(ctx, site.Rig)); err != nil {
		return errors.Join(err, site.Rig.Close(context.WithoutCancel(ctx)))
	}
	l.learn(site.Rig)
	return nil
}

// observe is the first look at the booted boards, before anything is asked of them.
func (l *hilLab) observe(ctx context.Context, site *Site, boards []*rig.Board) (*mqtt.Observer, error) {
	if err := errors.Join(l.install.confirm(boards), hil.CheckMesh(boards)); err != nil {
		return nil, err
	}
	file, heartbeat := l.request.File, l.base.Dialect.Heartbeat
	broker := hil.Broker{
		URL: &url.URL{Scheme: "mqtt", Host: file.Serve.Broker}, Private: true,
		Heartbeat: heartbeat, ListenFirst: valueOr(file.ListenFirst, heartbeat+heartbeat/5),
	}
	switch {
	case file.Broker != "":
		broker.URL, _ = url.Parse(file.Broker) // the file has been checked
		broker.Private = file.Private
		password, _ := broker.URL.User.Password()
		site.Setup.Recorder.Conceal(password)
	case file.Serve.Broker == "":
		l.note("MQTT was not watched, as the rig file names no broker.")
		return nil, nil
	}
	observer, caveat, err := broker.Join(ctx, boards, site.Setup.Recorder)
	if err != nil {
		return nil, err
	}
	if caveat != "" {
		l.note("The broker was only listened to: %s.", caveat)
	}
	if err := site.announce("mqtt://"+broker.URL.Host, boards[0].Identity().Prefix); err != nil {
		return nil, errors.Join(err, observer.Close(ctx))
	}
	return observer, nil
}

// chooseLLM keeps the scripted model only if the agent is shown to reach it.
func (l *hilLab) chooseLLM(ctx context.Context, r *rig.Rig) error {
	if r.Lacks(rig.NeedLLM) != "" {
		return nil
	}
	if why := hil.PaidRoute(r); why != "" {
		l.note("The scripted LLM was not used: %s.", why)
		r.LLM = nil
		return nil
	}
	return hil.CheckRoute(ctx, r)
}
