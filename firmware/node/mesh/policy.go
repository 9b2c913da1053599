package mesh

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

// The marks of the Guardian's decision, and the one verdict that lets a command run.
const (
	DecisionSchema = "espagent.policy_decision.v1"
	DecisionEvent  = "policy_decision"
	Allow          = "allow"
)

// policyAnswer is what came of asking the Guardian. Only idf.OK lets the command go.
type policyAnswer struct {
	status   idf.Err
	reason   string
	decision tool.Args
}

func (s *sender) noteDecision(_ context.Context, payload tool.Args) {
	if id, decision := s.asDecision(payload); id != "" {
		s.Log.Infof("Cached PolicyDecision command_id=%s", id)
		s.decisions.put(id, decision)
	}
}

// Clear asks the Guardian about an action that this node is about to run itself.
func (n *Node) Clear(ctx context.Context, action string, args tool.Args) tool.Result {
	r, err := n.sender.parseRequest(tool.Args(idf.NewObject().Text("action", action).Text("args_json", string(args)).String()))
	if err != nil {
		return tool.Errorf(idf.ErrInvalidArg, "%s", err)
	}
	// No command follows, so the allow must not be left for one to use.
	defer n.receiver.decisions.discard(func(l reply) bool { return l.commandID == r.CommandID })
	return n.sender.clear(ctx, r)
}

// clear asks the Guardian about a request, and puts the answer on the timeline.
func (s *sender) clear(ctx context.Context, r request) tool.Result {
	answer := s.ask(ctx, r)
	if answer.status != idf.OK {
		blocked := tool.Errorf(answer.status, "Guardian policy blocked mesh command action=%s command_id=%s reason=%s decision=%s",
			r.Action, r.CommandID, answer.reason, cmp.Or(answer.decision, "(none)"))
		s.Timeline(r.event("policy_check", "policy", "blocked", blocked.Text))
		return blocked
	}
	s.Timeline(r.event("policy_check", "policy", "ok", answer.reason))
	return tool.Result{Status: idf.OK}
}

func (s *sender) ask(ctx context.Context, r request) policyAnswer {
	if !s.awaitBroker(ctx) {
		return policyAnswer{status: idf.ErrTimeout, reason: "MQTT is not connected for policy_check: " + idf.ErrTimeout.String()}
	}
	release := s.Release.Sender
	wait := min(max(milliseconds(r.TTLMS), release.MinPolicyWait), release.MaxPolicyWait)
	claim := s.decisions.claim(r.CommandID)
	defer claim.release()
	check := s.encodeCheck(r)
	for range release.PolicyAttempts {
		if status := s.Publish(wire.PolicyCheck, check); status != idf.OK {
			return policyAnswer{status: status, reason: "failed to publish policy_check: " + status.String()}
		}
		s.System.Log("tool_mesh_command").Infof("Policy check requested: %s", check)
		if decision, came := claim.await(ctx, wait); came {
			return readPolicyAnswer(decision.payload)
		}
	}
	waited := fmt.Sprintf("%dms", wait.Milliseconds())
	if release.PolicyAttempts > 1 {
		waited = fmt.Sprintf("%d attempts (%s each)", release.PolicyAttempts, waited)
	}
	return policyAnswer{status: idf.ErrTimeout, reason: "policy_decision wait timed out after " + waited}
}

func readPolicyAnswer(decision tool.Args) policyAnswer {
	if !decision.IsObject() {
		return policyAnswer{status: idf.ErrInvalidResponse, reason: "policy_decision is not valid JSON", decision: decision}
	}
	if decision.Text("decision") != Allow {
		return policyAnswer{status: idf.ErrInvalidState, reason: decision.Text("reason"), decision: decision}
	}
	return policyAnswer{status: idf.OK, reason: decision.Text("reason"), decision: decision}
}

func (s *sender) encodeCheck(r request) string {
	formats := s.Release.Formats
	check := idf.NewObject().Text("schema", "espagent.policy_check.v1").Text("event", "policy_check").
		Text("command_id", r.CommandID).Text("trace_id", r.TraceID).Text("source_role", string(wire.Coordinator)).
		Text("target_role", r.TargetRole).Text("target_node", r.TargetNode).Text("action", r.Action).Text("args_json", r.Args)
	if formats.ReplyTargets {
		check.Some("reply_channel", r.replyChannel).Some("reply_chat_id", r.replyChatID)
	}
	if formats.Tasks {
		check.Text("task_id", r.TaskID).Text("source_channel", r.SourceChannel).Text("source_chat_id", r.SourceChatID).
			Int("deadline_ms", r.DeadlineMS).Int("retry_count", 0).Text("task_status", "policy_pending").Text("nonce", r.Nonce).
			Text("source_type", "coordinator").Text("source_id", string(wire.Coordinator)).
			Some("manifest_name", r.manifestName).Some("manifest_sha256", r.manifestHash)
	}
	if formats.ArgsHash {
		check.Text("args_sha256", HashArgs(r.hashed))
	}
	return s.Stamp(check.Int("safety_level", r.SafetyLevel).Int("ttl_ms", r.TTLMS))
}

// awaitBroker reports whether it is worth publishing.
func (s *sender) awaitBroker(ctx context.Context) bool {
	const every = 100 * time.Millisecond
	patience := s.Release.Sender.ConnectWait
	for began := time.Now(); patience > 0 && s.Broker != "" && !s.client.Connected(); {
		if time.Since(began) > patience || !idf.Delay(ctx, every) {
			return false
		}
	}
	return true
}
