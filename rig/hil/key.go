package hil

import (
	"cmp"
	"errors"

	"meshbench/firmware/wire"
	"meshbench/rig"
)

// CheckKey fails if the boards accept a signature that the rig's keys do not
// give. Every command that a scenario signed would then be refused, and the
// firmware blamed for it.
func CheckKey(r *rig.Rig) error {
	sent := r.Accepted
	if r.MeshKey == "" || !sent.Valid() || !r.Dialect.Signed {
		return nil
	}
	values := wire.Signed{
		CommandID: sent.CommandID(), TraceID: sent.Text("trace_id"), TargetNode: sent.Text("target_node"), TargetRole: sent.Text("target_role"),
		Action: sent.Text("action"), Args: cmp.Or(sent.Text("args_json"), sent.Get("args").Raw),
		TTLMS: sent.Get("ttl_ms").Int(), SafetyLevel: sent.Get("safety_level").Int(), TimestampMS: sent.Get("ts_ms").Int(),
		Nonce: sent.Text("nonce"), TaskID: sent.Text("task_id"), ParentTaskID: sent.Text("parent_task_id"),
		SourceChannel: sent.Text("source_channel"), SourceChatID: sent.Text("source_chat_id"),
		DeadlineMS: sent.Get("deadline_ms").Int(), RetryCount: sent.Get("retry_count").Int(),
	}
	for _, key := range []string{r.MeshKey, r.PreviousKey} {
		if r.Dialect.Signing.Sign(key, values) == sent.Text("signature") {
			return nil
		}
	}
	return errors.New("the boards sign with another key than the rig file's mesh_key, or sign other values; correct it, or leave it out")
}
