package wire_test

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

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

func TestAnyJSONSurvivesTheConsole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent := rapid.MapOf(rapid.String(), rapid.String()).Draw(t, "object")
		text, _ := json.MarshalIndent(sent, "", " ")
		arg, err := wire.JSONArg(string(text))
		if err != nil {
			t.Fatal(err)
		}
		if strings.ContainsFunc(arg, func(r rune) bool { return r < ' ' || r > '~' }) {
			t.Fatalf("%q is not printable ASCII", arg)
		}
		args := wire.SplitArgs("tool_exec name " + arg)
		var got map[string]string
		if len(args) != 3 || json.Unmarshal([]byte(args[2]), &got) != nil || !maps.Equal(got, sent) {
			t.Fatalf("sent %s, and the tool got %q", text, args[2:])
		}
	})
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
