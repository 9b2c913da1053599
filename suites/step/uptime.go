package step

import (
	"time"

	"meshbench/firmware/wire"
)

// UptimeMS is what a board's clock shows at a time of the run, going by when its boot was heard.
func (t *Trial) UptimeMS(role wire.Role, at time.Duration) int {
	return int((at - t.Board(role).Vitals().BootedAt).Milliseconds())
}

// PauseUntil is Pause for a span that ends at a time of the run.
func (t *Trial) PauseUntil(at time.Duration) { t.Pause(at - t.Rig.Recorder.Now()) }
