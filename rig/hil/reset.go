package hil

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"go.bug.st/serial"

	"meshbench/firmware/subprocess"
	"meshbench/rig"
	"meshbench/rig/console"
)

const (
	// resetPulse is long enough for the chip's own USB-Serial-JTAG port too.
	resetPulse     = 200 * time.Millisecond
	commandTimeout = 30 * time.Second
)

// ResetLines pulls the chip's enable pin low through RTS. A pty and a terminal
// server's socket have no such line.
func ResetLines() rig.Reset {
	return rig.Reset{Name: "a pulse on its reset line", Hard: true, Fits: hasResetLines, Do: func(_ context.Context, b *rig.Board) error {
		port, ok := b.Console.Port().(serial.Port)
		if !ok {
			return console.ErrLinkLost
		}
		return pulse(port)
	}}
}

type controlLines interface {
	SetDTR(bool) error
	SetRTS(bool) error
}

func pulse(port controlLines) error {
	// DTR holds GPIO0 low, which would start the ROM loader, so it is released first.
	if err := errors.Join(port.SetDTR(false), port.SetRTS(true)); err != nil {
		return err
	}
	time.Sleep(resetPulse)
	_ = port.SetRTS(false) // the chip's own USB port may have gone with the reset
	return nil
}

func hasResetLines(port io.ReadWriteCloser) bool {
	device, ok := port.(serial.Port)
	if !ok {
		return false
	}
	_, err := device.GetModemStatusBits()
	// Some USB drivers set the lines but cannot report them. Only a pty knows neither.
	return err == nil || device.SetDTR(true) == nil
}

// Command is a line for sh that the user gave to switch a board's power.
type Command struct{ Line, Dir string }

// Run runs the command. Its error leaves the line out, which may hold a secret.
func (c Command) Run(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, commandTimeout, fmt.Errorf("not done after %s", commandTimeout))
	defer cancel()
	var output strings.Builder
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", c.Line)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.Dir, &output, &output
	if err := subprocess.Run(ctx, cmd); err != nil {
		return fmt.Errorf("the power command failed: %w, and its last output was %q", err, subprocess.Tail(output.String(), 3))
	}
	return nil
}

// Cycle is the Reset by one command that switches a board off and on.
func Cycle(command Command) rig.Reset {
	return rig.Reset{Name: "its power command", Hard: true, Do: func(ctx context.Context, _ *rig.Board) error {
		// An interruption must not leave the board off.
		return command.Run(context.WithoutCancel(ctx))
	}}
}

// Switch is a rig.Power of two commands.
type Switch struct {
	OnCommand, OffCommand Command
	// Rest is how long a board's capacitors need to drain.
	Rest time.Duration

	offAt time.Time
}

// Off implements rig.Power.
func (s *Switch) Off(ctx context.Context) error {
	defer func() { s.offAt = time.Now() }()
	return s.OffCommand.Run(ctx)
}

// On implements rig.Power.
func (s *Switch) On(ctx context.Context) error {
	if err := rig.Sleep(ctx, time.Until(s.offAt.Add(s.Rest))); err != nil {
		return err
	}
	return s.OnCommand.Run(ctx)
}
