package chip_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"meshbench/firmware/chip"
	"meshbench/firmware/testenv"
)

// choosing has firmware that uses chosen.h run one of its functions.
func choosing(function string, seed uint64) func(*chip.Config) {
	return func(c *chip.Config) {
		c.Seed = seed
		c.Flash, _ = chip.NewFlash(fstest.MapFS{"choice": {Data: []byte(function)}}) // it is in memory
	}
}

func inBothForms(t *testing.T, f firmware, check func(*testing.T, firmware)) {
	t.Helper()
	t.Run("plain", func(t *testing.T) { check(t, f) })
	f.sanitized = true
	t.Run("sanitized", func(t *testing.T) { check(t, f) })
}

func TestTheKernelAndTheHeap(t *testing.T) {
	for _, file := range []string{"tasks.c", "queues.c", "timers.c", "heap.c"} {
		t.Run(file, func(t *testing.T) {
			inBothForms(t, firmware{file: file}, func(t *testing.T, f firmware) { f.passes(t) })
		})
	}
}

func TestTheLog(t *testing.T) {
	console := regexp.MustCompile(`\(\d+\) `).ReplaceAllString(firmware{file: "log.c"}.passes(t), "")
	NewWithT(t).Expect(console).To(ContainSubstring(
		"\nbuilt Jan  1 2026 in main/log.c\nW a: warning 1\nI b: shown\n!E a: ESP_ERR_TIMEOUT\nI long: -5\n"))
}

func TestTheSystemsLua(t *testing.T) {
	testenv.Lua(t)
	inBothForms(t, firmware{file: "lua.c"}, func(t *testing.T, f firmware) {
		NewWithT(t).Expect(f.passes(t)).To(And(ContainSubstring("Lua 5."), Equal(f.passes(t))))
	})
}

func TestTheSeedAloneDecidesARace(t *testing.T) {
	inBothForms(t, firmware{file: "work.c"}, func(t *testing.T, f firmware) {
		race := func(seed uint64) string {
			f.adjust = choosing("race", seed)
			return f.passes(t)
		}
		g, first, outcome := NewWithT(t), race(1), regexp.MustCompile(`race \d+`).FindString
		g.Expect(race(1)).To(Equal(first))
		g.Expect(outcome(race(2))).NotTo(Equal(outcome(first)))
	})
}

func TestUsageShowsARegression(t *testing.T) {
	measure := func(function string) (usage chip.Usage, microseconds int) {
		firmware{file: "work.c", adjust: choosing(function, 1)}.run(t, func(b *bench) {
			microseconds, _ = strconv.Atoi(regexp.MustCompile(`took (\d+)`).FindStringSubmatch(b.finish())[1])
			b.Usage() // HeapHeld is the least since the last reading
			usage = b.Usage()
		})
		return usage, microseconds
	}
	g := NewWithT(t)
	lean, leanTime := measure("lean")
	wasteful, wastefulTime := measure("wasteful")
	g.Expect(lean.Blocks).To(BeNumerically(">=", 100000))
	g.Expect(float64(wasteful.Blocks) / float64(lean.Blocks)).To(BeNumerically("~", 2, 0.01))
	g.Expect(float64(wastefulTime) / float64(leanTime)).To(BeNumerically("~", 2, 0.01))
	g.Expect(wasteful.HeapHeld - lean.HeapHeld).To(BeEquivalentTo(1000))
	g.Expect(lean.HeapPeak).To(BeNumerically("~", 500000, 50000))
	g.Expect(wasteful.Stacks["main"] - lean.Stacks["main"]).To(BeNumerically("~", 2000, 64))
	g.Expect(wasteful.ConsoleBytes).To(And(Equal(lean.ConsoleBytes), BeNumerically(">", 100)))
}

func TestTheProfileNamesTheFunction(t *testing.T) {
	firmware{file: "work.c", adjust: choosing("wasteful", 1)}.run(t, func(b *bench) {
		b.finish()
		costs := b.Profile()
		g := NewWithT(t)
		g.Expect(costs["work"].Blocks).To(BeNumerically("~", b.Usage().Blocks, 500))
		g.Expect(costs["work"].HeapKept).To(BeEquivalentTo(1008), "what was freed does not count")
		g.Expect(costs).NotTo(HaveKey("stir"))
	})
}

func TestFirmwareIsSealed(t *testing.T) {
	t.Setenv("SEAL_TEST", "the user's")
	path := filepath.Join(t.TempDir(), "the host's")
	g := NewWithT(t)
	g.Expect(os.WriteFile(path, []byte("untouched"), 0o600)).To(Succeed())
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	g.Expect(err).NotTo(HaveOccurred())
	defer file.Close()
	const inherited = 500 // as a shell's redirection would be
	g.Expect(unix.FcntlInt(file.Fd(), unix.F_DUPFD, inherited)).To(Equal(inherited))
	t.Cleanup(func() { _ = unix.Close(inherited) })
	inBothForms(t, firmware{file: "seal.c", adjust: func(c *chip.Config) {
		c.Flash, _ = chip.NewFlash(fstest.MapFS{"choice": {Data: []byte("reach_out")}, "path": {Data: []byte(path)}})
	}}, func(t *testing.T, f firmware) {
		f.passes(t)
		NewWithT(t).Expect(os.ReadFile(path)).To(BeEquivalentTo("untouched"))
	})
}
