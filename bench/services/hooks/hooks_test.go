package hooks_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"meshbench/bench/services/hooks"
	"meshbench/firmware/userfile"
)

func TestEachMomentRunsTheHookOfItsName(t *testing.T) {
	moments := []hooks.Moment{
		hooks.BeforeRun, hooks.AfterRun, hooks.BeforeRound, hooks.AfterRound,
		hooks.BeforeScenario, hooks.AfterScenario, hooks.OnFailure,
	}
	for _, configured := range moments {
		var out strings.Builder
		runner := hooks.Runner{Output: &out}
		if _, err := userfile.DecodeYAML("rig.yaml", []byte(configured+": echo $MESHBENCH_HOOK"), &runner.Config); err != nil {
			t.Fatal(err)
		}
		for _, moment := range moments {
			if err := runner.Run(t.Context(), moment, hooks.Facts{}); err != nil {
				t.Fatal(err)
			}
		}
		if out.String() != string(configured)+"\n" {
			t.Errorf("%s printed %q", configured, &out)
		}
	}
}

func TestFirmwareTextStaysText(t *testing.T) {
	t.Setenv("MESHBENCH_SCENARIO", "inherited")
	runner := hooks.Runner{Dir: t.TempDir(), Config: hooks.Config{
		OnFailure: `printf '%s|%s|%s' "$MESHBENCH_ROUND" "$MESHBENCH_SCENARIO" "$MESHBENCH_REASON" > told; exit 3`,
	}}
	reason := "\"; echo $(echo a) `echo b`\n"
	err := runner.Run(t.Context(), hooks.OnFailure, hooks.Facts{Round: 2, Reason: reason + strings.Repeat("\x00", 1<<20)})
	if fmt.Sprint(err) != "hook on_failure: exit status 3" {
		t.Errorf("got %v", err)
	}
	if told, err := os.ReadFile(filepath.Join(runner.Dir, "told")); string(told) != "2||"+reason {
		t.Errorf("told %q, %v", told, err)
	}
}

func TestTimeout(t *testing.T) {
	runner := hooks.Runner{Config: hooks.Config{BeforeRun: "sleep 60", Timeout: time.Millisecond}}
	if err := runner.Run(t.Context(), hooks.BeforeRun, hooks.Facts{}); fmt.Sprint(err) != "hook before_run: ended after its timeout of 1ms" {
		t.Errorf("got %v", err)
	}
}

func TestEndingAHookEndsItsChildren(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() {
		defer writer.Close()
		stubborn := `(trap '' TERM; echo ready; sleep 20; echo survived) & wait`
		result <- hooks.Runner{Config: hooks.Config{AfterRun: stubborn}, Output: writer}.Run(ctx, hooks.AfterRun, hooks.Facts{})
	}()
	output := bufio.NewReader(reader)
	_, readErr := output.ReadString('\n')
	cancel()
	// The pipe ends only when every process that holds it is gone.
	rest, _ := io.ReadAll(output)
	if err := <-result; readErr != nil || len(rest) > 0 || !errors.Is(err, context.Canceled) {
		t.Errorf("read %q, %v; Run: %v", rest, readErr, err)
	}
}
