package cases

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// errNotPython marks a pattern that Python refuses to compile.
var errNotPython = errors.New("not a Python pattern")

func unsupported(feature string) error { return fmt.Errorf("uses %s, which is not supported", feature) }

// Python's word characters take in every digit and no combining mark.
const (
	wordSet     = `\p{L}\p{N}_`
	word        = `[` + wordSet + `]`
	wordEdge    = `(?:(?<=` + word + `)(?!` + word + `)|(?<!` + word + `)(?=` + word + `))`
	notWordEdge = `(?!` + wordEdge + `)`
)

var tokens = sync.OnceValue(func() (t struct{ repeat, flags, named, code *regexp.Regexp }) {
	t.repeat = regexp.MustCompile(`^(?:[*+?]|\{(\d+)\}|\{(\d*),(\d*)\})`)
	t.flags = regexp.MustCompile(`^\?([aiLmsux]*)(-[imsx]+)?([:)])`)
	t.named = regexp.MustCompile(`^\?P(?:<([\pL_][\pL\pN_]*)>|=([\pL_][\pL\pN_]*)\))`)
	t.code = regexp.MustCompile(`^(?:x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|0[0-7]{0,2}|[0-3][0-7]{2})`)
	return t
})

// translator rewrites Python's syntax in that of .NET, which regexp2 follows. It
// spells out every literal, so that nothing takes on a meaning that Python lacks.
type translator struct {
	source, rest string
	// groups holds each capturing group's name, and open the numbers of the unclosed ones.
	groups []string
	open   []int
	// behind counts the look-behinds around the present position.
	behind int
}

func translate(source string) (string, error) {
	t := translator{source: source, rest: source}
	expression, err := t.sequence()
	if err == nil && t.rest != "" {
		return "", errNotPython
	}
	return expression, err
}

func (t *translator) eat(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) take(token *regexp.Regexp) []string {
	match := token.FindStringSubmatch(t.rest)
	if match != nil {
		t.rest = t.rest[len(match[0]):]
	}
	return match
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

// sequence reads up to a closing parenthesis or the end.
func (t *translator) sequence() (string, error) {
	var out strings.Builder
	for t.rest != "" && t.rest[0] != ')' {
		item, repeatable, err := t.item()
		if err != nil {
			return "", err
		}
		if repeatable {
			if item, err = t.repeated(item); err != nil {
				return "", err
			}
		}
		out.WriteString(item)
	}
	return out.String(), nil
}

func (t *translator) repeated(item string) (string, error) {
	repeat := t.take(tokens().repeat)
	if repeat == nil {
		return item, nil
	}
	count := repeat[0]
	if strings.Contains(count, ",") {
		least, _ := strconv.Atoi(repeat[2]) // none means zero
		if most, err := strconv.Atoi(repeat[3]); err == nil && most < least {
			return "", errNotPython
		}
		count = fmt.Sprintf("{%d,%s}", least, repeat[3])
	}
	switch {
	case t.behind > 0 && repeat[1] == "":
		return "", unsupported("a look-behind of no fixed length")
	case t.eat("+"):
		return "", unsupported("a possessive repeat, whose meaning depends on Python's version")
	case t.eat("?"):
		count += "?"
	}
	return item + count, nil
}

func (t *translator) item() (item string, repeatable bool, err error) {
	if t.take(tokens().repeat) != nil {
		return "", false, errNotPython // nothing to repeat
	}
	switch r := t.next(); r {
	case '|':
		if t.behind > 0 {
			return "", false, unsupported("a look-behind with alternatives")
		}
		return "|", false, nil
	case '^', '$', '.':
		return string(r), r == '.', nil
	case '(':
		return t.group()
	case '[':
		item, err = t.class()
		return item, true, err
	case '\\':
		return t.escape()
	default:
		return character(r), true, nil
	}
}

func (t *translator) group() (item string, repeatable bool, err error) {
	atStart := len(t.rest) == len(t.source)-1
	opening := "("
	switch named, flags := t.take(tokens().named), t.take(tokens().flags); {
	case named != nil && flags != nil:
		return "", false, errNotPython
	case named != nil && named[2] != "":
		item, err = t.reference(1 + slices.Index(t.groups, named[2]))
		return item, true, err
	case named != nil && slices.Contains(t.groups, named[1]):
		return "", false, errNotPython
	case named != nil:
		defer t.capture(named[1])()
	case flags != nil:
		if opening, err = inlineFlags(flags[1], flags[2], flags[3], atStart); err != nil || flags[3] == ")" {
			return opening, false, err
		}
	case t.eat("?="):
		opening = "(?="
	case t.eat("?!"):
		opening = "(?!"
	case strings.HasPrefix(t.rest, "?<="), strings.HasPrefix(t.rest, "?<!"):
		opening, t.rest = "("+t.rest[:3], t.rest[3:]
		t.behind++
		defer func() { t.behind-- }()
	case t.eat("?>"):
		return "", false, unsupported("an atomic group, whose meaning depends on Python's version")
	case t.eat("?("):
		return "", false, unsupported("a conditional group")
	case t.eat("?#"):
		return "", false, unsupported("a comment group")
	case t.eat("?"):
		return "", false, errNotPython
	default:
		defer t.capture("")()
	}
	body, err := t.sequence()
	if err == nil && !t.eat(")") {
		err = errNotPython
	}
	return opening + body + ")", true, err
}

func (t *translator) capture(name string) (closed func()) {
	t.groups = append(t.groups, name)
	t.open = append(t.open, len(t.groups))
	return func() { t.open = t.open[:len(t.open)-1] }
}

func (t *translator) reference(group int) (string, error) {
	switch {
	case group < 1 || group > len(t.groups) || slices.Contains(t.open, group):
		return "", errNotPython
	case t.behind > 0:
		return "", unsupported("a back-reference in a look-behind")
	}
	return fmt.Sprintf(`\k<%d>`, group), nil
}

func inlineFlags(on, off, end string, atStart bool) (string, error) {
	switch global := end == ")"; {
	case global && (on == "" || off != ""), strings.ContainsAny(on, off):
		return "", errNotPython
	case strings.ContainsAny(on+off, "aLx"):
		return "", unsupported("the inline flag a, L or x")
	case global && !atStart:
		return "", unsupported("global flags after the start, whose meaning depends on Python's version")
	case global:
		return "(?i" + strings.ReplaceAll(on, "u", "") + ")", nil
	}
	return "(?" + strings.ReplaceAll(on, "u", "") + off + ":", nil
}

func (t *translator) escape() (item string, repeatable bool, err error) {
	for letter, anchor := range map[string]string{"A": `\A`, "Z": `\z`, "b": wordEdge, "B": notWordEdge} {
		if t.eat(letter) {
			return anchor, false, nil
		}
	}
	if t.eat("z") {
		return "", false, unsupported(`\z, whose meaning depends on Python's version`)
	}
	if t.eat("W") {
		return `[^` + wordSet + `]`, true, nil
	}
	if digits := len(t.rest) - len(strings.TrimLeft(t.rest, "0123456789")); digits > 0 && !tokens().code.MatchString(t.rest) {
		group, _ := strconv.Atoi(t.rest[:min(digits, 2)])
		t.rest = t.rest[min(digits, 2):]
		item, err = t.reference(group)
		return item, true, err
	}
	r, set, err := t.escaped()
	if set != "" {
		return "[" + set + "]", true, err
	}
	return character(r), true, err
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
	case r == 'w':
		return 0, wordSet, nil
	case strings.ContainsRune("dDsSW", r):
		return 0, `\` + string(r), nil
	case r == 'N' && t.eat("{"):
		return 0, "", unsupported("a character's Unicode name")
	case r >= '1' && r <= '7':
		return 0, "", unsupported("a short octal escape")
	case r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)):
		return 0, "", errNotPython
	}
	return r, "", nil
}

func (t *translator) class() (string, error) {
	opening, members := "[", ""
	if t.eat("^") {
		opening = "[^"
	}
	for members == "" || !t.eat("]") {
		low, set, err := t.member()
		if err != nil {
			return "", err
		}
		members += cmp.Or(set, literal(low))
		if strings.HasPrefix(t.rest, "-]") || !t.eat("-") {
			continue
		}
		high, highSet, err := t.member()
		if err != nil || set+highSet != "" || high < low {
			return "", cmp.Or(err, errNotPython)
		}
		members += "-" + literal(high)
	}
	return opening + members + "]", nil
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
