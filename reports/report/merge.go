package report

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// RunIDSeparator joins the ids of a merged report's parts into its own.
const RunIDSeparator = "+"

// Merge joins the shards of a run, or runs on several benches, into one report.
// If a shard is absent the result is incomplete.
func Merge(parts []*Report) (*Report, error) {
	if err := checkMergeable(parts); err != nil {
		return nil, err
	}
	absent, err := absentShards(parts)
	if err != nil {
		return nil, err
	}
	merged := Pool(parts)
	merged.Selection.Shard = ""
	if len(absent) > 0 {
		merged.Complete = false
		merged.Faults = append(merged.Faults, Listing("shard(s) missing", absent))
	}
	var benches, ids []string
	for _, part := range parts {
		ids, merged.Coverage = union(ids, part.runIDs()), merged.Coverage.With(part.Coverage)
		benches = union(benches, strings.Split(part.Rig.Bench, " + "))
	}
	slices.Sort(benches)
	merged.Rig.Bench = strings.Join(benches, " + ")
	merged.RunID = strings.Join(ids, RunIDSeparator)
	return merged, nil
}

// runIDs returns the ids of the runs that the report was made from.
func (r *Report) runIDs() []string {
	if r.RunID == "" {
		return nil
	}
	return strings.Split(r.RunID, RunIDSeparator)
}

func checkMergeable(parts []*Report) error {
	if len(parts) == 0 {
		return errors.New("nothing to merge")
	}
	first := parts[0]
	for i, part := range parts {
		setup := part.Rig.Setup()
		setup.Bench = first.Rig.Bench
		if part.Build.ID != first.Build.ID {
			return fmt.Errorf("cannot merge different builds: %q and %q", first.Build.ID, part.Build.ID)
		}
		if differences := first.Rig.Setup().Differences(setup); len(differences) > 0 {
			return fmt.Errorf("cannot merge different rigs: %s", strings.Join(differences, "; "))
		}
		if j := slices.IndexFunc(parts[:i], part.sameRun); j >= 0 {
			return fmt.Errorf("inputs %d and %d hold the same run, which would count twice", j+1, i+1)
		}
	}
	return checkSameLimits(parts)
}

func (r *Report) sameRun(other *Report) bool {
	if r.RunID != "" {
		shared := slices.ContainsFunc(r.runIDs(), func(id string) bool { return slices.Contains(other.runIDs(), id) })
		a, b := r.Selection.Shard, other.Selection.Shard
		return shared && (a == b || a == "" || b == "")
	}
	return reflect.DeepEqual(r, other)
}

func absentShards(parts []*Report) ([]string, error) {
	const most = 10_000
	seen, shards := map[int]bool{}, 0
	for _, part := range parts {
		if part.Selection.Shard == "" {
			continue
		}
		i, n, ok := part.Selection.Share()
		if !ok || n > most {
			return nil, fmt.Errorf("shard %q is not I/N with I from 1 to N and N at most %d", part.Selection.Shard, most)
		}
		if shards != 0 && n != shards {
			return nil, fmt.Errorf("cannot merge a split into %d shards with one into %d", shards, n)
		}
		seen[i], shards = true, n
	}
	var absent []string
	for i := 1; i <= shards; i++ {
		if !seen[i] {
			absent = append(absent, fmt.Sprintf("%d/%d", i, shards))
		}
	}
	return absent, nil
}
