package main

import (
	"context"
	"errors"
	"os"
	"slices"
)

type writtenCommand struct {
	Names []string `arg:"" optional:"" help:"The mutants to try (default: all)."`
}

func (c writtenCommand) Run(ctx context.Context, w *workshop) error {
	patches, err := w.patches(c.Names...)
	if err != nil {
		return err
	}
	original, err := w.build(ctx, "unmutated", nil)
	if err != nil {
		return err
	}
	var mutants []mutant
	var checks []string
	for _, p := range patches {
		mutants, checks = append(mutants, w.written(p, original)), append(checks, p.Check)
	}
	slices.Sort(checks)
	if err := w.vouch(ctx, original, slices.Compact(checks)); err != nil {
		return err
	}
	tally, err := w.hunt(ctx, mutants)
	if err == nil && tally.caught < tally.total() {
		return errors.New("every written mutant must be caught")
	}
	return err
}

func (w *workshop) written(p patch, original string) mutant {
	return mutant{p.Name, func(ctx context.Context) (finding, error) {
		node, err := w.buildPatched(ctx, p)
		if err != nil {
			return finding{}, err
		}
		found, err := w.check(ctx, subject{name: p.Name, node: node, original: original, metric: p.Metric}, p.Check)
		if found.by == "" {
			found.reason = "it passes " + p.Check
		}
		return found, err
	}}
}

func (w *workshop) buildPatched(ctx context.Context, p patch) (string, error) {
	patched, err := w.apply(p)
	if err != nil {
		return "", err
	}
	return w.build(ctx, p.Name, patched)
}

type buildCommand struct {
	Name string `arg:"" help:"The mutant."`
	Path string `arg:"" type:"path" help:"The executable to write, for meshbench's --firmware."`
}

func (c buildCommand) Run(ctx context.Context, w *workshop) error {
	patches, err := w.patches(c.Name)
	if err != nil {
		return err
	}
	node, err := w.buildPatched(ctx, patches[0])
	if err != nil {
		return err
	}
	executable, err := os.ReadFile(node)
	if err != nil {
		return err
	}
	return os.WriteFile(c.Path, executable, 0o777)
}
