package pyre

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Python's word characters take in every digit and no combining mark, and its
// spaces four separators that Unicode's do not.
const (
	spaceSet    = `\x1c-\x1f\s`
	wordSet     = `\p{L}\p{N}_`
	word        = `[` + wordSet + `]`
	wordEdge    = `(?:(?<=` + word + `)(?!` + word + `)|(?<!` + word + `)(?=` + word + `))`
	notWordEdge = `(?!` + wordEdge + `)`
)

var anchors = map[string]string{"A": `\A`, "Z": `\z`, "b": wordEdge, "B": notWordEdge}

// sets holds what each set's letter stands for, as a class.
var sets = map[rune]string{
	'd': `\d`, 'D': `\D`, 'w': word, 'W': `[^` + wordSet + `]`, 's': `[` + spaceSet + `]`, 'S': `[^` + spaceSet + `]`,
}

// escape reads what follows a backslash outside a class.
func (t *translator) escape() (item string, repeatable bool, err error) {
	for letter, anchor := range anchors {
		if t.eat(letter) {
			return anchor, false, nil
		}
	}
	if t.eat("z") {
		return "", false, unsupported(`\z, whose meaning depends on Python's version`)
	}
	if digits := len(t.rest) - len(strings.TrimLeft(t.rest, "0123456789")); digits > 0 && !tokens().code.MatchString(t.rest) {
		group, _ := strconv.Atoi(t.rest[:min(digits, 2)])
		t.rest = t.rest[min(digits, 2):]
		item, err = t.reference(group)
		return item, true, err
	}
	r, set, err := t.escaped()
	return cmp.Or(set, character(r)), true, err
}

// escaped reads what follows a backslash, as one character or as a set of them.
func (t *translator) escaped() (r rune, set string, err error) {
	if code := t.take(tokens().code); code != nil {
		n, _ := strconv.ParseUint(code[0][1:], 16, 32)
		if unicode.IsDigit(rune(code[0][0])) {
			n, _ = strconv.ParseUint(code[0], 8, 32)
		}
		if n > unicode.MaxRune {
			return 0, "", errNotPython
		}
		return rune(n), "", nil
	}
	if t.rest == "" {
		return 0, "", errNotPython
	}
	r = t.next()
	switch control := strings.IndexRune("abfnrtv", r); {
	case control >= 0:
		return rune("\a\b\f\n\r\t\v"[control]), "", nil
	case sets[r] != "":
		return 0, sets[r], nil
	case r == 'N' && t.eat("{"):
		return 0, "", unsupported("a character's Unicode name")
	case r >= '1' && r <= '7':
		return 0, "", unsupported("a short octal escape")
	case r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)):
		return 0, "", errNotPython
	}
	return r, "", nil
}

// class reads what follows an opening bracket.
func (t *translator) class() (string, error) {
	negated := t.eat("^")
	var inner []string
	var ranges strings.Builder
	for first := true; first || !t.eat("]"); first = false {
		low, set, err := t.member()
		if err != nil {
			return "", err
		}
		high := low
		if !strings.HasPrefix(t.rest, "-]") && t.eat("-") {
			var highSet string
			if high, highSet, err = t.member(); err != nil || set+highSet != "" || high < low {
				return "", cmp.Or(err, errNotPython)
			}
		}
		if set != "" {
			inner = append(inner, set)
		} else {
			ranges.WriteString(literal(low) + "-" + literal(high))
		}
	}
	return union(ranges.String(), inner, negated), nil
}

// union matches one character of the ranges or the classes, or one of neither. A
// class cannot hold another, and alternatives would give a repeat more to
// backtrack into, so it looks ahead.
func union(ranges string, classes []string, negated bool) string {
	opening, lookAhead := "[", "(?="
	if negated {
		opening, lookAhead = "[^", "(?!"
	}
	if len(classes) == 0 {
		return opening + ranges + "]"
	}
	if ranges != "" {
		classes = append(classes, "["+ranges+"]")
	}
	return "(?:" + lookAhead + strings.Join(classes, "|") + ")(?s:.))"
}

func (t *translator) member() (r rune, set string, err error) {
	switch {
	case t.rest == "":
		return 0, "", errNotPython
	case t.eat(`\`):
		return t.escaped()
	}
	return t.next(), "", nil
}

// character lets a CR match a line's end, since the console's CRLF is read as LF.
func character(r rune) string {
	if r == '\r' {
		return `(?:\r|(?=\n))`
	}
	return literal(r)
}

func literal(r rune) string {
	if r >= utf8.RuneSelf || unicode.IsLetter(r) {
		return string(r)
	}
	return fmt.Sprintf(`\x%02x`, r)
}
