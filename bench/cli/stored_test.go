package cli_test

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/reports/render/rendertest"
)

// storedRun is an exported run on the emulated nodes, less its journal, its pages
// and most logs. It must never be made again: users' runs look like it.
const storedRun = "testdata/reports/format-1.zip"

func TestAStoredRunOpensAsAnArchiveInAStoreAndAsABaseline(t *testing.T) {
	t.Parallel()
	g, root := NewWithT(t), t.TempDir()
	exported, err := filepath.Abs(storedRun)
	g.Expect(err).To(Succeed())
	archive, err := zip.OpenReader(exported)
	g.Expect(err).To(Succeed())
	defer archive.Close()
	g.Expect(os.CopyFS(filepath.Join(root, "f2e138e6e3fb", "20270102T071300Z-q74ypy"), archive)).To(Succeed())
	baseline, err := fs.ReadFile(archive, "report.json")
	g.Expect(err).To(Succeed())
	g.Expect(os.Mkdir(filepath.Join(root, "_baselines"), 0o750)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(root, "_baselines", "main.json"), baseline, 0o600)).To(Succeed())

	printed := func(status int, args ...string) string {
		return benchtest.Expect(t, status, append(args, "--store", root)...).Out
	}
	rendertest.Contains(t, printed(0, "runs", "list"), "ideal local passed 11 passed")
	rendertest.Contains(t, printed(3, "compare", "main", exported), "Counts and gauges: ", " same", "too little data")
	rendertest.Contains(t, printed(0, "runs", "search", "FB256C6F11"), "q74ypy/recording:", "fb256c6f11")
	g.Expect(printed(0, "runs", "search", "Guru Meditation")).To(BeEmpty())
	rendertest.Contains(t, printed(0, "logs", exported, "--source", "sensor"), "Mesh sensor command executed")
	rendertest.Contains(t, printed(0, "replay", exported), "referee/ids-carried passed")
	rendertest.Contains(t, printed(0, "trace", "ideal", "closed-loop/sensor-read"), "command fb256c6f11 read_temperature_humidity → succeeded")
}
