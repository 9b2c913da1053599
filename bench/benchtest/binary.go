package benchtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// The go command keeps a tool's executable in its cache, so all packages' tests
// share one build.
var binary = sync.OnceValues(func() (string, error) {
	// Even a build with nothing to do takes most of a second, so `make test` asks once for all packages.
	if path := os.Getenv("MESHBENCH_TEST_BINARY"); path != "" {
		return path, nil
	}
	// Two builds at once would each write the executable, which cannot run meanwhile.
	building := flock.New(filepath.Join(os.TempDir(), fmt.Sprint("meshbench-test-build-", os.Getuid())))
	if err := building.Lock(); err != nil {
		return "", err
	}
	defer building.Close()

	var complaint strings.Builder
	cmd := exec.Command("go", "tool", "-n", "meshbench")
	cmd.Dir, cmd.Env, cmd.Stderr = packageDir, append(os.Environ(), "CGO_ENABLED=0"), &complaint
	path, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("building meshbench, which go.mod must list as a tool: %w\n%s", err, &complaint)
	}
	return strings.TrimSpace(string(path)), nil
})

// packageDir is where the test began, which is inside its module.
var packageDir, _ = os.Getwd()

// Binary returns the path of the meshbench executable.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Process is a meshbench command that a test has started.
type Process struct {
	*exec.Cmd
	t        testing.TB
	out, err bytes.Buffer
}

// Exit is how a command ended. A Status of -1 means a signal.
type Exit struct {
	Status   int
	Out, Err string
}

func (e Exit) String() string {
	return fmt.Sprintf("exit status %d\nstandard output:\n%s\nstandard error:\n%s", e.Status, e.Out, e.Err)
}

// Start starts meshbench in an empty folder. It is killed when the test ends.
func Start(t testing.TB, args ...string) *Process {
	t.Helper()
	ctx, kill := context.WithCancel(context.Background())
	p := &Process{Cmd: exec.CommandContext(ctx, Binary(t), args...), t: t}
	p.Dir, p.Stdout, p.Stderr = t.TempDir(), &p.out, &p.err
	t.Cleanup(func() {
		kill()
		_ = p.Wait() // it may have been waited for
	})
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

// Exit waits for the command to end.
func (p *Process) Exit() Exit {
	p.t.Helper()
	if err := p.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		p.t.Fatal(err)
	}
	return Exit{Status: p.ProcessState.ExitCode(), Out: p.out.String(), Err: p.err.String()}
}

// Expect runs meshbench in an empty folder, and stops the test unless it exits with the status.
func Expect(t testing.TB, status int, args ...string) Exit {
	t.Helper()
	exit := Start(t, args...).Exit()
	if exit.Status != status {
		t.Fatalf("meshbench %q: want exit status %d, got %s", args, status, exit)
	}
	return exit
}
