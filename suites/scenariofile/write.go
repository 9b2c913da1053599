package scenariofile

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/goccy/go-yaml"

	"meshbench/suites/step"
)

// plainText is what reads the same without quotes.
var plainText = regexp.MustCompile(`^[a-z]+([_/ ][a-z]+)+$`)

// Text writes the file, with a step on each line.
func (f File) Text() ([]byte, error) {
	steps := f.Steps
	f.Steps = nil
	text, err := yaml.MarshalWithOptions(f, yaml.OmitZero())
	if err != nil {
		return nil, err
	}
	text = append(text, "steps:\n"...)
	for _, s := range steps {
		line, err := yaml.MarshalWithOptions(s, yaml.OmitZero(), yaml.Flow(true),
			yaml.CustomMarshaler(writeString), yaml.CustomMarshaler(writeJSON), yaml.CustomMarshaler(writeWait))
		if err != nil {
			return nil, err
		}
		line = bytes.TrimSpace(line)
		text = fmt.Appendf(text, "  - %s\n", line[1:len(line)-1]) // without the step's own braces
	}
	return text, nil
}

func writeString(text string) ([]byte, error) {
	if !plainText.MatchString(text) {
		text = step.Quote(text)
	}
	return []byte(text), nil
}

func writeJSON(json JSON) ([]byte, error) {
	return []byte("'" + strings.ReplaceAll(string(json), "'", "''") + "'"), nil
}

func writeWait(w Wait) ([]byte, error) { return []byte(time.Duration(w).String()), nil }
