package scenariofile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"meshbench/firmware/userfile"
	"meshbench/suites/step"
)

// The variables that every scenario has: an id that is new in each trial, and the id
// of the last mesh command.
const (
	idVariable      = "id"
	commandVariable = "command"
	// sampleID is as long as the ids of a trial, and a number too.
	sampleID = "1234567890"
)

const jsonStringSyntax = `"(?:[^"\\]|\\.)*"`

var (
	variableName = regexp.MustCompile(`^[A-Za-z]\w*$`)
	variable     = regexp.MustCompile(`\$[A-Za-z]\w*`)
	// escapeOrVariable lets \$ in a pattern stay a dollar sign.
	escapeOrVariable = regexp.MustCompile(`\\.|` + variable.String())
	jsonString       = regexp.MustCompile(jsonStringSyntax)
	stringOrVariable = regexp.MustCompile(jsonStringSyntax + `|` + variable.String())
	argumentEscaper  = strings.NewReplacer(`\`, `\\`, `"`, `\"`, ` `, `\ `)
)

// variables holds values by name. Each method fills them into one kind of text, in
// which a value stays text whatever it holds. Any other $word is left as it is.
type variables map[string]string

func (v variables) fill(text string, tokens *regexp.Regexp, escape func(string) string) string {
	return tokens.ReplaceAllStringFunc(text, func(token string) string {
		if value, known := v[strings.TrimPrefix(token, "$")]; known {
			return escape(value)
		}
		return token
	})
}

func (v variables) inText(text string) string {
	return v.fill(text, variable, func(value string) string { return value })
}

// inLine keeps a value within one argument of a console command.
func (v variables) inLine(line string) string { return v.fill(line, variable, argumentEscaper.Replace) }

func (v variables) inPattern(pattern string) string {
	return v.fill(pattern, escapeOrVariable, func(value string) string { return "(?:" + regexp.QuoteMeta(value) + ")" })
}

// inJSON keeps a value within its string. Outside any string, it is a number if it reads as one.
func (v variables) inJSON(json JSON) step.Args {
	return step.Args(stringOrVariable.ReplaceAllStringFunc(string(json), func(token string) string {
		switch {
		case token[0] == '$':
			return v.fill(token, variable, jsonValue)
		case strings.HasPrefix(token, `"{`) && v.inText(token) != token: // an object in a string, such as args_json
			return step.Quote(string(v.inJSON(JSON(unquote(token)))))
		}
		return v.fill(token, variable, func(value string) string { quoted := step.Quote(value); return quoted[1 : len(quoted)-1] })
	}))
}

func isNumber(text string) bool { return gjson.Valid(text) && gjson.Parse(text).Type == gjson.Number }

func jsonValue(text string) string {
	if isNumber(text) {
		return text
	}
	return step.Quote(text)
}

func unquote(quoted string) string { return gjson.Parse(quoted).Str }

func sortedKeys[M ~map[string]V, V any](m M) []string { return slices.Sorted(maps.Keys(m)) }

// Capture names parts of the last result, each by a pattern with one group.
type Capture map[string]Pattern

func (c *Capture) declare(d *draft) {
	d.expect(len(d.steps) > 0, "", "no step comes before it")
	d.expect(len(*c) > 0, "", `give a name and a pattern, such as job: 'id=(\w+)'`)
	for _, name := range sortedKeys(*c) {
		d.expect(variableName.MatchString(name), name, "a name begins with a letter, and holds only letters, digits and '_'")
		d.expect(name != idVariable && name != commandVariable, name, "every scenario has $%s; take another name", name)
		if pattern := (*c)[name]; d.require(name, string(pattern)) {
			d.group(name, pattern)
		}
	}
	for name := range *c {
		d.samples[name] = sampleID
	}
}

func (c *Capture) play(p *player) {
	for _, name := range sortedKeys(*c) {
		p.values[name] = p.group((*c)[name], fmt.Sprintf("text matching /%s/, for $%s", (*c)[name], name))
	}
}

// group checks a pattern that picks a value out of a result.
func (d *draft) group(key string, pattern Pattern) {
	if compiled := d.compile(key, pattern); compiled != nil {
		d.expect(compiled.NumSubexp() == 1, key, `needs one group, such as (\d+)`)
	}
}

// group returns what a pattern's group captures in the last result, which must be something.
func (p *player) group(pattern Pattern, want string) string {
	p.RequireIntact()
	groups := p.compile(pattern).FindStringSubmatch(p.text)
	p.check(groups != nil && groups[1] != "", want, strconv.Quote(p.text))
	return groups[1]
}

// variables refuses a variable before it has a value, and a $word that is nearly a captured one.
func (d *draft) variables(key, text string) {
	for _, token := range escapeOrVariable.FindAllString(text, -1) {
		name, isVariable := strings.CutPrefix(token, "$")
		switch {
		case !isVariable:
		case name == commandVariable:
			d.expect(d.commanded, key, "no earlier step sends the command that %s stands for", token)
		case d.samples[name] != "":
		case slices.Contains(d.captured, name):
			d.expect(false, key, "no earlier step captures %s", token)
		default:
			d.expect(!userfile.IsNear(name, d.captured), key, "no step captures %s; %s", token, userfile.Suggest(name, d.captured))
		}
	}
}

// usesCapture reports whether a text has a value that only the firmware's answer will give.
func (d *draft) usesCapture(text string) bool {
	return slices.ContainsFunc(variable.FindAllString(text, -1), func(token string) bool { return slices.Contains(d.captured, token[1:]) })
}

// fixed refuses a captured value in what says where a step goes or what it runs.
func (d *draft) fixed(key, text string) {
	d.expect(!d.usesCapture(text), key, "a captured value cannot say what is run, or on which topic")
}
