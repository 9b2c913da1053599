package runner

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/bench/plan"
)

func TestACachedTaskIsWholeOrAbsent(t *testing.T) {
	g, cache := NewWithT(t), &resultCache{t.TempDir()}
	task := plan.Task{Scenarios: []string{"loop/read"}}
	result := taskResult{Notes: []string{"noted"}, Recordings: [][]byte{[]byte("recorded")}}
	g.Expect(cache.write(task, result)).To(Succeed())
	result.Reused = true
	g.Expect(cache.execute(t.Context(), Config{}, assignment{Task: task})).To(Equal(result))

	data, err := os.ReadFile(cache.pathOf(task))
	g.Expect(err).NotTo(HaveOccurred())
	data[len(data)-1]++ // in the checksum, so only that can tell
	g.Expect(os.WriteFile(cache.pathOf(task), data, 0o600)).To(Succeed())
	_, found := cache.read(task)
	g.Expect(found).To(BeFalse())
}

func TestTheCachesUsedLastAreKept(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	root, err := resultCacheRoot()
	g.Expect(err).NotTo(HaveOccurred())
	for age, name := range []string{"b", "c", "a"} {
		dir := filepath.Join(root, name)
		g.Expect(os.MkdirAll(dir, 0o700)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(dir, "task"), make([]byte, 100), 0o600)).To(Succeed())
		g.Expect(os.Chtimes(dir, time.Time{}, time.Now().Add(-time.Duration(age)*time.Hour))).To(Succeed())
	}
	trimResultCaches(250)
	g.Expect(os.ReadDir(root)).To(HaveExactElements(HaveField("Name()", "b"), HaveField("Name()", "c")))
}
