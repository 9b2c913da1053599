package testenv

import (
	"crypto/sha256"
	_ "embed"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Where [IDFBuild] puts things in flash. The table is a small one, for speed.
const (
	NVSOffset    = 0x9000
	AppOffset    = 0x20000
	AppCapacity  = 0x8000
	SPIFFSOffset = 0x28000
	FlashSize    = 0x40000
)

// manifest spells its options both ways: ESP-IDF 6 uses hyphens, and 5 underscores.
const manifest = `{
    "write_flash_args" : [ "--flash-mode", "dio", "--flash-size", "16MB", "--flash_freq", "80m" ],
    "flash_files" : {
        "0x0" : "bootloader/bootloader.bin",
        "0x20000" : "ESPAgent.bin",
        "0x8000" : "partition_table/partition-table.bin",
        "0x28000" : "spiffs.bin"
    },
    "app" : { "offset" : "0x20000", "file" : "ESPAgent.bin", "encrypted" : "false" }
}`

var (
	//go:embed esptool.sh
	esptoolScript string
	//go:embed idf.sh
	idfScript string
)

// App returns an ESP32-S3 app image of one segment, made from the given ELF file.
func App(version string, elf []byte) []byte {
	const description, segmentSize = 32, 256
	app := make([]byte, description+segmentSize+16)
	app[0], app[1], app[12], app[23] = 0xE9, 1, 9, 1
	binary.LittleEndian.PutUint32(app[28:], segmentSize)
	elfHash := sha256.Sum256(elf)
	for offset, field := range map[int]string{
		0: "\x32\x54\xCD\xAB", 16: version, 48: "ESPAgent", 80: "10:20:30", 96: "Jun 19 2026", 112: "v6.1", 144: string(elfHash[:]),
	} {
		copy(app[description+offset:], field)
	}
	digest := sha256.Sum256(app)
	return append(app, digest[:]...)
}

// IDFBuild writes an ESP-IDF build folder, and returns dir. Its ELF file holds just the version.
func IDFBuild(tb testing.TB, dir, version string) string {
	tb.Helper()
	table := partition("nvs", 1, NVSOffset, 0x6000) + partition("ota_0", 0, AppOffset, AppCapacity) +
		partition("spiffs", 1, SPIFFSOffset, FlashSize-SPIFFSOffset)
	Write(tb, dir, map[string]string{
		"flasher_args.json":                   manifest,
		"bootloader/bootloader.bin":           "\xE9 bootloader",
		"partition_table/partition-table.bin": table + strings.Repeat("\xFF", 32),
		"ESPAgent.bin":                        string(App(version, []byte(version))),
		"ESPAgent.elf":                        version,
		"spiffs.bin":                          "files of " + version,
	})
	return dir
}

func partition(name string, kind byte, offset, size uint32) string {
	entry := binary.LittleEndian.AppendUint32([]byte{0xAA, 0x50, kind, 0}, offset)
	entry = binary.LittleEndian.AppendUint32(entry, size)
	return string(entry) + name + strings.Repeat("\x00", 20-len(name))
}

// Write creates files, by their paths under dir.
func Write(tb testing.TB, dir string, files map[string]string) {
	tb.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			tb.Fatal(err)
		}
		_ = os.Remove(path) // Overwriting in place waits for the disk.
		if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
			tb.Fatal(err)
		}
	}
}

// Esptool returns the path of a stand-in for esptool of a version such as "4.8.1".
// It opens no port. Beside it, the board on port /dev/NAME is the file NAME.flash,
// at first full of the letter "o". NAME.calls lists what was asked of it, and
// NAME.baud has the last speed. While a file NAME.fail exists, the command that
// it names fails.
func Esptool(tb testing.TB, version string) string {
	tb.Helper()
	dir := tb.TempDir()
	Write(tb, dir, map[string]string{"esptool": esptoolScript, "version": version})
	return filepath.Join(dir, "esptool")
}

// IDF returns the path of a stand-in for idf.py, which needs cc. It compiles and
// runs main/*.c, and packs what that prints, then spiffs_data/, into spiffs.bin.
func IDF(tb testing.TB) string {
	tb.Helper()
	dir := tb.TempDir()
	Write(tb, dir, map[string]string{"idf.py": idfScript})
	IDFBuild(tb, filepath.Join(dir, "template"), "lab")
	return filepath.Join(dir, "idf.py")
}
