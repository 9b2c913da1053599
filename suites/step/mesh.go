package step

import (
	"fmt"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/dialect"
	"meshbench/rig/event"
)

// Outcome is what became of a mesh command.
type Outcome struct {
	Interval
	dialect.Result
}

// GomegaString shows the outcome in a failure message.
func (o Outcome) GomegaString() string {
	return fmt.Sprintf("%s: %q", commandThat(o.Fate), o.Text)
}

func commandThat(fate dialect.Fate) string {
	if fate == dialect.Succeeded || fate == dialect.TimedOut {
		return "a command that " + string(fate)
	}
	return "a command that was " + string(fate)
}

// OutcomeIn reads the text of mesh_send_command, or of a tool that forwards.
func OutcomeIn(toolText string) Outcome { return Outcome{Result: dialect.ReadToolText(toolText)} }

// Send has the Coordinator send a command, and waits for its result.
func (t *Trial) Send(c Command) Outcome {
	settled := !t.unsettled
	outcome := t.SendWith(t.Named(c).Sync())
	if settled && outcome.Fate == dialect.Succeeded {
		t.unsettled = false
	}
	return outcome
}

// Dispatch has the Coordinator send a command, and waits only until it is queued.
func (t *Trial) Dispatch(c Command) Outcome { return t.SendWith(t.Named(c).Async()) }

// SendWith calls mesh_send_command with arguments that the scenario has altered.
func (t *Trial) SendWith(args Args) Outcome {
	reply := t.Tool(wire.Coordinator, MeshTool, args)
	outcome := OutcomeIn(reply.Text)
	outcome.Interval = reply.Interval
	return outcome
}

// Result waits on MQTT for the target's answer to the command with that id.
func (w *Watch) Result(commandID string) Outcome {
	e := w.Event("the result of command "+commandID, func(e *event.Event) bool { return isResultOf(e, commandID) })
	return Outcome{Interval: Interval{To: e.At}, Result: dialect.ReadOutputMessage(e.Message.Payload)}
}

func isResultOf(e *event.Event, commandID string) bool {
	return e.Message != nil && e.Origin == event.Node && e.Message.IsResult() && e.Message.Payload.CommandID() == commandID
}

// EventsOf is the topic to which the board in a role copies its results,
// decisions and audits.
func (t *Trial) EventsOf(role wire.Role) wire.Topic {
	return wire.NodeEvents(t.Board(role).Identity().NodeID)
}

// Executed waits on a board's console for it to run, or refuse, the command with
// that id. It needs no broker.
func (w *Watch) Executed(role wire.Role, commandID string) Outcome {
	board, pattern := w.t.Board(role), w.t.Rig.Dialect.Patterns.Executed
	var groups []string
	e := w.find(fmt.Sprintf("the %s to run command %s", role.Short(), commandID), board, func(e *event.Event) bool {
		groups = logged(e, board, pattern)
		return groups != nil && groups[1] == commandID
	})
	result := dialect.Result{CommandID: commandID, Fate: dialect.Refused, Text: groups[3]}
	if groups[2] == statusOK {
		result.Fate = dialect.Succeeded
	}
	return Outcome{Interval: Interval{To: e.At}, Result: result}
}

// Fence returns once the board in a role has dealt with every earlier command:
// the firmware's repeats are over, and a later, harmless command on the same
// path has been run. Only then does the absence of something mean anything.
func (t *Trial) Fence(role wire.Role) {
	fence := ControlState()
	if role == wire.Sensor {
		fence = ReadClimate()
	}
	fence.ID = t.NewID() // not the trial's own, so it is not counted
	t.fences = append(t.fences, fence.ID)
	t.Pause(t.Rig.Dialect.RepeatWindow)
	t.flushMesh()

	watch := t.FromNow()
	switch {
	case !t.running(role):
		return
	case t.running(wire.Coordinator) && t.running(wire.Guardian):
		// Its result is not asked for, as some releases cannot carry it whole.
		if outcome := t.SendWith(fence.Async().WithJSON("require_ack", "false")); outcome.Fate != dialect.Queued {
			t.Failf("Expected a harmless command to be queued, but got %s", outcome.GomegaString())
		}
		delete(t.series.owners, fence.ID)
	case t.Rig.Lacks(rig.NeedPublish) == "":
		t.Publish(wire.Decision, t.DecisionPayload(fence, Allow))
		t.Post(fence)
		delete(t.series.owners, fence.ID)
	default:
		return // nothing on this bench can send the board a command
	}
	watch.Executed(role, fence.ID)
	t.flushMesh()
}

// Pause lets a span of the firmware's own pass, such as a cooldown or a
// lifetime. It is never a way to wait for something to happen.
func (t *Trial) Pause(span time.Duration) { t.Must(rig.Sleep(t.ctx, span)) }

// UsingMesh is for a step that makes the mesh run these actions in a way that
// the other steps cannot see, such as from a script. It waits until the mesh is
// idle; call what it returns when the step has ended.
func (t *Trial) UsingMesh(actions ...string) (done func()) {
	if len(actions) == 0 {
		return func() {}
	}
	t.Pace(actions...)
	t.expectCommands(actions...)
	return func() { t.Rig.Used(actions...) }
}

// Pace waits until the mesh can take these actions. Where latency is measured,
// that includes the backlog of earlier commands.
func (t *Trial) Pace(actions ...string) {
	if t.series.Timed {
		t.Must(t.Rig.AwaitIdle(t.ctx))
	}
	t.Must(t.Rig.Pace(t.ctx, t.Rand.Float64(), actions...))
}

func (t *Trial) expectCommands(actions ...string) {
	t.unsettled = true
	for _, action := range actions {
		t.targets[targetOf(action)] = true
	}
}

// running reports whether a board in that role is powered and on the mesh.
func (t *Trial) running(role wire.Role) bool {
	return t.Rig.Lacks(rig.Need(role.Short())) == "" && !t.off[role]
}

// flushMesh returns once what the broker had accepted has been recorded, where
// the harness may publish. It returns how long that took.
func (t *Trial) flushMesh() time.Duration {
	if t.Rig.Lacks(rig.NeedPublish) != "" {
		return 0
	}
	ctx, cancel := t.Rig.Patiently(t.ctx, 0)
	defer cancel()
	took, err := t.Rig.Mesh.Ping(ctx)
	if err != nil {
		t.Faultf("the broker did not return a ping: %v", err)
	}
	return took
}
