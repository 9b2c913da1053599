package mesh

import (
	"context"
	"fmt"
	"math/rand/v2"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

// sender takes a command from the tool, past the Guardian, to its result.
type sender struct {
	*Node
	tasks              *idf.Tasks
	decisions, results *mailbox
	serials            Serials
	firstID            int64
	onAsyncResult      func(AsyncResult)
}

func newSender(n *Node, tasks *idf.Tasks) *sender {
	slots := n.Release.Sender.CacheSlots
	s := &sender{
		Node: n, tasks: tasks, onAsyncResult: func(AsyncResult) {},
		decisions: newMailbox(slots, n.Timing.Poll), results: newMailbox(slots, n.Timing.Poll),
	}
	if !n.Release.Sender.IDsRecur {
		s.firstID = 10_000_000 + rand.Int64N(50_000_000) // eight digits, for steady byte counts
	}
	// Any node that happens to hear decisions and results can send.
	n.onIfSubscribed(wire.Decision, s.noteDecision)
	n.onIfSubscribed(wire.Timeline, s.noteResult)
	if n.ActsAs(wire.Coordinator) {
		n.On(wire.Decision)
		n.On(wire.Timeline)
		n.On(wire.Dispatch)
		n.On(wire.Alerts)
		if n.Release.Control.AgeBy == profile.SenderClock {
			n.On(AnyState, s.shareClock)
		}
	}
	return s
}

// shareClock answers Control's heartbeat with one of our own, since Control may
// have just joined, and needs our uptime to tell a command's age.
func (s *sender) shareClock(_ context.Context, state tool.Args) {
	if state.Text("role") == string(wire.Control) {
		s.publishState()
	}
}

// OnAsyncResult names who gets the outcome of each asynchronous command that has a reply target.
func (n *Node) OnAsyncResult(deliver func(AsyncResult)) { n.sender.onAsyncResult = deliver }

// CommandTool is mesh_send_command, without the sandbox's checks.
func (n *Node) CommandTool() tool.Tool {
	return tool.Tool{
		Name:        "mesh_send_command",
		Description: "Have another node of the mesh read a sensor or drive an output, once the Guardian has allowed it.",
		Schema: `{"type":"object","properties":{"action":{"type":"string"},"target_role":{"type":"string"},` +
			`"target_node":{"type":"string"},"args":{"type":"object"},"args_json":{"type":"string"},` +
			`"command_id":{"type":"string"},"trace_id":{"type":"string"},"ttl_ms":{"type":"integer"},` +
			`"safety_level":{"type":"integer"},"require_ack":{"type":"boolean"},"async":{"type":"boolean"}},"required":["action"]}`,
		Run: n.sender.send,
	}
}

func (s *sender) send(ctx context.Context, args tool.Args) tool.Result {
	r, err := s.parseRequest(args)
	if err != nil {
		return tool.Errorf(idf.ErrInvalidArg, "%s", err)
	}
	if s.NeedsGuardian(r.Action) {
		if cleared := s.clear(ctx, r); cleared.Status != idf.OK {
			return cleared
		}
	}

	if s.Release.Client.SubscribesOnDemand {
		s.client.Subscribe(s.Prefix.Full(wire.Timeline))
	}
	claim := s.results.claim(r.CommandID)
	queued := s.dispatch(ctx, r)
	s.Timeline(r.event("mesh_command_queued", "dispatch", StatusOf(queued.Status), queued.Text))
	switch {
	case queued.Status != idf.OK || !r.RequireAck:
		claim.release()
	case !r.async:
		return s.awaitResult(ctx, r, claim)
	case s.Release.Sender.WaitsOnlyForChats && !r.hasChat():
		claim.release()
		queued.Text += "; OutputMessage will be published on MQTT timeline/events"
	default:
		s.tasks.Go(func(ctx context.Context) { s.follow(ctx, r, claim) })
		queued.Text += fmt.Sprintf(" async_task_id=%s; result will be injected when OutputMessage arrives", r.asyncTaskID())
	}
	return queued
}

func (s *sender) dispatch(ctx context.Context, r request) tool.Result {
	if !s.awaitBroker(ctx) {
		return tool.Errorf(idf.ErrTimeout, "MQTT is not connected for mesh dispatch action=%s command_id=%s (%s)",
			r.Action, r.CommandID, idf.ErrTimeout)
	}
	payload := s.encodeCommand(r.Command)
	if status := s.Publish(r.topic(), payload); status != idf.OK {
		return tool.Errorf(status, "failed to queue MQTT mesh command (%s)", status)
	}
	for _, gap := range s.Release.Sender.RepeatGaps {
		if r.RequireAck && r.TargetRole != "" && idf.Delay(ctx, gap) {
			s.Publish(r.topic(), payload)
		}
	}
	return tool.OKf("%s", s.queuedText(r))
}

func (s *sender) queuedText(r request) string {
	return fmt.Sprintf("queued MQTT mesh command action=%s topic=%s command_id=%s", r.Action, s.Prefix.Full(r.topic()), r.CommandID)
}

func (r request) asyncTaskID() string { return idf.Cut("mesh-task-"+r.CommandID, traceBytes) }

func (s *sender) noteResult(_ context.Context, payload tool.Args) {
	isOutput, isResult := payload.Text("schema") == OutputSchema, payload.Text("event") == ResultEvent
	counts := isOutput && isResult
	if s.Release.Sender.TakesAnyResult {
		counts = isOutput || isResult || payload.Text("type") == "output"
	}
	if id := payload.Text("command_id"); counts && id != "" && payload.IsObject() {
		s.Log.Infof("Cached OutputMessage command_id=%s", id)
		s.results.put(id, payload)
	}
}

func (s *sender) awaitResult(ctx context.Context, r request, claim *claim) tool.Result {
	defer claim.release()
	result, came := claim.await(ctx, milliseconds(r.TTLMS))
	if !came {
		text := fmt.Sprintf("%s; OutputMessage wait timed out after %dms", s.queuedText(r), r.TTLMS)
		if s.Release.Sender.TimeoutIsOK {
			return tool.OKf("%s", text)
		}
		return tool.Errorf(idf.ErrTimeout, "%s", text)
	}
	message := result.payload
	if s.Release.Sender.SummarisesResult {
		return tool.OKf("mesh command completed command_id=%s %s action=%s node=%s result=%s",
			r.CommandID, message.Text("status"), message.Text("action"), message.Text("node_id"), message.Text("summary"))
	}
	return tool.OKf("mesh command completed command_id=%s output_message=%s", r.CommandID, message)
}

// follow waits for an asynchronous command, and tells the timeline and its chat how it ended.
func (s *sender) follow(ctx context.Context, r request, claim *claim) {
	defer claim.release()
	result, came := claim.await(ctx, milliseconds(r.TTLMS))
	if ctx.Err() != nil {
		return
	}
	status, word, ending := idf.OK, "ok", "completed"
	if !came {
		status, word, ending = idf.ErrTimeout, "timeout", "timed out"
	}
	summary := fmt.Sprintf("Async mesh task %s command_id=%s action=%s", ending, r.CommandID, r.Action)
	s.Timeline(r.event("mesh_async_result", "result", word, summary))
	if !r.hasChat() {
		return
	}
	if s.Release.Sender.WaitsOnlyForChats {
		s.Timeline(r.event("mesh_async_reply", "final", word, summary))
	}
	s.onAsyncResult(AsyncResult{
		Channel: r.replyChannel, ChatID: r.replyChatID,
		TaskID: r.asyncTaskID(), CommandID: r.CommandID, Action: r.Action,
		Status: status, OutputMessage: string(result.payload), WaitMS: int(r.TTLMS),
	})
}
