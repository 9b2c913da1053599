package pyre

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// errNotPython marks a pattern that Python refuses to compile.
var errNotPython = errors.New("not a Python pattern")

func unsupported(feature string) error { return fmt.Errorf("uses %s, which is not supported", feature) }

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
