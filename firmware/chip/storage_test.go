package chip_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"meshbench/firmware/chip"
)

var seedFiles = fstest.MapFS{"seed/a.md": {Data: []byte("seed")}}

func seededFlash(t *testing.T) *chip.Flash {
	t.Helper()
	flash, err := chip.NewFlash(seedFiles)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return flash
}

func withFlash(file string, flash *chip.Flash) firmware {
	return firmware{file: file, adjust: func(config *chip.Config) { config.Flash = flash }}
}

func TestSPIFFS(t *testing.T) {
	flash := seededFlash(t)
	for _, sanitized := range []bool{false, true} {
		// The second clone must show nothing of what the first went through.
		f := withFlash("spiffs.c", flash.Clone())
		f.sanitized = sanitized
		f.passes(t)
	}
}

func TestNVS(t *testing.T) { firmware{file: "nvs.c"}.passes(t) }

func TestHashesAndBase64(t *testing.T) { firmware{file: "crypto.c"}.passes(t) }

func TestCLibraryIsTheChips(t *testing.T) { firmware{file: "libc.c"}.passes(t) }

func TestPowerCutKeepsTheFlashButNotTheDate(t *testing.T) {
	withFlash("remember.c", seededFlash(t)).run(t, func(b *bench) {
		b.await("boots=0 seeded=1 size=0 hour=0\n")
		b.await("boots=1 seeded=0 size=1 hour=7\nDONE")
		b.Expect(b.Off(t.Context())).To(Succeed())
		b.Expect(b.On(t.Context())).To(Succeed())
		b.await("boots=2 seeded=0 size=2 hour=0\n")
	})
}

func TestFlashInAFolderOutlivesItsProcess(t *testing.T) {
	g, parent := NewWithT(t), t.TempDir()
	dir := filepath.Join(parent, "flash")
	g.Expect(os.CopyFS(filepath.Join(dir, "spiffs"), seedFiles)).To(Succeed())
	for _, found := range []string{"boots=0 seeded=1 size=0", "boots=2 seeded=0 size=2"} {
		flash, err := chip.OpenFlash(dir)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(withFlash("remember.c", flash).passes(t)).To(ContainSubstring(found))
	}
	g.Expect(os.ReadDir(parent)).To(HaveLen(1), "a name with .. led out of the folder")

	flash, err := chip.OpenFlash(dir)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.RemoveAll(dir)).To(Succeed())
	withFlash("remember.c", flash).run(t, func(b *bench) {
		b.Eventually(func() (fault error) {
			b.config.Clock.Do(0, func() { fault = b.fault })
			return fault
		}).WithTimeout(patience).Should(MatchError(ContainSubstring("keep the flash")))
	})
}
