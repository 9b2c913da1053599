package step

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/onsi/gomega/format"
	"github.com/onsi/gomega/matchers"
)

// Gomega prints a matcher that is inside another as a struct, with its private fields and their
// addresses, and a list of durations as nanoseconds.
func init() {
	format.RegisterCustomFormatter(describeMatcher)
	format.RegisterCustomFormatter(func(value any) (string, bool) {
		if spans, ok := value.([]time.Duration); ok {
			return fmt.Sprint(spans), true
		}
		return "", false
	})
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// describeMatcher words one of Gomega's matchers by its name and arguments, as in `(contain substring "on")`.
func describeMatcher(value any) (description string, isMatcher bool) {
	switch m := value.(type) {
	case *matchers.WithTransformMatcher:
		return describeArgument(m.Matcher), true
	case *matchers.AndMatcher:
		return "all of " + describeArgument(m.Matchers), true
	case *matchers.OrMatcher:
		return "one of " + describeArgument(m.Matchers), true
	}
	matcher := reflect.Indirect(reflect.ValueOf(value))
	if matcher.Kind() != reflect.Struct || matcher.Type().PkgPath() != reflect.TypeFor[matchers.EqualMatcher]().PkgPath() {
		return "", false
	}
	name := strings.TrimSuffix(matcher.Type().Name(), "Matcher")
	parts := []string{strings.ToLower(wordStart.ReplaceAllString(name, "$1 $2"))}
	for field, argument := range matcher.Fields() {
		if field.IsExported() && !argument.IsZero() {
			parts = append(parts, describeArgument(argument.Interface()))
		}
	}
	return "(" + strings.Join(parts, " ") + ")", true
}

func describeArgument(value any) string {
	if description, isMatcher := describeMatcher(value); isMatcher {
		return description
	}
	if own, is := value.(interface{ wanted() string }); is {
		return "(" + own.wanted() + ")"
	}
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.String:
		return strconv.Quote(v.String())
	case reflect.Slice:
		items := make([]string, v.Len())
		for i := range items {
			items[i] = describeArgument(v.Index(i).Interface())
		}
		return strings.Join(items, ", ")
	case reflect.Func:
		return "a condition"
	}
	return show(value)
}
