package scenariofile

import (
	"reflect"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/suites/step"
)

const (
	// longestCall is more than any command or tool may wait by design.
	longestCall = 3 * time.Minute
	// A mesh has so many tries to get a command through, as it may have a backlog or be reconnecting.
	recoveryTries, recoveryGap = 30, 2 * time.Second
)

// attempter is a kind of step that a lenient file plays without judging what comes of it.
type attempter interface {
	// expects reports whether the file says what should come of it after all.
	expects() bool
	attempt(*player)
}

func (c *Console) expects() bool { return c.Expect != Console{}.Expect }
func (t *Tool) expects() bool    { return t.Expect != Result{} }
func (m *Mesh) expects() bool    { return m.Expect != Result{} }
func (c *Chat) expects() bool    { return !reflect.ValueOf(c.Expect).IsZero() || len(c.Then) > 0 }

func (c *Console) attempt(p *player) { p.enter(c.Board, p.values.inLine(c.line())) }
func (t *Tool) attempt(p *player)    { p.enter(t.Board, step.ToolLine(t.Name, p.values.inJSON(t.Args))) }

func (m *Mesh) attempt(p *player) {
	command := p.Named(m.command("", p.values.inJSON(m.Args)))
	p.sent(command.ID)
	if !m.Direct {
		p.enter("", step.ToolLine(step.MeshTool, command.Sync()))
		return
	}
	p.act(func() (step.Interval, string) {
		sent := p.Post(command)
		return step.Interval{Lane: string(event.Harness), From: sent, To: sent}, ""
	})
}

func (c *Chat) attempt(p *player) {
	patience := longestCall // for the turns that are ahead of it
	for _, response := range c.Script {
		patience += time.Duration(len(response.Calls)) * longestCall
	}
	c.ask(p, patience)
}

// enter runs a console line, of which only the end is asked.
func (p *player) enter(board Board, line string) {
	p.act(func() (step.Interval, string) {
		reply := p.ConsoleWithin(longestCall, board.or(wire.Coordinator), line)
		return reply.Interval, reply.Text
	})
}

// allowAnything prepares for steps whose effects the file does not foresee.
func (p *player) allowAnything() {
	p.RestartAfter("a lenient scenario may have changed anything")
	p.Tolerate(func(e *event.Event) bool {
		return e.Incident.Link == event.BrokerLink || e.Incident.Link == event.WiFiLink
	})
}

// checkAlive ends the faults, and fails unless the firmware is still at work. Once a
// console command may have taken a board off the mesh, only consoles are asked.
func (p *player) checkAlive(reconfigured bool) {
	p.Heal()
	for _, board := range p.Rig.Boards() {
		p.ConsoleWithin(longestCall, board.Identity().Role, "heap_info")
	}
	if reconfigured || p.Rig.Lacks(rig.NeedBroker) != "" {
		return
	}
	since := *p.FromNow().Within(recoveryTries * recoveryGap)
	if p.Rig.Lacks(rig.NeedCoordinator, rig.NeedGuardian, rig.NeedSensor) == "" && !p.reachesSensor() {
		p.Failf("Expected a command to reach the sensor again, but none of %d did", recoveryTries)
	}
	for _, board := range p.Rig.Boards() {
		new(since).Event("the "+board.Identity().Role.Short()+" to go on publishing", func(e *event.Event) bool {
			return e.Message != nil && e.Origin == event.Node && e.Message.Payload.Text("node_id") == board.Identity().NodeID
		})
	}
}

// reachesSensor goes by the Sensor's log, as the steps may have left it nothing to read.
func (p *player) reachesSensor() bool {
	watch := p.FromNow()
	for range recoveryTries {
		read := p.Named(step.ReadClimate())
		p.enter("", step.ToolLine(step.MeshTool, read.Async().WithJSON("require_ack", "false")))
		p.Pause(recoveryGap)
		if len(watch.Logs(wire.Sensor, p.Rig.Dialect.Patterns.Executed)) > 0 {
			return true
		}
	}
	return false
}
