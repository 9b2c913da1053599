package mesh

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
)

// request is a call of mesh_send_command.
type request struct {
	Command
	async                     bool
	replyChannel, replyChatID string
	// hashed is the text that the check's args_sha256 is made from.
	hashed string
	// The manifest's name and hash are the caller's word, which only the check carries.
	manifestName, manifestHash string
}

func (r request) hasChat() bool { return r.replyChannel != "" && r.replyChatID != "" }

func (s *sender) parseRequest(args tool.Args) (request, error) {
	r := request{
		Command: s.readCommand(args), async: trueUnlessSet(args, "async"),
		replyChannel: args.Text("reply_channel"), replyChatID: args.Text("reply_chat_id"),
		manifestName: args.Text("manifest_name"), manifestHash: args.Text("manifest_sha256"),
	}
	if err := s.address(&r.Command); err != nil {
		return r, err
	}
	if r.SafetyLevel < 0 || r.SafetyLevel > maxSafetyLevel {
		return r, errors.New("safety_level must be 0, 1, or 2")
	}
	if text := args.Text("args_json"); text != "" {
		if !gjson.Valid(text) {
			return r, errors.New("args_json is not valid JSON")
		}
		r.Args = s.Release.Formats.Args.Fit(compact(tool.Args(text)))
	}
	r.hashed = r.Args
	if s.Release.Sender.HashSkipsArgsJSON {
		r.hashed = compact(tool.Args(args.Get("args").Raw))
	}
	s.identify(&r)
	return r, nil
}

// address works out who is to run a command.
func (s *sender) address(c *Command) error {
	role := string(s.RoleOf(c.Action))
	switch {
	case c.Action == "":
		return errors.New("action is required")
	case role == "":
		return fmt.Errorf("unsupported action=%s", c.Action)
	case c.TargetRole != "" && c.TargetRole != role:
		return fmt.Errorf("action=%s must target %s, got %s", c.Action, role, c.TargetRole)
	case !isTopicLevel(c.TargetNode):
		return errors.New("failed to build MQTT command topic")
	case c.TargetNode == "" || !s.Release.Sender.NodeHidesRole:
		c.TargetRole = role
	}
	return nil
}

// identify gives a request its ids and times.
func (s *sender) identify(r *request) {
	r.TimestampMS, r.TTLMS = s.System.UptimeMS(), min(max(r.TTLMS, MinTTLMS), MaxTTLMS)
	serial := s.serials.Next(r.TimestampMS)
	r.CommandID = cmp.Or(r.CommandID, fmt.Sprintf("cmd-%d", s.firstID+serial))
	r.TraceID = cmp.Or(r.TraceID, idf.Cut("trace-"+r.CommandID, traceBytes))
	if s.Release.Formats.Tasks {
		r.Nonce, r.TaskID, r.DeadlineMS = fmt.Sprintf("nonce-%08x", serial), taskID(r.CommandID), r.TimestampMS+r.TTLMS
		r.SourceChannel, r.SourceChatID = r.replyChannel, r.replyChatID
	}
}

// isTopicLevel reports whether a broker would take the name as one level of a topic.
func isTopicLevel(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || r == '/' || r == '+' || r == '#' })
}

// Serials makes ids from the uptime. A board never makes two in a millisecond;
// an emulator does, so it runs ahead of the clock.
type Serials struct {
	mu   sync.Mutex
	last int64
}

// Next returns a number that is new, and no less than the uptime.
func (s *Serials) Next(uptimeMS int64) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last = max(s.last+1, uptimeMS)
	return s.last
}
