package wire_test

import (
	"testing"

	"meshbench/firmware/wire"
)

// The signatures were computed with OpenSSL from the firmware's rules.
func TestSignMatchesOutsideVectors(t *testing.T) {
	command := wire.Signed{
		CommandID: "cmd-123456", TraceID: "trace-cmd-123456", TargetRole: "control_agent",
		Action: "set_status_light", Args: `{"color":"blue"}`, TTLMS: 30000, SafetyLevel: 1, TimestampMS: 123456,
		Nonce: "nonce-0001e240", TaskID: "task-cmd-123456", DeadlineMS: 153456,
	}
	for signing, want := range map[wire.Signing]string{
		wire.SignBasic:    "027ba304991475bd306f51809b4e97f60bcfd7b3888deb0d76ba0400c22fdf87",
		wire.SignWithTask: "2308baaef7d155e2c5bbdee722e99ff5a6c4132357a3a9caf1067638cb969bb0",
	} {
		if got := signing.Sign("example-bench-key", command); got != want {
			t.Errorf("%s signature = %s, want %s", signing, got, want)
		}
	}
}
