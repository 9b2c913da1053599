package cli_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"meshbench/bench/benchtest"
	"meshbench/reports/report"
	"meshbench/reports/reporttest"
	"meshbench/reports/store"
)

func TestReportCommands(t *testing.T) {
	binary := benchtest.Binary(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/reports",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits STATUS ARG... runs meshbench.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				status := 0
				if err := ts.Exec(binary, args[1:]...); err != nil {
					exit, ok := errors.AsType[*exec.ExitError](err)
					if !ok {
						ts.Check(err)
					}
					status = exit.ExitCode()
				}
				if strconv.Itoa(status) != args[0] {
					ts.Fatalf("exit status %d, want %s", status, args[0])
				}
			},
			"simulate": simulateRun,
			"shrink":   shrinkCounts,
			"webhook":  serveWebhook,
			// hold DIR makes a run live.
			"hold": func(ts *testscript.TestScript, _ bool, args []string) {
				release, err := store.Lock(ts.MkAbs(args[0]))
				ts.Check(err)
				ts.Defer(release)
			},
		},
		Setup: func(env *testscript.Env) error {
			env.Setenv("XDG_CACHE_HOME", filepath.Join(env.WorkDir, ".cache"))
			return nil
		},
	})
}

// simulateRun is "simulate DIR BUILD DAY POLICY_MS", a run whose total is 10 ms more than its policy stage.
func simulateRun(ts *testscript.TestScript, _ bool, args []string) {
	day, dayErr := strconv.Atoi(args[2])
	policy, policyErr := strconv.ParseFloat(args[3], 64)
	ts.Check(errors.Join(dayErr, policyErr))
	r := reporttest.Run(args[1], reporttest.Timing("loop/read/total", reporttest.Steady(5, 4, 10+policy)),
		reporttest.Timing("loop/read/policy", reporttest.Steady(5, 4, policy)))
	r.Started = reporttest.Day(day)
	ts.Check(report.Write(ts.MkAbs(args[0]), r))
}

// shrinkCounts is "shrink RUN", which takes one message off each of a real run's trials.
func shrinkCounts(ts *testscript.TestScript, _ bool, args []string) {
	r, err := report.Read(ts.MkAbs(args[0]))
	ts.Check(err)
	for _, m := range r.Metrics {
		for _, round := range m.Rounds {
			for i := range round {
				if m.Quantity() == "messages" {
					round[i]--
				}
			}
		}
	}
	ts.Check(report.Write(ts.MkAbs(args[0]), r))
}

// serveWebhook is "webhook VARIABLE FILE", a server that keeps what it was last sent.
func serveWebhook(ts *testscript.TestScript, _ bool, args []string) {
	file := ts.MkAbs(args[1])
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err := errors.Join(err, os.WriteFile(file, body, 0o600)); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}))
	ts.Defer(server.Close)
	ts.Setenv(args[0], server.URL)
}
