package load

import (
	"context"
	"errors"
	"sync"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig/dialect"
	"meshbench/rig/event"
	"meshbench/rig/record"
	"meshbench/suites/step"
)

// offer sends commands on a fixed schedule, which no delay of the mesh's moves,
// and collects their results from MQTT meanwhile.
func offer(t *step.Trial, c step.Command, rate float64, hold time.Duration) rateRun {
	clock := t.Rig.Recorder
	t.UsingMesh(c.Action)()
	s := rateRun{commands: make([]command, int(rate*hold.Seconds())), hold: hold}
	byID := make(map[string]*command, len(s.commands))
	for i := range s.commands {
		s.commands[i].id = t.NewID()
		byID[s.commands[i].id] = &s.commands[i]
	}

	ctx, stop := context.WithCancel(t.Context())
	var collector sync.WaitGroup
	defer collector.Wait()
	defer stop()
	var collectErr error
	cursor := clock.Cursor()
	collector.Go(func() { collectErr = collect(ctx, &cursor, byID) })

	start := clock.Now()
	for i := range s.commands {
		sent := &s.commands[i]
		sent.due = start + time.Duration(float64(i)/rate*float64(time.Second))
		if clock.Now()-sent.due > hold/2 {
			break // it is plain that the rate is too high
		}
		t.Pause(sent.due - clock.Now())
		c.ID = sent.id
		reply := t.ConsoleWithin(policyWait, wire.Coordinator, step.ToolLine(step.MeshTool, c.Async()))
		sent.written, sent.prompted = reply.From, reply.To
		sent.queued = dialect.ReadToolText(reply.Text).Fate == dialect.Queued
	}

	defer time.AfterFunc(min(hold, t.Rig.Dialect.Patience), stop).Stop()
	collector.Wait()
	t.Rig.Used(c.Action)
	s.overrun = errors.Is(collectErr, record.ErrOverrun)
	t.Must(context.Cause(t.Context()))
	return s
}

// policyWait is the longest that any release waits for a decision.
const policyWait = 45 * time.Second

// collect notes each command's check, decision and result, until all have a result.
func collect(ctx context.Context, cursor *record.Cursor, byID map[string]*command) error {
	for open := len(byID); open > 0; {
		e, err := cursor.Find(ctx, func(e *event.Event) bool { return e.Message != nil })
		if err != nil {
			return err
		}
		switch m, c := e.Message, byID[e.Message.Payload.CommandID()]; {
		case c == nil || c.answered > 0:
		case m.Topic == wire.PolicyCheck:
			c.checked = e.At
		case m.Topic == wire.Decision:
			c.decided = e.At
		case m.IsResult():
			c.answered, c.succeeded = e.At, dialect.ReadOutputMessage(m.Payload).Fate == dialect.Succeeded
			open--
		}
	}
	return nil
}
