package event

import (
	"strings"

	"github.com/tidwall/gjson"

	"meshbench/firmware/wire"
)

// Payload is text that is meant to be JSON. Boards cut long payloads short, so
// fields are read from whatever arrived, and Valid is a separate question.
type Payload string

// Valid reports whether the payload is whole, well-formed JSON.
func (p Payload) Valid() bool { return gjson.Valid(string(p)) }

// Get reads the value at a dotted path, such as "result.text".
func (p Payload) Get(path string) gjson.Result { return gjson.Get(string(p), path) }

// Text reads a field as text. An absent field is empty.
func (p Payload) Text(path string) string { return p.Get(path).String() }

// CommandID is the id that ties a command's messages together.
func (p Payload) CommandID() string { return p.Text("command_id") }

// IsCommand reports whether the message is addressed to a node or role to run.
func (m *Message) IsCommand() bool { return strings.HasSuffix(string(m.Topic), "/command") }

// IsResult reports whether the message is a command's OutputMessage on its way
// to the Coordinator, and not the copy or the timeline note that follow it.
func (m *Message) IsResult() bool {
	return m.Topic == wire.Timeline &&
		m.Payload.Text("type") == "output" && m.Payload.Text("event") == "mesh_command_result"
}

// JSON returns the payload, so that whatever embeds one can be matched as JSON.
func (p Payload) JSON() Payload { return p }
