package setup

import (
	"context"
	"errors"
	"net/url"

	"meshbench/rig"
	"meshbench/rig/hil"
	"meshbench/rig/mqtt"
)

// observe checks the booted boards and joins their broker, before any command is sent.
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
