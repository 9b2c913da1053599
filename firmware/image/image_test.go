package image_test

import (
	"bytes"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	. "github.com/onsi/gomega"

	"meshbench/firmware/image"
	"meshbench/firmware/testenv"
	"meshbench/firmware/wire"
)

func padded(text string, size int) string { return text + strings.Repeat("\x00", size-len(text)) }

func TestParseAppReadsTheDocumentedLayout(t *testing.T) {
	g := NewWithT(t)
	header, _ := hex.DecodeString("e905024f" + "d8853740" + "ee000000" + "0900" + "00000063000000000000" + "2000123c" + "f0a20400")
	data := string(header) + padded("\x32\x54\xcd\xab", 16) + padded("v1.2-3-g5818df3", 32) + padded("ESPAgent", 32) +
		padded("09:41:07", 16) + padded("Jun 19 2026", 16) + padded("v6.1-dev", 32) + strings.Repeat("\xab", 32)

	g.Expect(image.ParseApp([]byte(data))).To(Equal(image.App{
		Chip: "esp32s3", Project: "ESPAgent", Version: "v1.2-3-g5818df3", Date: "Jun 19 2026", Time: "09:41:07",
		IDFVersion: "v6.1-dev", ELFSHA256: strings.Repeat("ab", 32), Size: 208,
	}))
}

func TestParseAppNamesWhatItWasGiven(t *testing.T) {
	app := testenv.App("v1", nil)
	for data, cause := range map[string]string{
		"":                       "0xE9",
		"\x7fELF\x01":            "is an ELF file",
		string(app[:100]):        "cut short",
		padded("\xe9 boot", 400): "bootloader",
	} {
		_, err := image.ParseApp([]byte(data))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(cause)))
	}
}

func TestDamageIsFound(t *testing.T) {
	g := NewWithT(t)
	app := testenv.App("v1", nil)
	g.Expect(image.ParseApp(app)).To(HaveField("Damage", ""))
	g.Expect(image.ParseApp(app[:len(app)-1])).To(HaveField("Damage", ContainSubstring("cut short")))
	app[250]++
	g.Expect(image.ParseApp(app)).To(HaveField("Damage", ContainSubstring("SHA-256")))
}

func TestConfirmBoot(t *testing.T) {
	g := NewWithT(t)
	app := image.App{ELFSHA256: "0123456789abcdef0123"}
	g.Expect(app.ConfirmBoot("012345678...")).To(Succeed())
	g.Expect(app.ConfirmBoot("112345678...")).To(MatchError(ContainSubstring("another build")))
	g.Expect(app.ConfirmBoot("")).To(MatchError(ContainSubstring("cannot be confirmed")))
}

func mesh(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for _, role := range wire.MeshRoles() {
		testenv.IDFBuild(t, filepath.Join(dir, role.Short()), role.Short())
	}
	return dir
}

func open(t *testing.T, path string) *image.Firmware {
	t.Helper()
	firmware, err := image.Open(path)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return firmware
}

func TestIDCoversEveryImageAndNoPath(t *testing.T) {
	g := NewWithT(t)
	id := open(t, mesh(t)).ID
	g.Expect(open(t, mesh(t)).ID).To(Equal(id))
	for _, name := range []string{"guardian/spiffs.bin", "sensor/bootloader/bootloader.bin"} {
		dir := mesh(t)
		testenv.Write(t, dir, map[string]string{name: "changed"})
		g.Expect(open(t, dir).ID).NotTo(Equal(id), name)
	}
}

func TestOpenFindsEachRolesBuild(t *testing.T) {
	g := NewWithT(t)
	dir := mesh(t)
	g.Expect(os.RemoveAll(filepath.Join(dir, "control"))).To(Succeed())
	firmware := open(t, dir)
	g.Expect(firmware.For(wire.Sensor)).To(And(HaveField("Version", "sensor"), HaveField("Capacity", int64(testenv.AppCapacity))))
	g.Expect(firmware.For(wire.Control)).Error().To(MatchError(ContainSubstring("control/")))
}

func TestOpenTakesAProjectOrALoneImage(t *testing.T) {
	g := NewWithT(t)
	project := t.TempDir()
	build := testenv.IDFBuild(t, filepath.Join(project, "build"), "v7")
	g.Expect(open(t, project).Builds[0].Flashable()).To(Succeed())
	g.Expect(open(t, filepath.Join(build, "ESPAgent.bin")).Builds[0].Flashable()).To(MatchError(ContainSubstring("lone app image")))
	g.Expect(image.Open(t.TempDir())).Error().To(MatchError(ContainSubstring("flasher_args.json")))
}

func TestAnImageLargerThanItsPartitionIsNotFlashable(t *testing.T) {
	dir := testenv.IDFBuild(t, t.TempDir(), "v1")
	testenv.Write(t, dir, map[string]string{"ESPAgent.bin": padded(string(testenv.App("v1", nil)), testenv.AppCapacity+1)})
	NewWithT(t).Expect(open(t, dir).Builds[0].Flashable()).To(MatchError(ContainSubstring("partition ota_0 holds 32768")))
}

func TestABuildForEncryptedFlashIsNotFlashable(t *testing.T) {
	dir := testenv.IDFBuild(t, t.TempDir(), "v1")
	testenv.Write(t, dir, map[string]string{
		image.Manifest: `{"flash_files": {"0x20000": "ESPAgent.bin"}, "app": {"file": "ESPAgent.bin", "encrypted": "true"}}`,
	})
	NewWithT(t).Expect(open(t, dir).Builds[0].Flashable()).To(MatchError(ContainSubstring("encrypted flash")))
}

func FuzzParseApp(f *testing.F) {
	sound := testenv.App("v1", nil)
	f.Add(sound)
	f.Add(testenv.App("\x1b[2J\xff", nil))
	f.Add(append(bytes.Clone(sound[:28]), append([]byte{0xff, 0xff, 0xff, 0xff}, sound[32:]...)...))
	f.Fuzz(func(t *testing.T, data []byte) {
		app, err := image.ParseApp(data)
		if err != nil {
			return
		}
		if text := app.Project + app.Version + app.Date + app.Time + app.IDFVersion; strings.ContainsFunc(text, unicode.IsControl) {
			t.Errorf("%q could steer a terminal", text)
		}
		if app.Damage == "" && data[23] == 1 {
			changed := bytes.Clone(data)
			changed[2]++ // the flash mode, which only the digest covers
			if again, _ := image.ParseApp(changed); again.Damage == "" {
				t.Error("a changed image passes for sound")
			}
		}
		if err := app.ConfirmBoot(app.ELFSHA256[:9] + "..."); err != nil {
			t.Error(err)
		}
	})
}

// A build that may be flashed is the same each time it is read, and writes no byte twice.
func FuzzBuildFolder(f *testing.F) {
	dir := testenv.IDFBuild(f, f.TempDir(), "v1")
	const table = "partition_table/partition-table.bin"
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(dir, name))
		NewWithT(f).Expect(err).NotTo(HaveOccurred())
		return string(data)
	}
	for _, offset := range []string{"0x28000", "0x20010", "131072", "0x", "0xffffffff"} {
		f.Add(strings.Replace(read(image.Manifest), "0x28000", offset, 1), read(table))
	}
	f.Fuzz(func(t *testing.T, manifest, partitions string) {
		if strings.Contains(manifest, `"/`) || strings.Contains(manifest, "..") || strings.Contains(manifest, `\`) {
			return // It could name a file outside the folder.
		}
		testenv.Write(t, dir, map[string]string{image.Manifest: manifest, table: partitions})
		firmware, err := image.Open(dir)
		if err != nil || firmware.Builds[0].Flashable() != nil {
			return
		}
		g, end := NewWithT(t), int64(0)
		g.Expect(image.Open(dir)).To(Equal(firmware))
		for _, file := range firmware.Builds[0].Files {
			g.Expect(file.Offset).To(BeNumerically(">=", end), file.Path)
			end = file.Offset + file.Size
		}
	})
}
