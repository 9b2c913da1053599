package wire_test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"meshbench/firmware/wire"
)

func TestSplitArgsFollowsESPIDF(t *testing.T) {
	for line, want := range map[string][]string{
		`  a   b `:            {"a", "b"},
		`{"a":"b"}`:           {`{"a":"b"}`},
		`{"a": "b"}`:          {`{"a":`, "b", "}"},
		`{"a":"x\ y"}`:        {`{"a":"x y"}`},
		`'{"a":1}'`:           {`'{"a":1}'`},
		`"{"a":1}"`:           {"{", `a":1}"`},
		`"{\"a\": \"x y\"}"`:  {`{"a": "x y"}`},
		`{"a":"1\n2"}`:        {`{"a":"12"}`},
		`{"a":"\\u4e2d"}`:     {`{"a":"\u4e2d"}`},
		`{"a":"x y"}`:         {`{"a":"x`, `y"}`},
		`{"a":"\u4e2d"}`:      {`{"a":"4e2d"}`},
		`{"a":"1\\n2"}`:       {`{"a":"1\n2"}`},
		`\x \"a \  b\`:        {"", `"a`, " ", "b"},
		`"a""b"c "\`:          {"a", "b", "c", ""},
		"a\tb":                {"a\tb"},
		`"" "open to the end`: {"", "open to the end"},
	} {
		if got := wire.SplitArgs(line); !slices.Equal(got, want) {
			t.Errorf("SplitArgs(%s) = %q, want %q", line, got, want)
		}
	}
	if got := len(wire.SplitArgs(strings.Repeat("a ", 40))); got != 31 {
		t.Errorf("kept %d of 40 arguments, want 31", got)
	}
}

func TestCheckLineRefusesWhatABoardWouldAlter(t *testing.T) {
	for line, cause := range map[string]string{
		strings.Repeat("x", 256): "256 bytes",
		strings.Repeat("a ", 32): "32 arguments",
		"inject_msg system c 你好": "not printable ASCII",
		"help\nrestart":          "byte 5",
	} {
		if err := wire.CheckLine(line); !errors.Is(err, wire.ErrUncarriable) || !strings.Contains(err.Error(), cause) {
			t.Errorf("CheckLine(%.20q) = %v, want a refusal naming %q", line, err, cause)
		}
	}
	for _, line := range []string{strings.Repeat("x", 255), strings.Repeat("a ", 31)} {
		if err := wire.CheckLine(line); err != nil {
			t.Errorf("a line at the limit was refused: %v", err)
		}
	}
}

func TestJSONArgOnTheWire(t *testing.T) {
	for value, want := range map[string]string{
		`{"a": "x y"}`:  `{"a":"x\ y"}`,
		`{"a":"1\n中😀"}`: `{"a":"1\\n\\u4e2d\\ud83d\\ude00"}`,
		`"a"`:           `"\"a\""`,
	} {
		if got, err := wire.JSONArg(value); got != want {
			t.Errorf("JSONArg(%s) = %s, %v, want %s", value, got, err, want)
		}
	}
}

func FuzzJSONSurvivesSplitting(f *testing.F) {
	for _, seed := range []string{`{"a": "x y\\", "中": [1e3, null]}`, `"\ud800 \""`, "\"\x7f\"", "\"caf\xe9\"", `{`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		arg, err := wire.JSONArg(value)
		if sound := json.Valid([]byte(value)) && utf8.ValidString(value); sound != (err == nil) {
			t.Fatalf("JSONArg(%q) = %q, %v", value, arg, err)
		} else if !sound {
			return
		}
		args := wire.SplitArgs(arg)
		if len(args) != 1 || strings.ContainsFunc(arg, func(r rune) bool { return r < ' ' || r > '~' }) || !slices.Equal(tokens(args[0]), tokens(value)) {
			t.Fatalf("%q was sent as %q, and arrived as %q", value, arg, args)
		}
	})
}

func tokens(value string) (all []json.Token) {
	decoder := json.NewDecoder(strings.NewReader(value))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		all = append(all, token)
	}
	return all
}

func FuzzTextArgSurvivesSplitting(f *testing.F) {
	for _, seed := range []string{"", `"`, `a\ b`, `say "hi" to all of them`, `\`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := wire.SplitArgs(wire.TextArg(text) + " next"); !slices.Equal(got, []string{text, "next"}) {
			t.Fatalf("%q arrived as %q", text, got)
		}
	})
}
