package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"meshbench/firmware/subprocess"
)

// The folders of a checkout that mutants are made from.
const (
	nodeFolder     = "firmware/node"
	fixturesFolder = "fixtures/mutants"
)

// workshop builds nodes from a checkout, which it never changes, and tries them.
type workshop struct {
	root, meshbench string
	// dir holds all that is made.
	dir  string
	jobs int
	out  io.Writer
}

// sources are the texts of files, by their paths under nodeFolder.
type sources map[string]string

func (w *workshop) nodeFile(path string) string { return filepath.Join(w.root, nodeFolder, path) }

// build makes the node with some of its files replaced, and returns its path.
func (w *workshop) build(ctx context.Context, name string, replaced sources) (string, error) {
	dir, err := w.folder(name, "build")
	if err != nil {
		return "", err
	}
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for path, text := range replaced {
		standIn := filepath.Join(dir, strings.ReplaceAll(path, "/", "-"))
		if err := os.WriteFile(standIn, []byte(text), 0o600); err != nil {
			return "", err
		}
		overlay.Replace[w.nodeFile(path)] = standIn
	}
	encoded, err := json.Marshal(overlay)
	if err != nil {
		return "", err
	}
	overlayFile, node := filepath.Join(dir, "overlay.json"), filepath.Join(dir, name)
	if err := os.WriteFile(overlayFile, encoded, 0o600); err != nil {
		return "", err
	}
	// Unoptimised, the node's packages compile in about half the time.
	_, err = execute(ctx, []string{"CGO_ENABLED=0"}, "go", "build", "-C", w.root, "-overlay", overlayFile, "-o", node,
		"-buildvcs=false", "-gcflags=meshbench/"+nodeFolder+"/...=-N -l -dwarf=false", "-ldflags=-s -w", "./firmware/cmd/espagent-node")
	if err != nil {
		return "", fmt.Errorf("it does not build: %w", err)
	}
	return node, nil
}

func (w *workshop) folder(names ...string) (string, error) {
	dir := filepath.Join(w.dir, filepath.Join(names...))
	return dir, os.MkdirAll(dir, 0o700)
}

// execute returns a program's standard output, also if it failed.
func execute(ctx context.Context, env []string, program string, args ...string) (string, error) {
	const complaintLines = 8
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), &stdout, &stderr
	if err := subprocess.Run(ctx, cmd); err != nil {
		return stdout.String(), fmt.Errorf("%w\n%s", err, subprocess.Tail(stderr.String(), complaintLines))
	}
	return stdout.String(), nil
}
