package scenariofile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
	"github.com/tidwall/gjson"

	"meshbench/suites/step"
)

// JSON is the text of a JSON object. A file gives it as a mapping, whose order
// is kept, or as quoted text, which is sent as it is even if it is malformed.
type JSON string

// UnmarshalYAML implements yaml.NodeUnmarshaler.
func (j *JSON) UnmarshalYAML(node ast.Node) error {
	text, isText := textOf(node)
	switch {
	case isText && node.GetToken().Type != token.StringType: // without quotes, it is a slip such as color:red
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
		if node.GetToken().Type == token.StringType && isNumber(text) {
			return text, nil
		}
		return step.Quote(text), nil
	}
	var members []string
	switch n := node.(type) {
	case *ast.MappingNode:
		for _, entry := range n.Values {
			key := entry.Key.GetToken().Value
			// {say: a, b} and "color: #f00" both parse, and each has a key with no value.
			if entry.Value.GetToken().Type == token.ImplicitNullType {
				return "", fmt.Errorf("%q has no value; put text with a comma or # in quotes, or write null", key)
			}
			value, err := toJSON(entry.Value)
			if err != nil {
				return "", err
			}
			members = append(members, step.Quote(key)+":"+value)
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
	written := node.GetToken().Value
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
