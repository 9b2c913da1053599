package chip

import (
	"context"
	"fmt"
	"syscall"
	"time"

	"meshbench/firmware/board"
)

const (
	// lookahead is how far the firmware may run ahead of the clock in one step.
	// What reaches it meanwhile is seen that much too late.
	lookahead = time.Millisecond
	// bootJitter sets the ticks and polling loops of different chips apart.
	bootJitter = 100 * time.Millisecond
	idfVersion = "v6.1-host"
)

// resetReason is an esp_reset_reason_t.
type resetReason int64

const (
	powerOn       resetReason = 1
	softwareReset resetReason = 3
	panicReset    resetReason = 4
)

// boot lasts from one reset to the next.
type boot struct {
	*Chip
	// ctx ends with the boot.
	ctx    context.Context
	cancel context.CancelFunc
	began  time.Time
	// typed is the console's receive buffer.
	typed    chan byte
	handlers map[string]handler
	network  *netStack

	// link is nil before the bootloader has finished, and once the firmware has ended.
	link *link
	// due is when the firmware is next stepped, or zero if it only waits for answers.
	due          time.Time
	blocks, heap int64
	busyWait     time.Duration
}

// handler answers the calls of one name. It runs in the clock's goroutine, and must not block.
type handler func(call) answer

func (c *Chip) reset(reason resetReason) {
	c.stop()
	b := &boot{Chip: c, began: time.Now(), typed: make(chan byte, c.timing.ReceiveBuffer), handlers: map[string]handler{}}
	b.ctx, b.cancel = context.WithCancel(context.Background())
	c.boot = b
	b.serveSystem(reason)
	b.serveDrivers()
	b.serveNetwork()
	b.serveStorage()
	b.serveConsole()

	cause := board.SoftwareReset
	if reason == powerOn {
		cause, c.epoch = board.PowerOn, b.began
	}
	b.print(b.began, []byte(cause.Banner()))
	b.at(b.began.Add(c.timing.Bootloader+time.Duration(c.random.Int64N(int64(bootJitter)))), b.start)
}

func (b *boot) serveSystem(reason resetReason) {
	b.handle("system.seed", func(call) answer { return values(b.random.Int64()) })
	b.handle("system.reset_reason", func(call) answer { return values(int64(reason)) })
	b.handle("system.restart", func(c call) answer { b.restart(c.at, softwareReset); return answer{} })
	b.handle("console.write", func(c call) answer { b.print(c.at, c.data); return answer{} })
	b.handle("task.stack", b.noteStack)
	b.handle("reached", b.noteReached)
	b.handle("defect", b.noteDefect)
	b.handle("panic", b.notePanic)
	b.handle("stuck", b.noteStuck)
	b.handle("unsealed", func(c call) answer {
		b.fail(fmt.Errorf("the firmware is not run, as this system cannot seal it with seccomp: %w", syscall.Errno(c.arg[0])))
		return answer{}
	})
}

func (b *boot) handle(name string, h handler) { b.handlers[name] = h }

// at schedules an action, which is dropped if the boot has ended by then.
func (b *boot) at(at time.Time, action func()) {
	b.Chip.at(at, func() {
		if b.boot == b {
			action()
		}
	})
}

func (b *boot) start() {
	program := b.config.Program
	application := board.Application{Version: program.Version, Hash: program.Hash, IDFVersion: idfVersion}
	for _, message := range application.Messages() {
		b.log(time.Now(), 'I', "app_init", message)
	}
	var err error
	if b.link, err = startLink(program, b.began); err != nil {
		b.fail(err)
		return
	}
	b.stepAt(b.uart.sentUntil)
}

func (b *boot) stepAt(at time.Time) {
	if !b.due.IsZero() && !at.Before(b.due) {
		return
	}
	b.due = at
	b.at(at, func() {
		if b.due.Equal(at) && b.link != nil {
			b.due = time.Time{}
			b.step()
		}
	})
}

// step lets the firmware catch up with the clock, and answers its calls.
func (b *boot) step() {
	now := time.Now()
	b.link.step(now, now.Add(lookahead), b.network.quiet())
	for b.link != nil {
		c, err := b.link.next()
		if err != nil {
			b.noteDeath(err)
			return
		}
		if string(c.name) == "idle" {
			b.account(c.arg[1], c.arg[2], c.arg[3], time.Duration(c.arg[4]))
			if c.arg[0] != never {
				b.stepAt(b.began.Add(time.Duration(c.arg[0])))
			}
			return
		}
		b.serve(c)
	}
}

func (b *boot) serve(c call) {
	handle := b.handlers[string(c.name)]
	if handle == nil {
		b.fail(fmt.Errorf("the firmware made the call %q, which the chip does not have", c.name))
		return
	}
	switch a := handle(c); {
	case c.ticket == 0 || b.link == nil:
	case a.later == nil:
		b.link.answer(c.ticket, c.at.Add(a.takes), a)
	default:
		b.link.promise(c.ticket)
		go b.answerLater(c.ticket, c.at, a.later)
	}
}

func (b *boot) answerLater(ticket uint32, asked time.Time, work func(context.Context) answer) {
	a := work(b.ctx)
	at := later(asked, time.Now()).Add(a.takes)
	// The ticket orders the answers of one instant, which come from different goroutines.
	b.config.Clock.At(at, b.config.Actor+uint64(ticket)<<32, func() {
		if b.link != nil {
			b.link.answer(ticket, at, a)
			b.stepAt(at)
		}
	})
}

// restart ends the firmware, and resets the chip once the console has sent all it has.
func (b *boot) restart(at time.Time, reason resetReason) {
	b.hangUp()
	b.at(later(at, b.uart.sentUntil), func() { b.reset(reason) })
}

func (b *boot) hangUp() {
	if b.link != nil {
		_ = b.link.close() // it was told to end
	}
	b.link = nil
}

func (b *boot) end() {
	b.hangUp()
	b.cancel()
}
