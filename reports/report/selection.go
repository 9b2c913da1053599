package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Selection is what the run set out to do. A scenario outside it is not missing.
type Selection struct {
	// Suites are the suites in play; Named is set if the user listed them.
	Suites []string `json:"suites,omitempty"`
	Named  bool     `json:"named,omitempty"`
	Label  string   `json:"label,omitempty"`
	// Only, if not empty, narrows the run to the scenarios that these globs match.
	Only []string `json:"only,omitempty"`
	// Excluded lists the scenarios of Suites that Label, Only or Shard left out.
	Excluded []string `json:"excluded,omitempty"`
	// Shard is "I/N".
	Shard   string `json:"shard,omitempty"`
	Rounds  int    `json:"rounds"`
	Samples int    `json:"samples"`
}

// Share reads Shard, and reports whether it is sound. With none, the run is the first of one.
func (s Selection) Share() (shard, shards int, ok bool) {
	i, n, _ := strings.Cut(cmp.Or(s.Shard, "1/1"), "/")
	shard, _ = strconv.Atoi(i) // zero is refused below
	shards, _ = strconv.Atoi(n)
	return shard, shards, shard >= 1 && shard <= shards
}

// Includes reports whether the run set out to run a scenario.
func (s Selection) Includes(scenario Scenario) bool {
	matched := slices.ContainsFunc(s.Only, func(glob string) bool { return Matches(glob, scenario.ID) })
	// Unless suites are named, a glob reaches into one that has lost all its matches.
	inSuites := len(s.Suites) == 0 || slices.Contains(s.Suites, scenario.Suite) || scenario.Suite == RefereeSuite ||
		matched && !s.Named && !IsFinding(scenario.ID)
	return inSuites && (len(s.Only) == 0 || matched) && !slices.Contains(s.Excluded, scenario.ID)
}
