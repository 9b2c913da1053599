package lua

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Where Lua's patterns and regular expressions overlap, they find the same text.
func TestPatternsAgreeWithRegexp(t *testing.T) {
	sets := map[string]string{"a": "a", "b": "b", ".": ".", "%d": `\d`, "%A": "[^a-zA-Z]", "[^b]": "[^b]", "[a-b%s]": "[a-b ]", "%.": `\.`}
	repeats := map[string]string{"": "", "*": "*", "+": "+", "-": "*?", "?": "?"}
	rapid.Check(t, func(t *rapid.T) {
		var ours, theirs strings.Builder
		for range rapid.IntRange(0, 5).Draw(t, "items") {
			set := rapid.SampledFrom([]string{"a", "b", ".", "%d", "%A", "[^b]", "[a-b%s]", "%."}).Draw(t, "set")
			repeat := rapid.SampledFrom([]string{"", "*", "+", "-", "?"}).Draw(t, "repeat")
			ours.WriteString(set + repeat)
			theirs.WriteString(sets[set] + repeats[repeat])
		}
		text := rapid.StringMatching(`[ab1 .]{0,10}`).Draw(t, "text")
		parsed, err := parsePattern(ours.String())
		if err != nil {
			t.Fatal(err)
		}
		unlimited := &run{Runtime: &Runtime{}, caller: t.Context(), unwatched: true, memory: newMemory(nil, 1<<40)}
		s := search{run: unlimited, pattern: parsed, text: text}
		found, want := s.next(0, -1), regexp.MustCompile(theirs.String()).FindStringIndex(text)
		if found != (want != nil) || found && (s.whole.start != want[0] || s.whole.end != want[1]) {
			t.Fatalf("%q in %q: found %t at %v, want %v", ours.String(), text, found, s.whole, want)
		}
	})
}
