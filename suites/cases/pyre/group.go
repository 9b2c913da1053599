package pyre

import (
	"fmt"
	"slices"
	"strings"
)

// group reads what follows an opening parenthesis.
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
