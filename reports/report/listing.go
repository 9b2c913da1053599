package report

import (
	"fmt"
	"slices"
	"strings"
)

const mostListed = 3

// Listing counts and names things in a line: "5 failed: a, b, c and 2 more".
func Listing(what string, names []string) string { return listing(what, names, mostListed) }

func listing(what string, names []string, most int) string {
	return fmt.Sprintf("%d %s: %s", len(names), what, FirstFew(names, most))
}

// FirstFew names up to so many things, and counts the rest: "a, b and 3 more".
func FirstFew(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// WorstFirst returns the ids of scenarios in the order of their severity.
func WorstFirst(scenarios []Scenario) (ids []string) {
	for _, s := range slices.SortedStableFunc(slices.Values(scenarios), func(a, b Scenario) int { return a.Severity.Compare(b.Severity) }) {
		ids = append(ids, s.ID)
	}
	return ids
}

// ListWorstFirst is Listing for scenarios. It names every one whose severity is Safety.
func ListWorstFirst(what string, scenarios []Scenario) string {
	safety := slices.DeleteFunc(slices.Clone(scenarios), func(s Scenario) bool { return s.Severity != Safety })
	return listing(what, WorstFirst(scenarios), max(mostListed, len(safety)))
}
