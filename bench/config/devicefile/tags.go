package devicefile

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"meshbench/firmware/userfile"
)

// checkTags holds a struct to its tags, and notes each value that the file sets.
func (c *checker) checkTags(object reflect.Value, prefix string) {
	for field, value := range object.Fields() {
		key, optional := strings.CutSuffix(field.Tag.Get("json"), ",omitempty")
		path := prefix + key
		if value.IsZero() {
			if !optional {
				c.report(path, "is missing")
			}
			continue
		}
		value = reflect.Indirect(value)
		c.values[path] = value
		c.checkLimits(path, parseLimits(field.Tag.Get("jsonschema")))
		c.checkInside(value, path)
	}
}

func (c *checker) checkInside(value reflect.Value, path string) {
	switch inner := value.Interface().(type) {
	case Pins, Decode, UARTCommand:
		c.checkTags(value, path+".")
	case []Operation:
		for i, operation := range inner {
			c.checkTags(reflect.ValueOf(operation), fmt.Sprintf("%s[%d].", path, i))
		}
	case []Byte:
		for i, b := range inner {
			if b < 0 || b > 255 {
				c.report(fmt.Sprintf("%s[%d]", path, i), "must be 0 to 255")
			}
		}
	}
}

// limits is a jsonschema tag. Low and high bound a number, or a list's length.
type limits struct {
	choices   []string
	bounded   bool
	low, high int
}

func parseLimits(tag string) (l limits) {
	for entry := range strings.SplitSeq(tag, ",") {
		switch keyword, value, _ := strings.Cut(entry, "="); keyword {
		case "enum":
			l.choices = append(l.choices, value)
		case "minimum", "minItems":
			l.low, _ = strconv.Atoi(value)
		case "maximum", "maxItems":
			l.high, _ = strconv.Atoi(value)
			l.bounded = true
		}
	}
	return l
}

func (c *checker) checkLimits(path string, l limits) {
	value := c.values[path]
	if text := fmt.Sprint(value); l.choices != nil && !slices.Contains(l.choices, text) {
		c.report(path, "cannot be %q; %s", text, userfile.Suggest(text, l.choices))
	}
	switch {
	case !l.bounded:
	case value.CanInt():
		c.within(path, l.low, l.high)
	case value.Len() < l.low || value.Len() > l.high:
		c.report(path, "must have %d to %d entries", l.low, l.high)
	}
}

// number returns the number at a path, or fallback if the file has none.
func (c *checker) number(path string, fallback int) int {
	if value, set := c.values[path]; set {
		return int(value.Int())
	}
	return fallback
}

func (c *checker) within(path string, low, high int) {
	if n := c.number(path, low); n < low || n > high {
		c.report(path, "must be %d to %d", low, high)
	}
}

func (c *checker) require(paths ...string) {
	for _, path := range paths {
		if _, set := c.values[path]; !set {
			c.report(path, "is missing, and the protocol %s needs it", c.Protocol)
		}
	}
}
