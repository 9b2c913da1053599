package scenariofile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
	"github.com/tidwall/gjson"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/suites/step"
)

// Enum is text with a fixed set of values.
type Enum interface{ Choices() []string }

func texts[T ~string](values []T) []string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = string(value)
	}
	return names
}

// Board is a role, by its short name.
type Board string

// Choices implements Enum.
func (Board) Choices() (names []string) {
	for _, role := range wire.MeshRoles() {
		names = append(names, role.Short())
	}
	return names
}

func (b Board) or(fallback wire.Role) wire.Role {
	if i := slices.Index(b.Choices(), string(b)); i >= 0 {
		return wire.MeshRoles()[i]
	}
	return fallback
}

// Need is something that a rig may offer.
type Need string

// Choices implements Enum.
func (Need) Choices() []string { return texts(rig.Needs()) }

// The variables of a step's text: an id that is new in each trial, and the id of
// the last mesh command.
const (
	idVariable      = "$id"
	commandVariable = "$command"
	// sampleID is as long as the ids of a trial.
	sampleID = "0123456789"
)

var variable = regexp.MustCompile(`\$(id|command)\b`)

func expand(text, id, command string) string {
	return variable.ReplaceAllStringFunc(text, strings.NewReplacer(idVariable, id, commandVariable, command).Replace)
}

// Pattern is a Go regular expression that must match somewhere in a text. Its ^
// and $ match at the ends of each line.
type Pattern string

func (p Pattern) compile(id, command string) *regexp.Regexp {
	return regexp.MustCompile("(?m)" + expand(string(p), id, regexp.QuoteMeta(command)))
}

func (p Pattern) matchesAll(texts ...string) bool {
	pattern := p.compile(sampleID, sampleID)
	return !slices.ContainsFunc(texts, func(text string) bool { return !pattern.MatchString(text) })
}

// JSON is the text of a JSON object. A file gives it as a mapping, whose order
// is kept, or as text, which is sent as it is even if it is malformed.
type JSON string

// UnmarshalYAML implements yaml.NodeUnmarshaler.
func (j *JSON) UnmarshalYAML(node ast.Node) error {
	text, isText := textOf(node)
	switch {
	case isText:
		*j = JSON(strings.TrimSpace(text))
		return nil
	case node.Type() != ast.MappingType:
		return errors.New(`expected "key: value" pairs, or JSON in quotes`)
	}
	encoded, err := toJSON(node)
	*j = JSON(encoded)
	return err
}

func textOf(node ast.Node) (string, bool) {
	switch n := node.(type) {
	case *ast.StringNode:
		return n.Value, true
	case *ast.LiteralNode:
		return n.Value.Value, true
	}
	return "", false
}

func toJSON(node ast.Node) (string, error) {
	if text, ok := textOf(node); ok {
		// The library takes 1e3 for text, and JSON does not.
		if node.GetToken().Type == token.StringType && gjson.Valid(text) && gjson.Parse(text).Type == gjson.Number {
			return text, nil
		}
		return step.Quote(text), nil
	}
	var members []string
	switch n := node.(type) {
	case *ast.MappingNode:
		for _, entry := range n.Values {
			value, err := toJSON(entry.Value)
			if err != nil {
				return "", err
			}
			members = append(members, step.Quote(entry.Key.GetToken().Value)+":"+value)
		}
		return "{" + strings.Join(members, ",") + "}", nil
	case *ast.SequenceNode:
		for _, item := range n.Values {
			value, err := toJSON(item)
			if err != nil {
				return "", err
			}
			members = append(members, value)
		}
		return "[" + strings.Join(members, ",") + "]", nil
	}
	return scalarJSON(node)
}

// scalarJSON keeps a number's digits, which the firmware may hash or echo.
func scalarJSON(node ast.Node) (string, error) {
	written := cmp.Or(node.GetToken().Value, "null")
	switch integer, isInteger := node.(*ast.IntegerNode); {
	case node.Type() == ast.NullType:
		return "null", nil
	case node.Type() == ast.BoolType:
		return strings.ToLower(written), nil
	case gjson.Valid(written):
		return written, nil
	case isInteger && strings.HasPrefix(written, "0x"):
		return fmt.Sprint(integer.Value), nil
	}
	return "", fmt.Errorf("%s is not a number in JSON; write it plainly, or put it in quotes", written)
}
