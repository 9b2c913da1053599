package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Three bytes of JSON can stand for hundreds in memory, so MaxBytes alone does
// not bound what a report costs to read.
const (
	// maxEntries bounds a list of anything but numbers, and the keys of an object.
	maxEntries = 250_000
	// maxObjects counts nulls too, which are read as empty objects.
	maxObjects = 4_000_000
	maxValues  = 50_000_000
	maxDepth   = 32
)

// screen looks over well-formed JSON before it is decoded. It refuses what is past
// the limits, and a null among samples, which is how some tools write NaN and which
// would be read as zero. It rewrites 10.0, which is how a data frame writes 10.
type screen struct {
	data            []byte
	path            []string
	objects, values int
}

func (s *screen) walk(value gjson.Result) (err error) {
	if s.values++; value.IsObject() || value.Type == gjson.Null {
		s.objects++
	}
	switch {
	case s.objects > maxObjects || s.values > maxValues || len(s.path) > maxDepth:
		return fmt.Errorf("past the limits of %d objects, %d values and %d levels for a report", maxObjects, maxValues, maxDepth)
	case value.Type == gjson.Number && value.Num == math.Trunc(value.Num) && strings.ContainsAny(value.Raw, ".eE"):
		if whole := strconv.FormatFloat(value.Num, 'f', 0, 64); len(whole) <= len(value.Raw) {
			copy(s.data[value.Index:], fmt.Sprintf("%-*s", len(value.Raw), whole))
		}
	case value.Type == gjson.Null && s.inSamples():
		return fmt.Errorf("%.80s: the sample null is not a number", s.pointer())
	case value.IsArray() && !strings.ContainsAny(value.Raw[1:], `"[{ntf`): // only numbers
		s.values += strings.Count(value.Raw, ",")
	case value.Type == gjson.JSON:
		entries := 0
		value.ForEach(func(key, entry gjson.Result) bool {
			if entries++; entries > maxEntries && (entry.Type != gjson.Number || value.IsObject()) {
				err = fmt.Errorf("%.80s has more than the limit of %d entries", s.pointer(), maxEntries)
				return false
			}
			s.path = append(s.path, key.String())
			err = s.walk(entry)
			s.path = s.path[:len(s.path)-1]
			return err == nil
		})
	}
	return err
}

// inSamples reports whether the path is metrics/I/rounds/J/K or rounds/I/floor_ms/J.
func (s *screen) inSamples() bool {
	return len(s.path) == 5 && s.path[0] == "metrics" && s.path[2] == "rounds" || len(s.path) == 4 && s.path[2] == "floor_ms"
}

func (s *screen) pointer() string { return "/" + strings.Join(s.path, "/") }
