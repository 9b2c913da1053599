package report

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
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
func Read(path string) (*Report, error) { return read(path, whole) }

// Skim is Read without the samples and the evidence, which are nearly all of a
// report and have no part in its verdict.
func Skim(path string) (*Report, error) { return read(path, skimmed) }

func read(path string, depth json.Options) (*Report, error) {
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
	r, err := decode(file, info.Size(), depth)
	return r, named(path, err)
}

// Decode loads a report from in. Errors begin with name.
//
// In the result, every metric has one entry for each of the report's rounds.
func Decode(name string, in io.Reader) (*Report, error) {
	r, err := decode(in, 0, whole)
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
func decode(in io.Reader, size int64, depth json.Options) (*Report, error) {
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

	if err := checkEntries(data); err != nil {
		return nil, err
	}

	var r Report
	err = json.Unmarshal(data, &r, jsontext.AllowInvalidUTF8(true), depth)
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

// The two depths to which a report is read.
var (
	whole   = readingWith(json.UnmarshalFromFunc(readSamples))
	skimmed = readingWith(skip[[]float64](), skip[Evidence]())
)

func readingWith(readers ...*json.Unmarshalers) json.Options {
	readers = append(readers, json.UnmarshalFromFunc(readInteger[int]), json.UnmarshalFromFunc(readInteger[int64]))
	return json.WithUnmarshalers(json.JoinUnmarshalers(readers...))
}

// readInteger also takes 10.0, which is how a data frame writes 10.
func readInteger[T int | int64](in *jsontext.Decoder, integer *T) error {
	token, err := in.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if token.Kind() != '0' || token.Float() != math.Trunc(token.Float()) {
		return errors.New("want a whole number")
	}
	*integer = T(token.Int())
	return nil
}

func skip[T any]() *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(in *jsontext.Decoder, _ *T) error {
		_, err := in.ReadValue()
		return err
	})
}

// readSamples reads a list of numbers without reflection. It refuses null, which
// is how some tools write NaN, and which would otherwise be read as zero.
func readSamples(in *jsontext.Decoder, samples *[]float64) error {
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
}
