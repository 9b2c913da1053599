package setup

import (
	"context"
	"fmt"
	"sync"
	"time"

	"meshbench/bench/config/rigfile"
	"meshbench/bench/kernel"
	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/hil"
)

func attachment(i int, port hil.Port, board rigfile.Board, dir string) rig.Attachment {
	at := rig.Attachment{
		Name: string(port), Label: wire.Role(fmt.Sprintf("board-%d", i+1)), Dial: port.Dialer(),
		ProbeAddress: board.Probe, Gateway: board.Gateway,
		Resets: []rig.Reset{rig.ConsoleRestart(), hil.ResetLines()},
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

// Reservation holds the locks on a bench's ports for as long as anyone needs them.
type Reservation struct {
	mu      sync.Mutex
	holders int
	unlock  func()
}

// Reserve implements Lab.
func (l *hilLab) Reserve(ctx context.Context) (release func(), err error) {
	r := l.reservation
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.holders == 0 {
		if r.unlock, err = hil.Lock(ctx, l.request.File.Ports(), l.request.WaitForLock, l.request.Progress); err != nil {
			return nil, err
		}
	}
	r.holders++
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.holders--; r.holders == 0 {
			r.unlock()
		}
	}, nil
}

func (l *hilLab) ports() kernel.Service {
	var release func()
	service := critical(portsService, nil,
		func(ctx context.Context) (err error) {
			if release, err = l.Reserve(ctx); err != nil {
				return err
			}
			// Waiting for the lock, or for a turn, can outlast a `rig up`.
			if err = CheckStandalone(l.request.File); err == nil {
				err = l.powerUp(ctx)
			}
			if err != nil {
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
