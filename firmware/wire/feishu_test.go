package wire_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"meshbench/firmware/wire"
)

func TestFeishuFrameOnTheWire(t *testing.T) {
	const (
		head    = "\x08\xac\x02\x10\x00\x18\x07\x20\x01" + "\x2a\x0d\x0a\x04type\x12\x05event"
		unknown = "\x32\x04json"
		payload = "\x42\x02{}"
	)
	frame := wire.FeishuFrame{
		Sequence: 300, Service: 7, Method: 1, Headers: []wire.FeishuHeader{{Key: "type", Value: "event"}}, Payload: []byte("{}"),
	}
	if got := string(frame.Encode()); got != head+payload {
		t.Errorf("encoded as %q", got)
	}
	got, err := wire.DecodeFeishuFrame([]byte(head + unknown + payload))
	if diff := cmp.Diff(frame, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	if _, err := wire.DecodeFeishuFrame([]byte(head + payload[:3])); err == nil {
		t.Error("a frame that was cut short was read")
	}
}

func FuzzAFeishuFrameReadsBack(f *testing.F) {
	f.Add([]byte("\x08\xac\x02\x2a\x0d\x0a\x04type\x12\x05event\x42\x02{}"))
	f.Add([]byte("\x0d\x01\x02\x03\x04\x2b\x2c\x40\x01"))
	f.Fuzz(func(t *testing.T, data []byte) {
		frame, err := wire.DecodeFeishuFrame(data)
		if err != nil {
			return
		}
		again, err := wire.DecodeFeishuFrame(frame.Encode())
		if diff := cmp.Diff(frame, again, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	})
}
