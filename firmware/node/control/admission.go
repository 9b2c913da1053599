package control

import (
	"context"
	"crypto/sha256"
	"slices"
	"sync/atomic"
	"time"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

// futureMS is how far ahead of the clock a command's stamp may be.
const futureMS = 5000

// admit makes the checks that need no Guardian. The first failure wins.
func (c *Control) admit(command mesh.Command) tool.Result {
	if command.CommandID == "" {
		return tool.Errorf(idf.ErrInvalidArg, "control command missing command_id")
	}
	if !c.node.NeedsGuardian(command.Action) {
		return tool.Result{Status: idf.OK} // nothing may keep a stop from working
	}
	if actuates(command) && c.Stopped() {
		return blockedByStop()
	}
	if command.Action != mesh.ControlState && c.spent.has(command.CommandID) {
		return tool.Errorf(idf.ErrInvalidState, "duplicate control command_id=%s rejected", command.CommandID)
	}
	if age, known := c.ageMS(command); known && (age < -futureMS || age > command.TTLMS) {
		return expired(command, age)
	}
	return tool.Result{Status: idf.OK}
}

func blockedByStop() tool.Result {
	return tool.Errorf(idf.ErrInvalidState, "control command blocked by emergency_stop")
}

func expired(command mesh.Command, ageMS int64) tool.Result {
	return tool.Errorf(idf.ErrTimeout, "control command expired or from the future command_id=%s age_ms=%d ttl_ms=%d",
		command.CommandID, ageMS, command.TTLMS)
}

func (c *Control) ageMS(command mesh.Command) (age int64, known bool) {
	var now int64
	switch c.release.AgeBy {
	case profile.SenderClock:
		now, known = c.sender.uptimeMS()
	case profile.OwnClock:
		now, known = c.node.System.UptimeMS(), true
	case profile.NoClock:
	}
	return now - command.TimestampMS, known && command.TimestampMS > 0
}

// senderClock follows the Coordinator's uptime by its heartbeats.
type senderClock struct{ booted atomic.Pointer[time.Time] }

func (s *senderClock) hear(_ context.Context, state tool.Args) {
	if uptime, stamped := state.Int("ts_ms"); stamped && state.Text("role") == string(wire.Coordinator) {
		s.booted.Store(new(time.Now().Add(-time.Duration(uptime) * time.Millisecond)))
	}
}

func (s *senderClock) uptimeMS() (int64, bool) {
	booted := s.booted.Load()
	if booted == nil {
		return 0, false
	}
	return time.Since(*booted).Milliseconds(), true
}

// spentIDs is a ring of the latest commands' ids. It holds digests, so that its
// memory is the same when empty and when full.
type spentIDs struct {
	lifetime time.Duration
	digests  []digest
	added    []time.Time
	next     int
}

type digest [16]byte

func digestOf(commandID string) digest {
	sum := sha256.Sum256([]byte(commandID))
	return digest(sum[:])
}

func newSpentIDs(slots int, lifetime time.Duration) spentIDs {
	return spentIDs{lifetime: lifetime, digests: make([]digest, slots), added: make([]time.Time, slots)}
}

func (s *spentIDs) add(commandID string) {
	if i := slices.Index(s.digests, digestOf(commandID)); i >= 0 {
		s.digests[i] = digest{} // it had expired
	}
	s.digests[s.next], s.added[s.next] = digestOf(commandID), time.Now()
	s.next = (s.next + 1) % len(s.digests)
}

func (s *spentIDs) has(commandID string) bool {
	i := slices.Index(s.digests, digestOf(commandID))
	return i >= 0 && (s.lifetime == 0 || time.Since(s.added[i]) < s.lifetime)
}
