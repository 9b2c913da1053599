package report

import (
	"path"
	"strings"
)

// Matches reports whether a glob stands for the name of a scenario or a metric. Its
// syntax is that of path.Match, but * and ? match a slash too. A name stands for itself.
func Matches(glob, name string) bool {
	ok, _ := path.Match(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	return ok || glob == name
}
