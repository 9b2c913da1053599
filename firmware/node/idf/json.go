package idf

import (
	"fmt"
	"strconv"
	"strings"
)

// Object is a JSON object under construction. It prints as cJSON does: compact, in
// the order written, and with any byte above the control characters passed through.
type Object struct{ fields []byte }

// NewObject returns an empty object.
func NewObject() *Object { return &Object{fields: make([]byte, 0, 512)} }

// Text adds a string.
func (o *Object) Text(key, value string) *Object {
	o.fields = appendQuoted(o.Raw(key, "").fields, value)
	return o
}

// Some adds a string unless it is empty.
func (o *Object) Some(key, value string) *Object {
	if value == "" {
		return o
	}
	return o.Text(key, value)
}

// Int adds an integer.
func (o *Object) Int(key string, value int64) *Object {
	return o.Raw(key, strconv.FormatInt(value, 10))
}

// Tenths adds a number with one decimal.
func (o *Object) Tenths(key string, value float64) *Object {
	return o.Raw(key, strconv.FormatFloat(value, 'f', 1, 64))
}

// Bool adds a boolean.
func (o *Object) Bool(key string, value bool) *Object { return o.Raw(key, strconv.FormatBool(value)) }

// Array adds a list of values that are JSON already.
func (o *Object) Array(key string, values []string) *Object {
	return o.Raw(key, "["+strings.Join(values, ",")+"]")
}

// Raw adds a value that is JSON already.
func (o *Object) Raw(key, value string) *Object {
	if len(o.fields) > 0 {
		o.fields = append(o.fields, ',')
	}
	o.fields = append(append(appendQuoted(o.fields, key), ':'), value...)
	return o
}

// String is the finished object.
func (o *Object) String() string { return "{" + string(o.fields) + "}" }

func appendQuoted(out []byte, text string) []byte {
	const special, escaped = "\"\\\b\f\n\r\t", `"\bfnrt`
	out = append(out, '"')
	for _, b := range []byte(text) {
		if b >= ' ' && b != '"' && b != '\\' {
			out = append(out, b)
		} else if i := strings.IndexByte(special, b); i >= 0 {
			out = append(out, '\\', escaped[i])
		} else {
			out = fmt.Appendf(out, `\u%04x`, b)
		}
	}
	return append(out, '"')
}
