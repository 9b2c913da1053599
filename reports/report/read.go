package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest report that is read.
const MaxBytes = 256 << 20

// Read loads a report from a run's folder or from a file.
func Read(path string) (*Report, error) {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		path = filepath.Join(path, FileName)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err = file.Stat(); err != nil {
		return nil, err
	}
	r, err := decode(file, info.Size())
	return r, named(path, err)
}

// Decode loads a report from in. Errors begin with name.
//
// In the result, every metric has one entry for each of the report's rounds.
func Decode(name string, in io.Reader) (*Report, error) {
	r, err := decode(in, 0)
	return r, named(name, err)
}

func named(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

var errTooLarge = fmt.Errorf("larger than the limit of %d MiB for a report", MaxBytes>>20)

// decode takes the size of the input, or 0 if that is not known.
func decode(in io.Reader, size int64) (*Report, error) {
	if size > MaxBytes {
		return nil, errTooLarge
	}
	text := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := text.ReadFrom(io.LimitReader(in, MaxBytes+1)); err != nil {
		return nil, err
	}
	if text.Len() > MaxBytes {
		return nil, errTooLarge
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text.Bytes())
	if err != nil {
		return nil, err
	}

	if !json.Valid(data) {
		return nil, malformed(data)
	}
	data = bytes.TrimSpace(data)
	if err := (&screen{data: data}).walk(gjson.ParseBytes(data)); err != nil {
		return nil, fmt.Errorf("not a valid report: %w", err)
	}

	var r Report
	err = json.Unmarshal(data, &r)
	if err != nil {
		// A newer format may have changed what its keys hold.
		r.Format = int(gjson.GetBytes(data, "format").Int())
	}
	switch {
	case r.Format > Format:
		return nil, fmt.Errorf("format %d is newer than format %d, which this meshbench reads: upgrade meshbench", r.Format, Format)
	case r.Format < 1:
		return nil, errors.New(`not a meshbench report: it has no "format" number`)
	case err != nil:
		return nil, fmt.Errorf("not a valid report: %w", wrongType(err))
	case r.Scenarios == nil && r.Metrics == nil:
		return nil, errors.New(`not a meshbench report: it has neither "scenarios" nor "metrics"`)
	}
	if err := r.validate(); err != nil {
		return nil, fmt.Errorf("not a valid report: %w", err)
	}
	r.alignRounds()
	return &r, nil
}

// malformed says where data stops being JSON.
func malformed(data []byte) error {
	var value json.RawMessage
	in := json.NewDecoder(bytes.NewReader(data))
	err := in.Decode(&value)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("not a meshbench report: not JSON at byte %d: %w", syntax.Offset-1, syntax)
	}
	if err == nil {
		return fmt.Errorf("not a meshbench report: not JSON at byte %d: more follows its end", in.InputOffset())
	}
	return fmt.Errorf("truncated: the JSON breaks off after %d bytes", len(data))
}

// wrongType names the value that is of the wrong type, without Go's words for types.
func wrongType(err error) error {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	cause := "a value of the wrong type"
	if reflect.Zero(wrong.Type).CanInt() {
		cause = "want a whole number"
	}
	return fmt.Errorf("/%s: %s", strings.ReplaceAll(wrong.Field, ".", "/"), cause)
}
