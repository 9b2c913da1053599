package behaviour

import (
	"regexp"
	"strings"
	"unicode"

	"meshbench/reports/report"
)

var (
	// generated matches a word that is an id, a nonce, a hash, a token or the survey's id.
	generated = regexp.MustCompile(`^([0-9a-f]{8,}|[A-Z2-7]{26}|s[A-Z2-7]{9})$`)
	// cutID matches an id that a full buffer has cut by a digit.
	cutID = regexp.MustCompile(`^[0-9a-f]{7}$`)
	// idPrefix matches the start of an id that ends in an uptime, such as "evt-node-01-".
	idPrefix = regexp.MustCompile(`([a-z][\w-]*|\w{8})-$`)
	// readingName matches the name of a number from a clock or the heap, or of a signature that was cut short.
	readingName = regexp.MustCompile(`^(\w*_)?(ts|at|age|uptime|elapsed|remaining|started|finished|seen|updated|created|deadline|expires|` +
		`free|block|signature|nonce)(_[mu]?s)?$|^(wait|ttl_s)$`)
	// clockReading matches a time of day or a countdown.
	clockReading = regexp.MustCompile(`^(\d\d:\d\d:\d\d|\d+(\.\d+)? s remaining)`)
	number       = regexp.MustCompile(`-?\d+(\.\d+)?`)
)

const (
	// lookBehind is how much of the text before a word can mark it.
	lookBehind = 32
	// uptimeDigits tells an uptime in milliseconds from the numbers in names and versions.
	uptimeDigits = 4
	leastIDBytes = 7
	digits       = "0123456789"
)

// mask replaces what differs between two runs that did the same.
func mask(text string) string {
	var masked strings.Builder
	for at := 0; at < len(text); {
		length := wordLength(text[at:])
		switch word := text[at : at+length]; {
		case length == 0:
			masked.WriteByte(text[at])
			at++
		case unicode.IsDigit(rune(word[0])) && clockReading.MatchString(text[at:]):
			masked.WriteString(report.Masked)
			length = len(clockReading.FindString(text[at:]))
		case varies(text[max(0, at-lookBehind):at], word):
			masked.WriteString(report.Masked)
		default:
			masked.WriteString(word)
		}
		at += length
	}
	return masked.String()
}

func wordLength(text string) int {
	for i, b := range []byte(text) {
		if (b < '0' || b > '9') && (b < 'A' || b > 'Z') && (b < 'a' || b > 'z') {
			return i
		}
	}
	return len(text)
}

func varies(before, word string) bool {
	if len(word) >= leastIDBytes && generated.MatchString(word) {
		return true
	}
	// Seven digits with no quotes around them are more likely a number.
	if len(word) == leastIDBytes && cutID.MatchString(word) && (strings.Trim(word, digits) != "" || strings.TrimRight(before, `'"`) != before) {
		return true
	}
	if !strings.ContainsAny(word, digits) {
		return false
	}
	// A full buffer can cut a command's id to fewer digits.
	uptime := len(word) >= uptimeDigits || strings.HasSuffix(before, "cmd-")
	if uptime && strings.Trim(word, digits) == "" && strings.HasSuffix(before, "-") && idPrefix.MatchString(before) {
		return true
	}
	name := strings.TrimRight(before, `\":= -`)
	name = name[1+strings.LastIndexFunc(name, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) }):]
	return readingName.MatchString(strings.ToLower(name))
}

func maskNumbers(text string) string { return number.ReplaceAllString(text, report.Masked) }
