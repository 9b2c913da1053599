package wire

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
)

// Signing says which of a command's values its signature covers.
type Signing string

const (
	// SignBasic covers the command's address, action, arguments and limits.
	SignBasic Signing = "basic"
	// SignWithTask also covers the nonce and the task fields.
	SignWithTask Signing = "task"
)

// Signed holds a mesh command's values as a receiver sees them: after defaults
// and length cuts, with Args printed compactly in their original key order.
type Signed struct {
	CommandID, TraceID, TargetNode, TargetRole, Action, Args string
	TTLMS, SafetyLevel, TimestampMS                          int64

	Nonce, TaskID, ParentTaskID, SourceChannel, SourceChatID string
	DeadlineMS, RetryCount                                   int64
}

// Sign returns the lowercase hex HMAC-SHA256 of the command.
func (s Signing) Sign(key string, c Signed) string {
	number := func(n int64) string { return strconv.FormatInt(n, 10) }

	values := []string{c.CommandID, c.TraceID, c.TargetNode, c.TargetRole, c.Action, c.Args}
	if s == SignWithTask {
		values = append(values, c.Nonce)
	}
	values = append(values, number(c.TTLMS), number(c.SafetyLevel), number(c.TimestampMS))
	if s == SignWithTask {
		values = append(values, c.TaskID, c.ParentTaskID, c.SourceChannel, c.SourceChatID,
			number(c.DeadlineMS), number(c.RetryCount))
	}

	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(strings.Join(values, "\n")))
	return hex.EncodeToString(mac.Sum(nil))
}
