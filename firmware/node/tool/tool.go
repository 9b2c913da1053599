// Package tool defines what the agent, the console and Lua can call.
package tool

import (
	"context"
	"fmt"

	"github.com/tidwall/gjson"

	"meshbench/firmware/node/idf"
)

// Tool is one capability. Who may run it is the sandbox's business.
type Tool struct {
	Name        string
	Description string
	// Schema is the JSON Schema of the arguments, which only the LLM reads.
	Schema string
	Run    func(ctx context.Context, args Args) Result
}

// NoArguments is the Schema of a tool that takes none.
const NoArguments = `{"type":"object","properties":{},"required":[]}`

// Result is a tool's status and the text that goes with it.
type Result struct {
	Status idf.Err
	Text   string
}

// OKf is a success whose text starts "OK: ".
func OKf(format string, args ...any) Result {
	return Result{Status: idf.OK, Text: "OK: " + fmt.Sprintf(format, args...)}
}

// Errorf is a failure whose text starts "Error: ".
func Errorf(status idf.Err, format string, args ...any) Result {
	return Result{Status: status, Text: "Error: " + fmt.Sprintf(format, args...)}
}

// Caller says who asks for a tool, which decides the checks that apply.
type Caller int

// The callers.
const (
	FromConsole Caller = iota
	FromLua
	FromLLM
	FromSubagent
)

// Executor runs a tool by name, through the sandbox.
type Executor interface {
	Execute(ctx context.Context, caller Caller, name string, args Args) Result
}

// Args is the text of a JSON object, read as the firmware's cJSON reads it: a
// value of the wrong type counts as absent.
type Args string

// IsObject reports whether the text is a well-formed JSON object.
func (a Args) IsObject() bool { return gjson.Valid(string(a)) && gjson.Parse(string(a)).IsObject() }

// Get returns a field of any type.
func (a Args) Get(key string) gjson.Result { return gjson.Get(string(a), key) }

// Text returns a string field, or "".
func (a Args) Text(key string) string { return a.Get(key).Str }

// True reports whether a field is JSON true.
func (a Args) True(key string) bool { return a.Get(key).Type == gjson.True }

// Int returns a numeric field, truncated, and whether there was one. A huge
// number saturates, as in cJSON: converted unchecked, it could turn negative.
func (a Args) Int(key string) (int, bool) {
	const limit = 1 << 53
	value := a.Get(key)
	return int(min(max(value.Num, -limit), limit)), value.Type == gjson.Number
}

// IntOr returns a numeric field, or fallback.
func (a Args) IntOr(key string, fallback int) int {
	if n, ok := a.Int(key); ok {
		return n
	}
	return fallback
}

// FloatOr returns a numeric field with its fraction, or fallback.
func (a Args) FloatOr(key string, fallback float64) float64 {
	if value := a.Get(key); value.Type == gjson.Number {
		return value.Num
	}
	return fallback
}
