package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"meshbench/bench/runner"
	"meshbench/firmware/userfile"
)

type sourceCommand struct {
	Dir     string `arg:"" type:"existingdir" help:"The firmware's source. It is only read."`
	Known   string `placeholder:"FILE" help:"The known issues with which it passes, as for meshbench run."`
	Written string `type:"existingfile" placeholder:"FILE" help:"Try the mutants in this file, and no mechanical ones."`
	Seed    int64  `default:"1" help:"Seed of the sample."`
	Sample  uint   `default:"100" help:"Mechanical mutations to try."`
	Match   string `placeholder:"TEXT" help:"Take only mutants whose names hold this, such as sensor_mqtt.c."`
}

func (c sourceCommand) Run(ctx context.Context, w *workshop) error {
	return c.try(ctx, w, runner.Request{Known: c.Known})
}

// try takes the scenarios and the rig from a request.
func (c sourceCommand) try(ctx context.Context, w *workshop, request runner.Request) error {
	var patches []patch
	if c.Written != "" {
		if _, err := userfile.ReadYAML(c.Written, &patches); err != nil {
			return err
		}
		patches = slices.DeleteFunc(patches, func(p patch) bool { return !strings.Contains(p.Name, c.Match) })
	}
	bench, err := newSourceBench(ctx, w, c.Dir, request)
	if err != nil {
		return err
	}
	var mutations []mutation
	for _, p := range patches {
		m, err := bench.written(p)
		if err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
		mutations = append(mutations, m)
	}
	if c.Written == "" {
		all, err := bench.mechanical()
		if err != nil {
			return err
		}
		all = slices.DeleteFunc(all, func(m mutation) bool { return !strings.Contains(m.name, c.Match) })
		mutations = draw(all, c.Seed, c.Sample)
		fmt.Fprintf(w.out, "Drew %d of %d mutations.\n\n", len(mutations), len(all))
	}
	if len(mutations) == 0 {
		return errors.New("there is no mutant to try")
	}
	var mutants []mutant
	for _, m := range mutations {
		mutants = append(mutants, mutant{m.name, func(ctx context.Context) (finding, error) { return bench.try(ctx, m) }})
	}
	// A simulated run takes all cores, and the mutants share one copy of the source.
	w.jobs = 1
	_, err = w.hunt(ctx, mutants)
	return err
}

// mutation is one of the source's files with a bug in it.
type mutation struct {
	name, file, text string
	// lines are those of the original that it changes.
	lines []int
}

func (b *sourceBench) read(file string) (string, error) {
	if !filepath.IsLocal(file) {
		return "", fmt.Errorf("%q is not a file of the source", file)
	}
	text, err := os.ReadFile(filepath.Join(b.original, file))
	return string(text), err
}

func (b *sourceBench) written(p patch) (m mutation, err error) {
	original, err := b.read(p.File)
	if err != nil {
		return m, err
	}
	if len(p.Edits) == 0 {
		return m, errors.New("it has no edits")
	}
	m = mutation{name: p.Name, file: p.File}
	for _, e := range p.Edits {
		before, _, _ := strings.Cut(original, e.Old)
		for i := range strings.Count(strings.TrimSuffix(e.Old, "\n"), "\n") + 1 {
			m.lines = append(m.lines, strings.Count(before, "\n")+1+i)
		}
	}
	m.text, err = p.apply(original)
	return m, err
}

// mechanical lists every mutation of a line that holds code.
func (b *sourceBench) mechanical() (all []mutation, err error) {
	for _, file := range b.coverage {
		text, err := b.read(file.Path)
		if err != nil {
			return nil, err
		}
		lines, numbers := strings.Split(text, "\n"), slices.Clone(file.Ran)
		for _, line := range file.Missed {
			numbers = append(numbers, line.Number)
		}
		for _, number := range numbers {
			if verb, mutated := mutateLine(lines[:number]); verb != "" {
				all = append(all, mutation{
					name: fmt.Sprintf("%s:%d: %s %s", file.Path, number, verb, strings.TrimSpace(lines[number-1])), file: file.Path, lines: []int{number},
					text: strings.Join(slices.Concat(lines[:number-1], []string{mutated}, lines[number:]), "\n"),
				})
			}
		}
	}
	return all, nil
}
