package load

import (
	"strings"
	"testing"
	"time"
)

// simulate offers 100 commands in a second to a console that takes one at a time.
func simulate(harness, console, policy time.Duration) rateRun {
	s, free := rateRun{hold: time.Second}, time.Duration(0)
	for i := range 100 {
		c := command{due: time.Second + time.Duration(i)*10*time.Millisecond, queued: true, succeeded: true}
		c.written = max(c.due, free) + harness
		c.checked = c.written + console
		c.decided = c.checked + policy
		c.prompted, c.answered, free = c.decided, c.decided+time.Millisecond, c.decided
		s.commands = append(s.commands, c)
	}
	return s
}

func TestTheLimitIsNamed(t *testing.T) {
	const quick, slow = time.Millisecond, 11 * time.Millisecond
	if trouble, _ := simulate(quick, quick, quick).trouble(); trouble != "" {
		t.Errorf("a mesh that keeps up has the trouble %q", trouble)
	}
	for want, s := range map[string]rateRun{
		"The harness":               simulate(slow, quick, quick),
		"The Coordinator's console": simulate(quick, slow, quick),
		"The mesh":                  simulate(quick, quick, slow),
	} {
		if trouble, _ := s.trouble(); !strings.Contains(trouble, "backlog") || !strings.HasPrefix(s.limit(), want) {
			t.Errorf("got %q and %q, want a backlog blamed on: %s", trouble, s.limit(), want)
		}
		// Timed from when it was sent, the last command would look as quick as the first.
		if last := s.latencies()[99]; last < 300 {
			t.Errorf("the last latency is %g ms, which hides the backlog", last)
		}
	}
}

func TestOneLostCommandIsNotSustained(t *testing.T) {
	s := simulate(0, time.Millisecond, time.Millisecond)
	s.commands[40].succeeded = false
	if trouble, lost := s.trouble(); !lost || !strings.HasPrefix(trouble, "1 of 100") {
		t.Errorf("got %q, %v", trouble, lost)
	}
}
