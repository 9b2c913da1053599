package compare

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"meshbench/reports/report"
)

const (
	// anchorTokens in a row that agree end an edit, which is sought up to maxEditTokens on.
	anchorTokens  = 6
	maxEditTokens = 400
	// contextTokens are shown on each side of an edit.
	contextTokens = 8
)

// token is a word, a number, or any other character.
var token = regexp.MustCompile(`(?s)\d+\.\d+|\w+|.`)

func tokens(text string) []string { return token.FindAllString(text, -1) }

// edit is the first place at which two texts differ.
type edit struct{ before, removed, added, after []string }

func firstEdit(base, next []string) edit {
	start := 0
	for start < min(len(base), len(next)) && base[start] == next[start] {
		start++
	}
	before, base, next := base[:start], base[start:], next[start:]
	anchor := func(rest []string) []string { return rest[:min(len(rest), anchorTokens)] }
	for size := 1; size <= maxEditTokens; size++ {
		for removed := max(0, size-len(next)); removed <= min(size, len(base)); removed++ {
			if added := size - removed; slices.Equal(anchor(base[removed:]), anchor(next[added:])) {
				return edit{before, base[:removed], next[:added], base[removed:]}
			}
		}
	}
	return edit{before: before, removed: base, added: next}
}

// excerpt shows one side of the edit in its context.
func (e edit) excerpt(side []string) string {
	before, after := e.before, e.after
	if len(before) > contextTokens {
		before = slices.Concat([]string{"…"}, before[len(before)-contextTokens:])
	}
	if len(after) > contextTokens/2 {
		after = slices.Concat(after[:contextTokens/2], []string{"…"})
	}
	return strings.Join(slices.Concat(before, side, after), "")
}

// key is alike for one change wherever it shows, however it is quoted there and
// whatever its numbers are. A change of numbers alone goes by the word before it.
func (e edit) key() string {
	words := func(tokens []string) []string {
		return slices.DeleteFunc(slices.Clone(tokens), func(t string) bool { return !unicode.IsLetter([]rune(t)[0]) })
	}
	key := strings.Join(words(e.removed), " ") + "→" + strings.Join(words(e.added), " ")
	if before := words(e.before); key == "→" && len(before) > 0 {
		return before[len(before)-1] + key
	}
	return key
}

// likeness counts the tokens that two texts share.
func likeness(a, b []string) (shared int) {
	counts := map[string]int{}
	for _, t := range a {
		counts[t]++
	}
	for _, t := range b {
		if counts[t]--; counts[t] >= 0 {
			shared++
		}
	}
	return 2*shared - len(a) - len(b)
}

// onlyCutElsewhere reports whether the texts differ only in where a full buffer cut
// them, as they do when a time in them has one digit more.
func (e edit) onlyCutElsewhere() bool {
	const leastBuffer, mostDigits = 90, 3
	removed, added := strings.Join(e.removed, ""), strings.Join(e.added, "")
	if len(removed) > len(added) {
		removed, added = added, removed
	}
	before, after := strings.Join(e.before, ""), strings.Join(e.after, "")
	ends := after == "" || after[0] == '"' || strings.HasPrefix(after, "...")
	return ends && len(before) >= leastBuffer && strings.Contains(before, report.Masked) && strings.HasPrefix(added, removed) && len(added)-len(removed) <= mostDigits
}
