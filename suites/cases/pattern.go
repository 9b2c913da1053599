package cases

import (
	"errors"
	"fmt"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// searchTimeout stops a pattern that backtracks without end.
const searchTimeout = 5 * time.Second

// pattern is one signal, searched for as Python's re.search would with
// IGNORECASE and MULTILINE.
type pattern struct {
	source string
	regexp *regexp2.Regexp
}

// compilePattern takes what Python cannot compile as plain text, like the Python runner.
func compilePattern(source string) (pattern, error) {
	expression, err := translate(source)
	if errors.Is(err, errNotPython) {
		expression, err = regexp2.Escape(source), nil
	}
	if err != nil {
		return pattern{}, err
	}
	compiled, err := regexp2.Compile(expression, regexp2.IgnoreCase|regexp2.Multiline)
	if err != nil {
		return pattern{}, fmt.Errorf("is not supported: %w", err)
	}
	compiled.MatchTimeout = searchTimeout
	return pattern{source: source, regexp: compiled}, nil
}

// find returns where the first match ends, or -1.
func (p pattern) find(text []rune) (int, error) {
	match, err := p.regexp.FindRunesMatch(text)
	switch {
	case err != nil:
		// The library's message quotes all of the text.
		return -1, fmt.Errorf("the pattern %q backtracks too much to be searched for", p.source)
	case match == nil:
		return -1, nil
	}
	return match.RuneIndex + match.RuneLength, nil
}
