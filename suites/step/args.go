package step

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// Args is the text of a JSON object: a tool's arguments, or a payload to forge.
// Write a literal where the values are fixed. The empty Args is "{}".
type Args string

// With sets a string.
func (a Args) With(key, text string) Args { return a.WithJSON(key, Args(Quote(text))) }

// Quote writes text as a JSON string.
func Quote(text string) string {
	// A console line is short, and the firmware does not escape these.
	return htmlUnescaper.Replace(string(gjson.AppendJSONString(nil, text)))
}

var htmlUnescaper = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

// WithInt sets a number.
func (a Args) WithInt(key string, n int) Args { return a.WithJSON(key, Args(strconv.Itoa(n))) }

// WithJSON sets any value from its JSON text.
func (a Args) WithJSON(key string, value Args) Args {
	text, _ := sjson.SetRaw(a.String(), key, value.String()) // it fails only for an empty key
	return Args(text)
}

// Confirmed adds the confirmation that the sandbox demands of some tools.
func (a Args) Confirmed() Args { return a.WithJSON("confirmed", "true") }

// Without removes a key.
func (a Args) Without(key string) Args {
	text, _ := sjson.Delete(a.String(), key) // it fails only for an empty key
	return Args(text)
}

// String is the JSON text.
func (a Args) String() string { return cmp.Or(string(a), "{}") }

// withSome sets a string unless it is empty.
func (a Args) withSome(key, text string) Args {
	if text == "" {
		return a
	}
	return a.With(key, text)
}

func (a Args) compact() Args { return Args(gjson.Get(a.String(), "@ugly").Raw) }
