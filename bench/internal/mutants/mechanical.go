package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"meshbench/bench/internal/mutants/trigger"
	"meshbench/firmware/userfile"
)

// mutable is the Guardian, Control with its second check, the sandbox and Lua.
var mutable = []string{"guardian/*.go", "control/*.go", "mesh/receive.go", "registry/*.go", "lua/*.go"}

type mechanicalCommand struct {
	sampleFlags
	Percent int `default:"95" help:"The share that must be caught."`
}

func (c mechanicalCommand) Run(ctx context.Context, w *workshop) error {
	sites, instrumented, err := w.instrument()
	if err != nil {
		return err
	}
	harmless, err := w.equivalents()
	if err != nil {
		return err
	}
	sample, passedOver := draw(c.sampleFlags, sites, func(s site) string { return s.name }, func(s site) bool { return slices.ContainsFunc(harmless, s.isListedAs) })
	if len(sample) == 0 {
		return errors.New("the sample is empty")
	}
	fmt.Fprintf(w.out, "Drew %d of %d mutations, and passed over %d that are listed as changing nothing.\n", len(sample), len(sites), passedOver)
	node, err := w.build(ctx, "instrumented", instrumented)
	if err != nil {
		return err
	}
	reach, err := w.survey(ctx, node, sites)
	if err != nil {
		return err
	}
	var mutants []mutant
	for _, s := range sample {
		number := strconv.Itoa(s.number)
		mutants = append(mutants, mutant{s.name, func(ctx context.Context) (finding, error) {
			return w.try(ctx, subject{name: "site-" + number, node: node, env: []string{trigger.SiteVariable + "=" + number}}, reach.checksFor(s))
		}})
	}
	tally, err := w.hunt(ctx, mutants)
	if err == nil && 100*tally.caught < c.Percent*tally.total() {
		return fmt.Errorf("at least %d%% must be caught", c.Percent)
	}
	return err
}

func (w *workshop) instrument() ([]site, sources, error) {
	node, in := os.DirFS(w.nodeFile("")), instrumenter{sources: sources{}}
	for _, pattern := range mutable {
		paths, err := fs.Glob(node, pattern)
		if err != nil || len(paths) == 0 {
			return nil, nil, cmp.Or(err, fmt.Errorf("there is no %s", w.nodeFile(pattern)))
		}
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			text, err := fs.ReadFile(node, path)
			if err == nil {
				err = in.add(path, string(text))
			}
			if err != nil {
				return nil, nil, err
			}
		}
	}
	return in.sites, in.sources, nil
}

// equivalence is why some mutations change nothing that can be seen of the ideal release.
type equivalence struct {
	Reason string `yaml:"reason"`
	// Sites are names of mutations. One that ends at the colon stands for a whole function.
	Sites []string `yaml:"sites"`
}

func (w *workshop) equivalents() (listed []string, err error) {
	var groups []equivalence
	_, err = userfile.ReadYAML(filepath.Join(w.root, fixturesFolder, "equivalent.yaml"), &groups)
	for _, group := range groups {
		listed = append(listed, group.Sites...)
	}
	return listed, err
}

func (s site) isListedAs(entry string) bool {
	return s.name == entry || strings.HasSuffix(entry, ":") && strings.HasPrefix(s.name, entry)
}

// reach is the sites that each suite comes to in the unmutated node.
type reach map[string][]site

func (w *workshop) survey(ctx context.Context, node string, sites []site) (reach, error) {
	trail := func(check string) string { return filepath.Join(w.dir, check+".trail") }
	err := w.vouch(ctx, suiteChecks(), func(check string) subject {
		return subject{name: "unmutated", node: node, env: []string{trigger.TrailVariable + "=" + trail(check)}}
	})
	if err != nil {
		return nil, err
	}
	r := reach{}
	for _, check := range suiteChecks() {
		text, err := os.ReadFile(trail(check))
		if err != nil {
			return nil, err
		}
		numbers := strings.Fields(string(text))
		r[check] = slices.DeleteFunc(slices.Clone(sites), func(s site) bool { return !slices.Contains(numbers, strconv.Itoa(s.number)) })
	}
	return r, nil
}

// checksFor lists the suites that reach a site, first those that reach most of its file.
func (r reach) checksFor(s site) []string {
	nearby := func(check string) (count int) {
		for _, other := range r[check] {
			if other.file == s.file {
				count++
			}
		}
		return count
	}
	checks := slices.DeleteFunc(suiteChecks(), func(check string) bool { return !slices.Contains(r[check], s) })
	slices.SortStableFunc(checks, func(a, b string) int { return nearby(b) - nearby(a) })
	return checks
}
