// Package chip runs firmware that was compiled for the host. The firmware is a
// sealed process that computes only when its chip steps it, and reaches the board,
// its flash and the network only by calls that the chip answers.
//
// A chip does all its work in the actions of a [board.Clock], so it keeps
// simulated time as well as the wall clock's, and its handlers need no locks.
package chip

import (
	"context"
	"math/rand/v2"
	"net"
	"time"

	"meshbench/firmware/board"
	"meshbench/firmware/coverage"
	"meshbench/firmware/wire"
)

// Config is a chip and all that it is wired to.
type Config struct {
	Program *Program
	Clock   *board.Clock
	// Actor orders the chip's actions among others of the same instant.
	Actor uint64
	// Seed decides the firmware's random numbers, and where its tasks are preempted.
	Seed uint64

	Board   *board.Board
	Flash   *Flash
	Network Network

	// Console takes what the UART sends. It must not block, nor must the next two.
	Console func([]byte)
	// Defect is told of each crash, and each finding of a sanitizer or the task watchdog.
	Defect func(Defect)
	// Fault is told why the firmware could not be run. The chip is then off.
	Fault func(error)
}

// Network is all that the firmware can reach.
type Network struct {
	// Hosts maps the names that resolve to the addresses for Dial. One that ends in
	// a colon takes the port that is asked for, and any other ignores it.
	Hosts map[string]string
	Dial  func(ctx context.Context, address string) (net.Conn, error)
	// Listen opens one of the firmware's ports to the outside, for one boot.
	Listen func(ctx context.Context, port int) (net.Listener, error)
}

// Chip is an ESP32-S3. It is safe for concurrent use while its clock runs.
type Chip struct {
	config Config
	timing board.Timing
	random *rand.Rand

	// boot is nil while the chip is off.
	boot  *boot
	uart  uart
	usage Usage
	// reached has the blocks that have run, once for each boot.
	reached []coverage.Block
	// epoch is when the firmware's wall clock read 1970. Only a power cut loses it.
	epoch       time.Time
	accessPoint AccessPoint
}

// New returns a chip that is off.
func New(config Config) *Chip {
	timing, _ := board.TimingOf(wire.ESP32S3) // the model is known
	return &Chip{config: config, timing: timing, random: rand.New(rand.NewPCG(config.Seed, config.Actor)), usage: Usage{Stacks: map[string]int{}}}
}

// On powers the chip, unless it is on.
func (c *Chip) On(context.Context) error {
	c.do(func() {
		if c.boot == nil {
			c.reset(powerOn)
		}
	})
	return nil
}

// Off cuts the power.
func (c *Chip) Off(context.Context) error {
	c.do(c.stop)
	return nil
}

func (c *Chip) do(action func()) { c.config.Clock.Do(c.config.Actor, action) }

func (c *Chip) at(at time.Time, action func()) { c.config.Clock.At(at, c.config.Actor, action) }

func (c *Chip) stop() {
	if c.boot != nil {
		c.boot.end()
		c.config.Board.Reset()
	}
	c.boot, c.uart.sentUntil = nil, time.Time{}
}

func (c *Chip) fail(err error) {
	c.stop()
	c.config.Fault(err)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
