// Package testenv gives tests the outside things that they need, and stand-ins for
// what they cannot install: ESP-IDF's build output, esptool and idf.py.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Lacks skips the test for want of something, except in CI, where a skip would
// hide a broken set-up.
func Lacks(tb testing.TB, what string, cause error) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf("CI needs %s: %v", what, cause)
	}
	tb.Skipf("needs %s: %v", what, cause)
}

// Program returns the path of an installed program.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Lacks(tb, name, err)
	}
	return path
}

// Lua needs the system's Lua library, for firmware that has none of its own.
func Lua(tb testing.TB) {
	tb.Helper()
	if err := exec.Command("pkg-config", "--exists", "lua5.4").Run(); err != nil {
		Lacks(tb, "liblua5.4-dev and pkg-config", err)
	}
}
