package hardware

import (
	"context"
	"time"

	"meshbench/firmware/board"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/wire"
)

// SwingServo moves the servo and returns it, as some releases do after each boot.
func SwingServo(ctx context.Context, b *board.Board, system *idf.System) {
	log := system.Log("ESPAgent")
	if b.Wait(ctx, 1500*time.Millisecond); ctx.Err() != nil {
		return
	}
	log.Infof("Boot servo demo: moving servo on GPIO%d", wire.ServoPin)
	b.Drive(servoPulse(pulseFor(90)))
	if b.Wait(ctx, 600*time.Millisecond); ctx.Err() != nil {
		return
	}
	b.Drive(servoPulse(pulseFor(0)))
	log.Infof("Boot servo demo complete")
}
