package step

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"meshbench/firmware/wire"
)

// goType matches the type that Gomega writes before a value, such as "<[]step.Effect | len:0, cap:0>".
const goType = `<(?:nil|string|bool|u?int\d*|float\d+|(?:\[\d*\]|map\[|\*|\w+\.[A-Za-z])[^<>|\n]*?)(?: \| [^<>\n]*)?>`

const quoted = `"(?:[^"\\]|\\.)*"`

// rewrites take Go's notation out of a message, in this order.
var rewrites = []struct {
	from *regexp.Regexp
	to   string
}{
	// An error is printed as its text, and then as its fields.
	{regexp.MustCompile(`(?ms)^    <\*[^\n]*>: \n(.*?)\n    \{(?:[^\n]*|\n.*?\n    )\}$`), "$1"},
	{regexp.MustCompile(`(?m)^( +)<\[\][^<>\n]*>: (?:nil|\[\])$`), "${1}an empty list"},
	{regexp.MustCompile(`(?m)^( +)` + goType + `: (?:nil|\{\}|)$`), "${1}nothing"},
	{regexp.MustCompile(`(?m)^( +)` + goType + `: `), "$1"},
	{regexp.MustCompile(`(?m)(^ +|[\[{]|[,:] )` + goType + `(\S)`), "$1$2"},
	{regexp.MustCompile(`%!s\(\*[\w.]+=&\{(.*?)(?: \[\])?\}\)`), "($1)"},
	{regexp.MustCompile(`\bto have exact elements with\b`), "to be exactly"},
	{regexp.MustCompile(`(?s)\nthe (?:missing elements start from|extra elements start from|mismatch indexes were).*`), ""},
	{regexp.MustCompile(`\s*Gomega truncated this representation(?s:.*?)adjusting-output\n?`), ""},
	{regexp.MustCompile(`\{(` + quoted + `) (` + quoted + `)\}`), "($1: $2)"},
	{regexp.MustCompile(`\bwith map\[([^\]\n]*)\]`), "with $1"},
}

var (
	goEffect   = regexp.MustCompile(`\{Pin:\d+ Signal:\w+ [^{}]*\}`)
	goMatcher  = regexp.MustCompile(`\{\s*want: (` + quoted + `),\s+match: 0x\w+,?\s*\}`)
	goOr       = regexp.MustCompile(`(?m)^To satisfy at least one of these matchers: \[(.*)\]$`)
	goDuration = regexp.MustCompile(`<time\.Duration>: -?\d+`)
)

// Plain words a failure's message for a reader who does not know Go. Gomega has
// no setting for that, so its text is rewritten.
func Plain(message string) string {
	message = goDuration.ReplaceAllStringFunc(message, plainDuration)
	message = goMatcher.ReplaceAllStringFunc(message, plainMatcher)
	message = goOr.ReplaceAllStringFunc(message, plainOr)
	for _, rewrite := range rewrites {
		message = rewrite.from.ReplaceAllString(message, rewrite.to)
	}
	return strings.TrimRight(goEffect.ReplaceAllStringFunc(message, plainEffect), "\n")
}

func plainOr(line string) string {
	choices := strings.NewReplacer("} {", ") (", " {", " (", "} ", ") ").Replace(" " + goOr.FindStringSubmatch(line)[1] + " ")
	return "to be one of: " + strings.TrimSpace(choices)
}

func plainMatcher(fields string) string {
	want, _ := strconv.Unquote(goMatcher.FindStringSubmatch(fields)[1]) // Gomega quoted it
	return want
}

func plainDuration(typed string) string {
	_, digits, _ := strings.Cut(typed, " ")
	duration, _ := time.ParseDuration(digits + "ns") // they are a Duration's own
	return duration.String()
}

func plainEffect(fields string) string {
	var e wire.Effect
	if _, err := fmt.Sscanf(fields, "{Pin:%d Signal:%s Level:%d R:%d G:%d B:%d PulseUS:%d DutyPercent:%d FrequencyHz:%d VolumePercent:%d}",
		&e.Pin, &e.Signal, &e.Level, &e.R, &e.G, &e.B, &e.PulseUS, &e.DutyPercent, &e.FrequencyHz, &e.VolumePercent); err != nil {
		return fields
	}
	return e.Describe()
}
