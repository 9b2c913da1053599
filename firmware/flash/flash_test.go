package flash_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/flash"
	"meshbench/firmware/image"
	"meshbench/firmware/testenv"
	"meshbench/firmware/wire"
)

// bench is a Sensor and a Control board behind a stand-in esptool.
type bench struct {
	*WithT
	t       *testing.T
	flasher flash.Flasher
	boards  []flash.Board
}

func newBench(t *testing.T, version string) bench {
	t.Helper()
	t.Parallel()
	return bench{
		WithT: NewWithT(t), t: t,
		flasher: flash.Flasher{Esptool: testenv.Esptool(t, version), BackupDir: filepath.Join(t.TempDir(), "boards")},
		boards:  []flash.Board{{Port: "bench/a", Role: wire.Sensor}, {Port: "bench/b", Role: wire.Control}},
	}
}

func (b bench) firmware(version string) *image.Firmware {
	dir := b.t.TempDir()
	testenv.IDFBuild(b.t, filepath.Join(dir, "sensor"), "sensor "+version)
	testenv.IDFBuild(b.t, filepath.Join(dir, "control"), "control "+version)
	firmware, err := image.Open(dir)
	b.Expect(err).NotTo(HaveOccurred())
	return firmware
}

func (b bench) flash(version string) ([]flash.Result, error) {
	return b.flasher.Flash(b.t.Context(), b.firmware(version), b.boards)
}

func (b bench) restore() ([]flash.Result, error) {
	return b.flasher.Restore(b.t.Context(), []string{"bench/a"})
}

func (b bench) read(name string) []byte {
	data, err := os.ReadFile(filepath.Join(filepath.Dir(b.flasher.Esptool), name))
	b.Expect(err).NotTo(HaveOccurred())
	return data
}

func (b bench) write(name, content string) {
	testenv.Write(b.t, filepath.Dir(b.flasher.Esptool), map[string]string{name: content})
}

// overwrite changes board a's flash behind the flasher's back.
func (b bench) overwrite(offset int, data []byte) []byte {
	content := b.read("a.flash")
	copy(content[offset:], data)
	b.write("a.flash", string(content))
	return content
}

func (b bench) runs(board string) string {
	app, _ := image.ParseApp(b.read(board + ".flash")[testenv.AppOffset:])
	return app.Version
}

func (b bench) holds(content []byte) bool { return bytes.Equal(b.read("a.flash"), content) }

var (
	original   = bytes.Repeat([]byte("o"), testenv.FlashSize)
	allWritten = HaveEach(HaveField("Written", true))
)

func TestEachBoardGetsItsRoleAndIsRestarted(t *testing.T) {
	for _, version := range []string{"4.8.1", "5.1.0"} {
		t.Run(version, func(t *testing.T) {
			b := newBench(t, version)
			b.Expect(b.flash("v1")).To(allWritten)
			b.Expect([]string{b.runs("a"), b.runs("b")}).To(HaveExactElements("sensor v1", "control v1"))
			b.Expect(string(b.read("a.calls"))).To(Equal("read-mac no-reset\nread-flash no-reset\nwrite-flash no-reset\nread-mac hard-reset\n"))

			b.overwrite(testenv.SPIFFSOffset, []byte("a chat history"))
			b.Expect(b.flash("v1")).To(HaveEach(HaveField("Written", false)))
		})
	}
}

func TestRestoreReturnsWhatWasThereBeforeTheFirstFlash(t *testing.T) {
	b := newBench(t, "5.1.0")
	b.Expect(b.flash("v1")).To(allWritten)
	b.overwrite(testenv.NVSOffset, []byte("a lab setting"))
	b.Expect(b.flash("v2")).To(allWritten)

	b.Expect(filepath.WalkDir(b.flasher.BackupDir, func(path string, entry fs.DirEntry, _ error) error {
		info, err := entry.Info()
		b.Expect(info.Mode().Perm()&0o077).To(BeZero(), path)
		return err
	})).To(Succeed())
	b.Expect(b.restore()).To(allWritten)
	b.Expect(b.holds(original)).To(BeTrue())
	_, err := b.restore()
	b.Expect(err).To(MatchError(ContainSubstring("no backup")))
}

func TestABoardThatItsOwnerFlashedSinceIsBackedUpAgain(t *testing.T) {
	b := newBench(t, "5.1.0")
	b.Expect(b.flash("v1")).To(allWritten)
	owners := b.overwrite(testenv.AppOffset, testenv.App("own", []byte("own")))

	b.Expect(b.flash("v1")).To(HaveExactElements(HaveField("Written", true), HaveField("Written", false)))
	b.Expect(b.restore()).To(allWritten)
	b.Expect(b.holds(owners)).To(BeTrue())
}

func TestNothingIsWrittenWithoutABackup(t *testing.T) {
	b := newBench(t, "5.1.0")
	b.write("a.fail", "read-flash")
	_, err := b.flash("v1")
	b.Expect(err).To(MatchError(And(HavePrefix("bench/a: nothing was written"), ContainSubstring("\nA fatal error"))))
	b.Expect(b.holds(original)).To(BeTrue())
	b.Expect(string(b.read("a.calls"))).To(HaveSuffix("hard-reset\n"))
	b.Expect(b.runs("b")).To(Equal("control v1"))
}

func TestAFailedWriteKeepsTheFirstBackup(t *testing.T) {
	b := newBench(t, "5.1.0")
	b.Expect(b.flash("v1")).To(allWritten)
	b.write("a.fail", "write-flash")
	_, err := b.flash("v2")
	b.Expect(err).To(HaveOccurred())
	b.overwrite(testenv.AppOffset, []byte(strings.Repeat("\xff", 4096)))

	b.write("a.fail", "")
	b.Expect(b.flash("v1")).To(allWritten)
	b.Expect(b.restore()).To(allWritten)
	b.Expect(b.holds(original)).To(BeTrue())
}

func TestTheUsersSpeedHoldsExceptOverTCP(t *testing.T) {
	t.Setenv("ESPTOOL_BAUD", "230400")
	var steps []string
	b := bench{WithT: NewWithT(t), t: t, boards: []flash.Board{{Port: "bench/a", Role: wire.Sensor}, {Port: "tcp://b", Role: wire.Control}}}
	b.flasher = flash.Flasher{
		Esptool: testenv.Esptool(t, "5.1.0"), BackupDir: t.TempDir(),
		Progress: func(port, step string) { steps = append(steps, port+": "+step) },
	}
	b.Expect(b.flash("v1")).To(allWritten)
	b.Expect(string(b.read("a.baud")) + string(b.read("b.baud"))).To(Equal("230400\n115200\n"))
	b.Expect(steps).To(And(ContainElement(HavePrefix("tcp://b: press RESET")), Not(ContainElement(HavePrefix("bench/a: press")))))
}

func TestFlashRefusesWhatCannotGoOnTheBoards(t *testing.T) {
	b := newBench(t, "5.1.0")
	single, err := image.Open(testenv.IDFBuild(t, t.TempDir(), "v1"))
	b.Expect(err).NotTo(HaveOccurred())
	b.Expect(b.flasher.Flash(t.Context(), single, b.boards)).Error().To(MatchError(ContainSubstring("one for each")))
	b.Expect(b.flasher.Flash(t.Context(), b.firmware("v1"), []flash.Board{{Port: "c", Role: wire.Guardian}})).Error().To(MatchError(ContainSubstring("guardian/")))
	b.Expect(b.flasher.Flash(t.Context(), b.firmware("v1"), append(b.boards, b.boards[0]))).Error().To(MatchError(ContainSubstring("twice")))
	b.Expect(b.flasher.Flash(t.Context(), single, b.boards[:1])).Error().NotTo(HaveOccurred())
}
