package backtrace_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/backtrace"
	"meshbench/firmware/image"
	"meshbench/firmware/testenv"
)

// The first function lies apart from the rest, as one in IRAM does.
const source = `__attribute__((section(".iram"))) int read_sensor(int *pin) {
	return *pin;
}
int main(void) {
	return read_sensor(0);
}
`

func run(t testing.TB, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, program), args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), string(output))
	return string(output)
}

func compile(t testing.TB) (dir string, build image.Build) {
	t.Helper()
	g := NewWithT(t)
	dir = t.TempDir()
	testenv.Write(t, dir, map[string]string{"sensor.c": source})
	run(t, dir, "cc", "-g", "-no-pie", "-o", "app.elf", "sensor.c")
	elf, err := os.ReadFile(filepath.Join(dir, "app.elf"))
	g.Expect(err).NotTo(HaveOccurred())
	testenv.Write(t, dir, map[string]string{"app.bin": string(testenv.App("v1", elf))})
	firmware, err := image.Open(filepath.Join(dir, "app.bin"))
	g.Expect(err).NotTo(HaveOccurred())
	return dir, firmware.Builds[0]
}

func TestFramesAgreeWithAddr2line(t *testing.T) {
	g := NewWithT(t)
	dir, build := compile(t)
	decoder, err := backtrace.Open(build)
	g.Expect(err).NotTo(HaveOccurred())

	line, want := "Backtrace:", []string(nil)
	for _, symbol := range regexp.MustCompile(`(?m)^(\w+) T (?:main|read_sensor)$`).FindAllStringSubmatch(run(t, dir, "nm", "app.elf"), -1) {
		start, _ := strconv.ParseUint(symbol[1], 16, 32)
		for _, pc := range []uint64{start, start + 9} {
			line += fmt.Sprintf(" 0x%08x:0x3fca1230", pc)
			place := strings.Fields(run(t, dir, "addr2line", "-sfe", "app.elf", fmt.Sprintf("%x", pc)))
			want = append(want, fmt.Sprintf("0x%08x %s at %s", pc, place[0], place[1]))
		}
	}
	g.Expect(want).To(HaveLen(4))
	g.Expect(fmt.Sprint(decoder.Decode(line + " 0x40000abc:0x3fca1250 |<-CORRUPTED"))).To(Equal(fmt.Sprint(append(want, "0x40000abc ??"))))
}

func TestAnotherBuildsELFIsRefused(t *testing.T) {
	dir := testenv.IDFBuild(t, t.TempDir(), "v1")
	testenv.Write(t, dir, map[string]string{"ESPAgent.elf": "v2"})
	g := NewWithT(t)
	firmware, err := image.Open(dir)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(backtrace.Open(firmware.Builds[0])).Error().To(MatchError(ContainSubstring("not the ELF file that the app image was made from")))
}

// Whatever a log has put around and between them, each whole pair of addresses gives its frame.
func FuzzABacktraceAmidOtherText(f *testing.F) {
	f.Add("Backtrace:", " ", uint32(0x400d1234))
	f.Add("\x1b[0;31mBacktrace: 0x4", "", uint32(0))
	f.Add("", "I (5) wifi: 0x1:0x2\r\n", uint32(0x401000))
	_, build := compile(f)
	decoder, err := backtrace.Open(build)
	NewWithT(f).Expect(err).NotTo(HaveOccurred())
	f.Fuzz(func(t *testing.T, before, between string, pc uint32) {
		pair := fmt.Sprintf("0x%08x:0x3fca1230", pc)
		alone := decoder.Decode(pair)
		g := NewWithT(t)
		g.Expect(alone).To(HaveExactElements(HaveField("PC", uint64(pc))))
		if !strings.Contains(before+between, ":0x") {
			g.Expect(decoder.Decode(before + pair + between + pair)).To(HaveExactElements(alone[0], alone[0]))
		}
	})
}
