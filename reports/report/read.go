package report

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest report that is read.
const MaxBytes = 256 << 20

// Read loads a report from a run's folder or from a file.
func Read(path string) (*Report, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, FileName)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Decode(path, file)
}

// Decode loads a report from in. Errors begin with name.
//
// In the result, every metric has one entry for each of the report's rounds.
func Decode(name string, in io.Reader) (*Report, error) {
	r, err := decode(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return r, nil
}

func decode(in io.Reader) (*Report, error) {
	text := transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(text, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("larger than the limit of %d MiB for a report", MaxBytes>>20)
	}

	var r Report
	err = json.Unmarshal(data, &r, jsontext.AllowInvalidUTF8(true), samplesOnly)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("truncated: the JSON breaks off after %d bytes", len(data))
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, fmt.Errorf("not a meshbench report: not JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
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
		return nil, fmt.Errorf("not a valid report: %w", misfit(err))
	case r.Scenarios == nil && r.Metrics == nil:
		return nil, errors.New(`not a meshbench report: it has neither "scenarios" nor "metrics"`)
	}
	if err := r.validate(); err != nil {
		return nil, fmt.Errorf("not a valid report: %w", err)
	}
	r.alignRounds()
	return &r, nil
}

// misfit names the value that is of the wrong type, without Go's words for types.
func misfit(err error) error {
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	return fmt.Errorf("%s: %w", semantic.JSONPointer, cmp.Or(semantic.Err, errors.New("a value of the wrong type")))
}

// samplesOnly reads lists of numbers, which are most of a report, without
// reflection. It refuses null, which is how some tools write NaN, and which
// would otherwise be read as zero.
var samplesOnly = json.WithUnmarshalers(json.UnmarshalFromFunc(func(in *jsontext.Decoder, samples *[]float64) error {
	value, err := in.ReadValue()
	if err != nil || value.Kind() == 'n' {
		return err
	}
	if value.Kind() != '[' {
		return errors.New("want a list of numbers")
	}
	list, comma := bytes.TrimSpace(value[1:len(value)-1]), []byte(",")
	if len(list) == 0 {
		*samples = []float64{}
		return nil
	}
	*samples = make([]float64, 0, 1+bytes.Count(list, comma))
	for text := range bytes.SplitSeq(list, comma) {
		sample, err := strconv.ParseFloat(string(bytes.TrimSpace(text)), 64)
		if err != nil {
			return fmt.Errorf("the sample %.20q is not a number", bytes.TrimSpace(text))
		}
		*samples = append(*samples, sample)
	}
	return nil
}))
