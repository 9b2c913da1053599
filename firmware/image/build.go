package image

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"meshbench/firmware/userfile"
	"meshbench/firmware/wire"
)

// Manifest is the file in which ESP-IDF lists what to flash.
const Manifest = "flasher_args.json"

// MaxFileBytes is the size of the largest file that a build may list.
const MaxFileBytes = 32 << 20

// Build is the output of one ESP-IDF build, or a lone app image.
type Build struct {
	// Role is empty unless the build came from a folder named for one.
	Role wire.Role `json:"role,omitempty"`
	// ID covers every file that is flashed, and where it goes.
	ID string `json:"id"`
	App
	// Offset is the app's place in flash, or zero for a lone app image.
	Offset int64 `json:"offset,omitempty"`
	// Capacity is the size of the app's partition, or zero if that is unknown.
	Capacity int64 `json:"partition_size,omitempty"`
	// ELF is the path of the app's ELF file, if the build has one.
	ELF string `json:"elf,omitempty"`
	// Files are in flash order. A lone app image has none.
	Files      []File      `json:"files,omitempty"`
	Partitions []Partition `json:"partitions,omitempty"`
	// WriteArgs are the options that the build wants esptool to write with.
	WriteArgs []string `json:"-"`
	// Encrypted marks a build for a board whose flash is encrypted.
	Encrypted bool `json:"encrypted,omitempty"`
	// BurnsEFuses is the evidence, if there is any, that its first boot changes a board for good.
	BurnsEFuses string `json:"burns_efuses,omitempty"`
}

// File is one image, and its place in flash.
type File struct {
	Path   string `json:"path"`
	Offset int64  `json:"offset"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	// Partition is zero for the bootloader and the partition table.
	Partition Partition `json:"partition,omitzero"`
}

type manifest struct {
	WriteArgs []string          `json:"write_flash_args"`
	Files     map[string]string `json:"flash_files"`
	App       struct {
		File      string `json:"file"`
		Encrypted string `json:"encrypted"`
	} `json:"app"`
}

// Flashable says why the build must not be written to a board, or returns nil.
func (b Build) Flashable() error {
	if len(b.Files) == 0 {
		return errors.New("a lone app image does not say where it belongs; name its build folder")
	}
	if b.BurnsEFuses != "" {
		return fmt.Errorf("the build burns eFuses on its first boot, which no restore can undo (%s); make one for the bench without that", b.BurnsEFuses)
	}
	if b.Encrypted {
		return errors.New("the build is for encrypted flash, where a plain write would not boot; flash it with idf.py")
	}
	return b.Check()
}

// Check says why the build would not boot, or returns nil.
func (b Build) Check() error {
	if b.Damage != "" {
		return fmt.Errorf("%s: %s", cmp.Or(b.Role.Short(), b.Project), b.Damage)
	}
	var last File
	for _, f := range b.Files {
		if p := f.Partition; p.Size > 0 && f.Size > p.Size {
			return fmt.Errorf("%s has %d bytes, but partition %s holds %d", f.Path, f.Size, p.Name, p.Size)
		}
		if f.Offset < last.Offset+last.Size {
			return fmt.Errorf("%s, at %#x, overlaps %s", f.Path, f.Offset, last.Path)
		}
		last = f
	}
	return nil
}

func openApp(path string) (Build, error) {
	data, err := readFile(path)
	if err != nil {
		return Build{}, err
	}
	app, err := ParseApp(data)
	if err != nil {
		return Build{}, fmt.Errorf("%s %w", path, err)
	}
	build := Build{ID: shortID(data), App: app}
	if elf := strings.TrimSuffix(path, filepath.Ext(path)) + ".elf"; exists(elf) {
		build.ELF = elf
	}
	return build, nil
}

func openBuild(dir string) (Build, error) {
	m, err := readManifest(filepath.Join(dir, Manifest))
	if err != nil {
		return Build{}, err
	}
	appPath := within(dir, m.App.File)
	build, err := openApp(appPath)
	if err != nil {
		return Build{}, err
	}
	build.WriteArgs, build.Encrypted = m.WriteArgs, m.App.Encrypted == "true"
	if build.BurnsEFuses, err = burningOption(dir); err != nil {
		return Build{}, err
	}
	for _, offset := range slices.Sorted(maps.Keys(m.Files)) {
		if err := build.addFile(offset, within(dir, m.Files[offset])); err != nil {
			return Build{}, err
		}
	}
	slices.SortFunc(build.Files, func(a, b File) int { return cmp.Compare(a.Offset, b.Offset) })

	var content []byte
	for i := range build.Files {
		f := &build.Files[i]
		if p := slices.IndexFunc(build.Partitions, func(p Partition) bool { return p.Offset == f.Offset }); p >= 0 {
			f.Partition = build.Partitions[p]
		}
		if f.Path == appPath {
			build.Offset, build.Capacity = f.Offset, f.Partition.Size
		}
		content = fmt.Appendln(content, f.Offset, f.SHA256)
	}
	build.ID = shortID(content)
	return build, nil
}

func (b *Build) addFile(offsetText, path string) error {
	offset, err := strconv.ParseUint(offsetText, 0, 32)
	if err != nil {
		return fmt.Errorf("%s: %s gives it the offset %q", path, Manifest, offsetText)
	}
	data, err := readFile(path)
	if err != nil {
		return err
	}
	if line := burningLogLine(data); line != "" && offset <= lastBootloaderOffset {
		b.BurnsEFuses = cmp.Or(b.BurnsEFuses, fmt.Sprintf("its bootloader has the log line %q", line))
	}
	b.Partitions = append(b.Partitions, parsePartitions(data)...)
	b.Files = append(b.Files, File{Path: path, Offset: int64(offset), Size: int64(len(data)), SHA256: fmt.Sprintf("%x", sha256.Sum256(data))})
	return nil
}

func readManifest(path string) (manifest, error) {
	var m manifest
	data, err := readFile(path)
	if err != nil {
		return m, err
	}
	if err := json.Unmarshal(data, &m); err != nil {
		return m, fmt.Errorf("%s: %w", path, err)
	}
	for _, name := range m.Files {
		if name == m.App.File {
			return m, nil
		}
	}
	return m, fmt.Errorf("%s: flash_files does not list the app that app.file names", path)
}

// within resolves a name from the manifest, where a prebuilt image's is absolute.
func within(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

func readFile(path string) ([]byte, error) {
	data, err := userfile.ReadUpTo(path, MaxFileBytes)
	if len(data) > MaxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, MaxFileBytes>>20)
	}
	return data, err
}
