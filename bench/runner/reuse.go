package runner

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"

	"meshbench/bench/journal"
	"meshbench/bench/plan"
	"meshbench/firmware/userfile"
	"meshbench/reports/report"
	"meshbench/suites/scenariofile"
)

// resultCacheBytes is room for about fifteen default runs.
const resultCacheBytes = 512 << 20

// resultCache keeps what came of a build's tasks, which is the same every time.
// It is a folder named by the digest of everything but the task that has a say.
// A cache that cannot be read or written only costs time.
type resultCache struct{ dir string }

func resultCacheRoot() (string, error) {
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "meshbench", "results"), err
}

// openResultCache returns nil if the request's results are not to be reused. Case
// files and soaks leave results in the process, and a model's recording is not read for the digest.
func openResultCache(c Config) *resultCache {
	r := c.Request
	if r == nil || !r.Reuse || r.asksForCases() || r.Duration != 0 || r.Commands != 0 || cmp.Or(r.LLM, scripted) != scripted {
		return nil
	}
	root, err := resultCacheRoot()
	if err != nil {
		return nil
	}
	digest, err := c.digest()
	if err != nil {
		return nil
	}
	dir := filepath.Join(root, digest)
	if os.MkdirAll(dir, 0o700) != nil || os.Chtimes(dir, time.Time{}, time.Now()) != nil {
		return nil
	}
	return &resultCache{dir}
}

// digest identifies the harness, the programs, the rig file, the user's scenarios
// and the request. It leaves out only what is known not to reach a world.
func (c Config) digest() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	compiled, request := c.Lab.Simulator().Compiled, *c.Request
	files := []string{self}
	for _, role := range slices.Sorted(maps.Keys(compiled.Plain)) {
		files = append(files, compiled.Plain[role], compiled.Sanitized[role])
	}
	if request.Config != "" {
		files = append(files, request.Config)
	}
	for _, path := range request.Scenarios {
		found, err := userfile.Find(path, scenariofile.Extensions()...)
		if err != nil {
			return "", err
		}
		files = append(files, found...)
	}

	request.Scope = Scope{Scenarios: request.Scenarios}
	request.Firmware, request.Known, request.Rounds, request.FailFast, request.Coverage = "", "", 0, false, false
	request.Seed, request.Samples = &c.Plan.Seed, c.Plan.Selection.Samples
	hash := sha256.New()
	// The build's id covers the flash, and the system's Lua is not in the programs.
	fmt.Fprintln(hash, c.Lab.Describe().Build.ID, compiled.Compiler, compiled.Lua)
	if err := json.NewEncoder(hash).Encode(request); err != nil {
		return "", err
	}
	for _, name := range files {
		if err := hashFile(hash, name); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}

func hashFile(hash io.Writer, name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	// A pipe has been read already, and would pass for an empty file.
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return cmp.Or(err, fmt.Errorf("%s is not a plain file", name))
	}
	size, err := io.Copy(hash, file)
	fmt.Fprintln(hash, size)
	return err
}

func (rc *resultCache) pathOf(task plan.Task) string {
	return filepath.Join(rc.dir, fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", task))))
}

// execute takes a task's result from the cache, or else runs it and adds that.
func (rc *resultCache) execute(ctx context.Context, c Config, a assignment) taskResult {
	if rc == nil {
		return c.execute(ctx, a)
	}
	if cached, ok := rc.read(a.Task); ok {
		cached.Reused = true
		return cached
	}
	t := c.execute(ctx, a)
	if ctx.Err() == nil && t.reusable() {
		_ = rc.write(a.Task, t) // it will be run again
	}
	return t
}

// reusable is false for the rig's faults, which need not happen again, and for a result that lacks a recording.
func (t *taskResult) reusable() bool {
	return t.Fault+t.BootFailure == "" && t.holdsRecordings() &&
		!slices.ContainsFunc(t.Results, func(r *journal.Result) bool { return r.Status == report.Error })
}

// read relies on zstd's checksum to tell a damaged file.
func (rc *resultCache) read(task plan.Task) (cached taskResult, ok bool) {
	data, err := os.ReadFile(rc.pathOf(task))
	if err == nil {
		data, err = zstd.DecodeTo(nil, data)
	}
	ok = err == nil && gob.NewDecoder(bytes.NewReader(data)).Decode(&cached) == nil
	return cached, ok
}

func (rc *resultCache) write(task plan.Task, t taskResult) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(t); err != nil {
		return err
	}
	return os.WriteFile(rc.pathOf(task), zstd.EncodeTo(nil, data.Bytes()), 0o600)
}

// trimResultCaches keeps the caches that were used last, up to a size.
func trimResultCaches(limit int64) {
	root, err := resultCacheRoot()
	if err != nil {
		return
	}
	caches := infosIn(root)
	slices.SortFunc(caches, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, cache := range caches {
		dir := filepath.Join(root, cache.Name())
		for _, file := range infosIn(dir) {
			total += file.Size()
		}
		if total > limit {
			_ = os.RemoveAll(dir) // the next run tries again
		}
	}
}

// infosIn describes the entries of a folder that can be read.
func infosIn(dir string) (infos []fs.FileInfo) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	return infos
}
