// Package mesh is what every role shares of the mesh protocol: its messages,
// and the reporting of what a node does.
package mesh

import (
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

// Link is the mesh as the agent sees it. It is safe for concurrent use.
type Link interface {
	// CommandTool is mesh_send_command, without the sandbox's checks.
	CommandTool() tool.Tool
	// Actions lists the actions that this release can send.
	Actions() []string
	// OnAsyncResult names who gets the outcome of each asynchronous command that
	// has a reply channel and chat id. Call it once, before any command.
	OnAsyncResult(func(AsyncResult))

	// Timeline publishes an event, then its StateBoard update.
	Timeline(Event)
	// Output publishes an OutputMessage, then its StateBoard update.
	Output(Output)
	// Publish queues any other payload.
	Publish(topic wire.Topic, payload string) idf.Err
}

// Event is a step on the mesh's timeline.
type Event struct {
	Name, Phase, Status, Summary              string
	CommandID, TargetRole, TargetNode, Action string
}

// Output is the result of a command, a tool or a turn.
type Output struct {
	// Event is mesh_command_result, tool_result or final_reply.
	Event string
	// Recipient defaults to the Coordinator.
	Recipient                  string
	CommandID, TraceID, Action string
	// Summary defaults to the result's text.
	Summary string
	Result  tool.Result
}

// AsyncResult is how an asynchronous command ended.
type AsyncResult struct {
	Channel, ChatID           string
	TaskID, CommandID, Action string
	// Status is idf.OK if a result came, even a remote error, or else idf.ErrTimeout.
	Status idf.Err
	// OutputMessage is the result's JSON as it arrived.
	OutputMessage string
	// WaitMS is the longest that the result was waited for.
	WaitMS int
}
