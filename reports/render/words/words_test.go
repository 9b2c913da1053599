package words_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"meshbench/reports/render/words"
)

func TestSpelling(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{words.Line("\x1b[31m红\x00\xff\u202e\n"), `\x1b[31m红\x00\xff\u202e\n`},
		{words.Block("a\r\n\tb\rc\n"), "a\n    b\\rc"},
		{words.Clip("温度温度", 3), "温度…"},
		{words.Capital("no verdict"), "No verdict"},
		{words.Headline("Expected\n    <int>: 1\n"), "Expected <int>: 1"},
		{words.Percent(0.29), "29%"},
		{words.Millis(0.0421), "0.042 ms"},
		{words.Millis(12.34), "12.3 ms"},
		{words.Millis(8000), "8.00 s"},
		{words.Quantity(1500, "bytes"), "1500 B"},
		{words.Quantity(98304, "bytes"), "96.0 KiB"},
		{words.Quantity(20, "messages"), "20 messages"},
		{words.Change(-0.0001), "0.0%"},
		{words.Change(0.123), "+12.3%"},
		{words.PassRate(999, 1000), "999/1000  99%"},
		{words.PassRate(0, 0), "–"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestAnyBytesBecomeVisibleText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := words.Line(string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + rapid.String().Draw(t, "text"))
		if !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl) {
			t.Fatalf("%q is not plain text", line)
		}
		if again := words.Line(line); again != line {
			t.Fatalf("%q was escaped again, as %q", line, again)
		}
	})
}
