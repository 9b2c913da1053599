// Package store keeps runs on disk, one folder each, and finds them again by
// path, build or baseline name.
package store

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"meshbench/reports/report"
)

// DefaultRoot is where runs are kept unless the user says otherwise.
const DefaultRoot = "reports/runs"

// Folder names a new run's folder, <root>/<build>/<time>. A random ending keeps
// apart runs that start together, even on two hosts that share a disk.
func Folder(root string, build report.Build, started time.Time) string {
	ending := strings.ToLower(rand.Text()[:6])
	return filepath.Join(root, folderName(build.ID), started.UTC().Format("20060102T150405Z")+"-"+ending)
}

// HideFromGit makes a store that does not exist yet, such that git passes over all
// but its baselines. The default store is usually inside a checkout.
func HideFromGit(root string) error {
	if exists(root) {
		return nil
	}
	if err := os.MkdirAll(root, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(root, ".gitignore"), []byte("/*\n!/"+baselineFolder+"/\n"), 0o666)
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._+-]+`)

// folderName makes one visible path element of an id, which a board may have chosen.
func folderName(id string) string {
	const longest = 80
	name := strings.Trim(unsafeInName.ReplaceAllString(id, "-"), "._-")
	return cmp.Or(name[:min(len(name), longest)], "unknown")
}
