package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Limits of a console line. A board silently cuts or drops what passes them.
const (
	MaxLineBytes = 255
	MaxArgs      = 31
)

// ErrUncarriable marks a command that the console would not deliver whole.
var ErrUncarriable = errors.New("the console cannot carry this command")

// CheckLine refuses a line that a board would alter before running it.
func CheckLine(line string) error {
	if i := strings.IndexFunc(line, func(r rune) bool { return r < ' ' || r > '~' }); i >= 0 {
		return fmt.Errorf("%w: byte %d is not printable ASCII", ErrUncarriable, i+1)
	}
	if len(line) > MaxLineBytes {
		return fmt.Errorf("%w: %d bytes, and the limit is %d", ErrUncarriable, len(line), MaxLineBytes)
	}
	if n := len(SplitAll(line)); n > MaxArgs {
		return fmt.Errorf("%w: %d arguments, and the limit is %d", ErrUncarriable, n, MaxArgs)
	}
	return nil
}

// SplitArgs splits a line as a board does, dropping arguments past MaxArgs.
func SplitArgs(line string) []string {
	args := SplitAll(line)
	return args[:min(len(args), MaxArgs)]
}

// SplitAll is SplitArgs with no limit.
func SplitAll(line string) []string {
	var args []string
	for line = strings.TrimLeft(line, " "); line != ""; line = strings.TrimLeft(line, " ") {
		var arg string
		if quoted, ok := strings.CutPrefix(line, `"`); ok {
			arg, line = readArg(quoted, '"')
		} else {
			arg, line = readArg(line, ' ')
		}
		args = append(args, arg)
	}
	return args
}

func readArg(line string, end byte) (arg, rest string) {
	var text []byte
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case end:
			return string(text), line[i+1:]
		case '\\':
			// An unknown escape deletes both characters.
			if i++; i < len(line) && strings.IndexByte(`\" `, line[i]) >= 0 {
				text = append(text, line[i])
			}
		default:
			text = append(text, line[i])
		}
	}
	return string(text), ""
}

// TextArg encodes text as one argument, in the shorter of the two forms.
func TextArg(text string) string {
	text = strings.ReplaceAll(text, `\`, `\\`)
	quoted := `"` + strings.ReplaceAll(text, `"`, `\"`) + `"`
	bare := strings.ReplaceAll(text, " ", `\ `)
	if text == "" || text[0] == '"' || len(quoted) < len(bare) {
		return quoted
	}
	return bare
}

// JSONArg encodes a JSON value as one argument, compact and in ASCII.
func JSONArg(value string) (string, error) {
	if !utf8.ValidString(value) {
		return "", errors.New("the JSON is not UTF-8")
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(value)); err != nil {
		return "", err
	}
	var ascii strings.Builder
	for _, unit := range utf16.Encode([]rune(compact.String())) {
		if unit <= '~' {
			ascii.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	return TextArg(ascii.String()), nil
}
