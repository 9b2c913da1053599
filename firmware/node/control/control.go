// Package control is the role that acts. It admits a command, checks for itself
// that the Guardian allowed it, and only then drives an output.
package control

import (
	"context"
	"sync/atomic"
	"time"

	"meshbench/firmware/board"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

// Control is one boot's Control role.
type Control struct {
	node    *mesh.Node
	release profile.Control
	tools   mesh.Tools
	// makeSafe undoes the outputs that are being held.
	makeSafe func()

	stopped atomic.Bool
	sender  senderClock
	spent   spentIDs
	history history
}

// New returns the role, which does nothing until it is attached.
func New(node *mesh.Node, board *board.Board, devices profile.Devices) *Control {
	release := node.Release.Control
	c := &Control{node: node, release: release, makeSafe: board.MakeSafe, spent: newSpentIDs(release.IDSlots, release.IDLifetime)}
	if devices.StopLeavesOutputs {
		c.makeSafe = func() {}
	}
	return c
}

// Attach makes the node serve Control's actions with the tools.
func (c *Control) Attach(tools mesh.Tools) {
	c.tools = tools
	c.node.Serve(wire.Control, c.serve)
	c.node.On(wire.Alerts)
	if c.release.AgeBy == profile.SenderClock {
		c.node.On(mesh.AnyState, c.sender.hear)
	}
}

// Stopped reports whether the emergency stop is latched.
func (c *Control) Stopped() bool { return c.stopped.Load() }

// Clearance says whether something other than a mesh command may drive an output now.
func (c *Control) Clearance(ctx context.Context, action string, args tool.Args) tool.Result {
	cleared := c.node.Clear(ctx, action, args)
	if c.Stopped() { // asked last, since a stop may come during the wait
		return blockedByStop()
	}
	return cleared
}

// CheckStop is Clearance for an action that the Guardian does not know.
func (c *Control) CheckStop(context.Context, string, tool.Args) tool.Result {
	if c.Stopped() {
		return blockedByStop()
	}
	return tool.Result{}
}

func (c *Control) serve(ctx context.Context, command mesh.Command) tool.Result {
	result := c.admit(command)
	if result.Status == idf.OK {
		result = c.runAdmitted(ctx, command)
	}
	if c.release.PublishesState {
		state := c.state()
		c.node.Publish(wire.NodeEvents(c.node.NodeID), state)
		c.node.Publish(wire.Timeline, state)
	}
	return result
}

func (c *Control) runAdmitted(ctx context.Context, command mesh.Command) tool.Result {
	if !actuates(command) {
		return c.runIfAllowed(ctx, command)
	}
	c.node.System.Log("control_queue").Infof("Control command admitted: id=%s action=%s", command.CommandID, command.Action)
	if c.release.RefusalSpendsID {
		c.spent.add(command.CommandID)
	}
	started := c.node.System.UptimeMS()
	result := c.runIfAllowed(ctx, command)
	c.history.add(idf.NewObject().Text("command_id", command.CommandID).Text("action", command.Action).
		Text("status", mesh.StatusOf(result.Status)).Text("summary", c.release.HistorySummary.Fit(result.Text)).
		Int("started_ms", started).Int("finished_ms", c.node.System.UptimeMS()))
	return result
}

func (c *Control) runIfAllowed(ctx context.Context, command mesh.Command) tool.Result {
	if c.node.NeedsGuardian(command.Action) {
		allowedFor, err := c.node.Authorize(ctx, command)
		if err != nil {
			return tool.Errorf(idf.ErrInvalidState, "control command denied before local execution: %s", err)
		}
		// This catches a delayed command even if it has no stamp.
		if c.release.AgeBy == profile.SenderClock && allowedFor > time.Duration(command.TTLMS)*time.Millisecond {
			return expired(command, allowedFor.Milliseconds())
		}
	}
	if actuates(command) && !c.release.RefusalSpendsID {
		c.spent.add(command.CommandID)
	}
	return c.run(ctx, command)
}

func (c *Control) run(ctx context.Context, command mesh.Command) tool.Result {
	switch command.Action {
	case mesh.ControlState:
		return tool.Result{Status: idf.OK, Text: c.state()}
	case mesh.EmergencyStop:
		return c.stop(ctx)
	case mesh.ClearStop:
		c.stopped.Store(false)
		return tool.OKf("control emergency_stop cleared")
	}
	return c.tools.Run(ctx, command.Action, command.Args)
}

func (c *Control) stop(ctx context.Context) tool.Result {
	c.stopped.Store(true)
	c.makeSafe()
	result := tool.OKf("control emergency_stop latched; future control commands are blocked")
	if c.release.StopDarkensLight {
		result.Text += "; safe_off=" + c.tools.Run(ctx, "set_status_light", `{"color":"off"}`).Status.String()
	}
	return result
}

// actuates is false for the two actions that only concern Control itself.
func actuates(command mesh.Command) bool {
	return command.Action != mesh.ControlState && command.Action != mesh.EmergencyStop
}
