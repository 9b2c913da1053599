package mesh

import (
	"testing"

	"meshbench/firmware/node/profile"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

// Whatever command a node accepts, it accepts unchanged once it is signed, and only then.
func FuzzACommandSurvivesSigning(f *testing.F) {
	f.Add(`{"command_id":"c","action":"gpio_write","args":{"pin": 4, "note":"a \"b\"\n"},"ttl_ms":1000,"ts_ms":7}`)
	f.Add(`{"action":"servo_write","args_json":"[1, 2]","target_role":"control_agent","require_ack":false}`)
	f.Add(`{"action":"servo_write","args_json":"{\"angle\": 9}"}`)
	f.Add(`{"action":"\u4e2d\ud800","ts_ms":1e30,"safety_level":2.5}`)
	open := &Node{Options: Options{Identity: StockIdentity(wire.Control, ""), Release: profile.Ideal().Mesh}}
	keyed := &Node{Options: open.Options}
	keyed.Key = "key"
	f.Fuzz(func(t *testing.T, payload string) {
		sent, err := open.parseCommand(tool.Args(payload))
		if err != nil {
			return
		}
		if _, err := keyed.parseCommand(tool.Args(open.encodeCommand(sent))); err == nil {
			t.Fatal("it was accepted unsigned")
		}
		if tool.Args(sent.Args).IsObject() {
			sent.Args = compact(tool.Args(sent.Args)) // as every sender does
		}
		if got, err := keyed.parseCommand(tool.Args(keyed.encodeCommand(sent))); err != nil || got != sent {
			t.Fatalf("sent %+v, and got %+v, %v", sent, got, err)
		}
	})
}
