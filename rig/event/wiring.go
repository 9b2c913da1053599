package event

import (
	"encoding/json"
	"regexp"
	"strings"

	"meshbench/firmware/wire"
)

// Wiring is what a bench could see. It is recorded, so that the recording can
// be judged again with no rig.
type Wiring struct {
	Prefix wire.Prefix `json:"prefix"`
	// Broker is set if MQTT was watched, and Private if nobody else used it.
	Broker  bool `json:"broker"`
	Private bool `json:"private"`
	// Probe is set if an instrument watched Control's pins.
	Probe bool `json:"probe"`
	// Executed and Published are the dialect's log patterns of those names.
	Executed  *regexp.Regexp `json:"executed"`
	Published *regexp.Regexp `json:"published"`
}

// Logged returns the message that a board logged as it published it, or nil for any other line.
func (w Wiring) Logged(line *Line) *Message {
	if w.Published == nil || line.Kind != Log {
		return nil
	}
	groups := w.Published.FindStringSubmatch(line.Text)
	if len(groups) < 3 {
		return nil
	}
	return &Message{Topic: wire.Topic(strings.TrimPrefix(groups[1], w.Prefix.Full(""))), Payload: Payload(groups[2])}
}

// Mark is the wiring as it is recorded.
func (w Wiring) Mark() *Mark {
	text, _ := json.Marshal(w) // none of its fields can fail
	return &Mark{Kind: Attached, Text: string(text)}
}

// Wiring reads an Attached mark. It reports whether the mark is sound.
func (m *Mark) Wiring() (w Wiring, ok bool) {
	ok = json.Unmarshal([]byte(m.Text), &w) == nil &&
		w.Executed != nil && w.Executed.NumSubexp() >= 3 && w.Published != nil && w.Published.NumSubexp() >= 2
	return w, ok
}
