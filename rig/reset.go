package rig

import (
	"context"
	"fmt"
	"io"
	"time"
)

// Reset is one way to restart a board.
type Reset struct {
	Name string
	// Hard is set if it works on a board that has stopped answering. Any other
	// is used only once the board's console has answered.
	Hard bool
	// Fits, if set, says whether it can work through a port that has been opened.
	Fits func(port io.ReadWriteCloser) bool
	// Do bounds its own time, and need not wait for the boot.
	Do func(context.Context, *Board) error
}

const restartTimeout = 5 * time.Second

// ConsoleRestart is the firmware's own restart command.
func ConsoleRestart() Reset {
	return Reset{Name: "its restart command", Do: func(ctx context.Context, b *Board) error {
		ctx, cancel := context.WithTimeout(ctx, restartTimeout)
		defer cancel()
		// No prompt follows a restart, and the rig checks that a boot does.
		if reply, err := b.Console.Run(ctx, "restart"); err == nil {
			return fmt.Errorf("it answered %q", reply.Text())
		}
		return nil
	}}
}

// Power switches a board's supply.
type Power interface {
	Off(context.Context) error
	On(context.Context) error
}

// PowerCycle is the Reset that switches a board off and on.
func PowerCycle(power Power) Reset {
	return Reset{Name: "a power cycle", Hard: true, Do: func(ctx context.Context, _ *Board) error {
		if err := power.Off(ctx); err != nil {
			return err
		}
		// An interruption must not leave the board off.
		return power.On(context.WithoutCancel(ctx))
	}}
}
