package broker

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFiltersMatchAsTheirPatternsDo(t *testing.T) {
	path := func(levels ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(levels), 1, 3), func(l []string) string { return strings.Join(l, "/") })
	}
	toPattern := strings.NewReplacer("/#", "(/.*)?", "#", ".*", "+", "[^/]*", "$", `\$`)
	rapid.Check(t, func(t *rapid.T) {
		filter := path("a", "$s", "", "+", "#").Filter(validFilter).Draw(t, "filter")
		for _, topic := range rapid.SliceOfN(path("a", "ab", "$s", "").Filter(validTopic), 20, 20).Draw(t, "topics") {
			hidden := topic[0] == '$' && strings.ContainsAny(filter[:1], "+#")
			if want := !hidden && regexp.MustCompile("^"+toPattern.Replace(filter)+"$").MatchString(topic); matches(filter, topic) != want {
				t.Fatalf("%q matching %q should be %t", filter, topic, want)
			}
		}
	})
}
