package wire

import "google.golang.org/protobuf/encoding/protowire"

// The paths of Feishu's open API that a node uses.
const (
	FeishuEndpointPath = "/callback/ws/endpoint"
	FeishuTokenPath    = "/open-apis/auth/v3/tenant_access_token/internal"
	FeishuMessagePath  = "/open-apis/im/v1/messages"
)

// FeishuFrame is a message on Feishu's long connection.
type FeishuFrame struct {
	Sequence, LogID, Service uint64
	// Method is 0 for a ping or a pong, and 1 for an event or its ack.
	Method  uint64
	Headers []FeishuHeader
	Payload []byte
}

// FeishuHeader is one of a frame's headers.
type FeishuHeader struct{ Key, Value string }

const (
	feishuHeaderField  = 5
	feishuPayloadField = 8
)

// Header returns a header's value, or "".
func (f FeishuFrame) Header(key string) string {
	for _, header := range f.Headers {
		if header.Key == key {
			return header.Value
		}
	}
	return ""
}

// Encode writes the frame as protobuf.
func (f FeishuFrame) Encode() []byte {
	var data []byte
	for i, value := range f.numbers() {
		data = protowire.AppendVarint(protowire.AppendTag(data, protowire.Number(i+1), protowire.VarintType), *value)
	}
	for _, header := range f.Headers {
		data = appendField(data, feishuHeaderField, appendField(appendField(nil, 1, []byte(header.Key)), 2, []byte(header.Value)))
	}
	if len(f.Payload) > 0 {
		data = appendField(data, feishuPayloadField, f.Payload)
	}
	return data
}

// DecodeFeishuFrame reads a frame, skipping the fields that it does not know.
func DecodeFeishuFrame(data []byte) (FeishuFrame, error) {
	var f FeishuFrame
	fields, err := splitFields(data)
	for _, field := range fields {
		switch numbers := f.numbers(); {
		case int(field.number) <= len(numbers):
			*numbers[field.number-1] = field.varint
		case field.number == feishuPayloadField:
			f.Payload = field.bytes
		case field.number == feishuHeaderField:
			header, err := decodeFeishuHeader(field.bytes)
			if err != nil {
				return f, err
			}
			f.Headers = append(f.Headers, header)
		}
	}
	return f, err
}

// numbers are fields 1 to 4.
func (f *FeishuFrame) numbers() []*uint64 {
	return []*uint64{&f.Sequence, &f.LogID, &f.Service, &f.Method}
}

func decodeFeishuHeader(data []byte) (header FeishuHeader, err error) {
	fields, err := splitFields(data)
	for _, field := range fields {
		switch field.number {
		case 1:
			header.Key = string(field.bytes)
		case 2:
			header.Value = string(field.bytes)
		}
	}
	return header, err
}

type protoField struct {
	number protowire.Number
	varint uint64
	bytes  []byte
}

func splitFields(data []byte) ([]protoField, error) {
	var fields []protoField
	for len(data) > 0 {
		number, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			return nil, protowire.ParseError(size)
		}
		_, _, tagSize := protowire.ConsumeTag(data)
		field := protoField{number: number}
		if kind == protowire.BytesType {
			field.bytes, _ = protowire.ConsumeBytes(data[tagSize:])
		} else {
			field.varint, _ = protowire.ConsumeVarint(data[tagSize:])
		}
		fields, data = append(fields, field), data[size:]
	}
	return fields, nil
}

func appendField(data []byte, number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(data, number, protowire.BytesType), value)
}
