// Package pyre searches for patterns as Python's re.search does with IGNORECASE
// and MULTILINE. It refuses by name what it cannot match in the same way.
package pyre

import (
	"errors"
	"fmt"
	"time"

	"github.com/dlclark/regexp2/v2"
)

const (
	// MaxBytes is the length of the longest pattern.
	MaxBytes = 4096
	// searchTimeout stops a pattern that backtracks without end.
	searchTimeout = 5 * time.Second
)

// Pattern is a compiled pattern.
type Pattern struct {
	Source   string
	regexp   *regexp2.Regexp
	searcher *searcher
}

// Compile takes what Python cannot compile as plain text, like ESPAgent's Python
// runner. An error completes the sentence "The pattern …".
func Compile(source string) (Pattern, error) {
	if len(source) > MaxBytes {
		return Pattern{}, fmt.Errorf("is longer than the limit of %d bytes", MaxBytes)
	}
	expression, err := translate(source)
	if errors.Is(err, errNotPython) {
		expression, err = regexp2.Escape(source), nil
	}
	if err != nil {
		return Pattern{}, err
	}
	compiled, err := regexp2.Compile(expression, regexp2.IgnoreCase|regexp2.Multiline)
	if err != nil {
		return Pattern{}, fmt.Errorf("is not supported: %w", err)
	}
	compiled.MatchTimeout = searchTimeout
	return Pattern{Source: source, regexp: compiled, searcher: sharedSearcher()}, nil
}

// Find returns where the first match ends, or -1.
func (p Pattern) Find(text []rune) (end int, err error) {
	var match *regexp2.Match
	p.searcher.do(func() { match, err = p.regexp.FindRunesMatch(text) })
	switch {
	case err != nil:
		// The library's message quotes all of the text.
		return -1, fmt.Errorf("the pattern %q backtracks too much to be searched for", p.Source)
	case match == nil:
		return -1, nil
	}
	return match.RuneIndex + match.RuneLength, nil
}
