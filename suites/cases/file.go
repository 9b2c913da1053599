package cases

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"meshbench/firmware/userfile"
)

// readFile returns a file's cases, and the lines that are no case at all.
func readFile(name string) ([]*Case, userfile.Problems, error) {
	text, err := userfile.ReadText(name)
	if err != nil {
		return nil, nil, err
	}
	if whole := strings.TrimSpace(text); strings.Contains(whole, "\n") && json.Valid([]byte(whole)) {
		at := userfile.Position{File: name, Line: 1, Column: 1}
		return nil, userfile.Problems{at.Errorf("is one JSON value over many lines; a case is one JSON object on one line, as `jq -c '.[]'` prints a list's")}, nil
	}
	var cases []*Case
	var problems userfile.Problems
	for i, line := range strings.Split(text, "\n") {
		// Files joined with cat keep their byte-order marks.
		trimmed := strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		if trimmed == "" || trimmed[0] == '#' {
			continue
		}
		at := userfile.Position{File: name, Line: i + 1, Column: 1 + strings.Index(strings.TrimPrefix(line, "\ufeff"), trimmed)}
		if err := checkObject(trimmed); err != nil {
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				at.Column += utf8.RuneCountInString(trimmed[:max(syntax.Offset-1, 0)])
			}
			problems.Add(at.Errorf("%v; a case is one JSON object on one line", err))
			continue
		}
		cases = append(cases, parseCase(at, gjson.Parse(trimmed)))
	}
	return cases, problems, nil
}

func checkObject(line string) error {
	var raw json.RawMessage
	if err := json.Unmarshal([]byte(line), &raw); err != nil {
		return fmt.Errorf("is not JSON: %w", err)
	}
	if line[0] != '{' {
		return errors.New("is not an object")
	}
	return nil
}
