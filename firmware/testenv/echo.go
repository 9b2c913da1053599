package testenv

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// EchoProject returns a copy of a small firmware, which is just enough for a rig to attach to it as a Sensor.
func EchoProject(tb testing.TB) string {
	tb.Helper()
	Program(tb, "cc")
	Program(tb, "cmake")
	_, here, _, _ := runtime.Caller(0)
	projects, dir := filepath.Join(here, "../../build/testdata"), tb.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(projects, "echo"))); err != nil {
		tb.Fatal(err)
	}
	for _, header := range []string{"main/espagent_config.h", "main/espagent_secrets.h"} {
		text, err := os.ReadFile(filepath.Join(projects, "project", header))
		if err != nil {
			tb.Fatal(err)
		}
		Write(tb, dir, map[string]string{header: string(text)})
	}
	return dir
}
