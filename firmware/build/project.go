package build

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"meshbench/firmware/image"
	"meshbench/firmware/subprocess"
	"meshbench/firmware/wire"
)

const (
	spiffsDir = "spiffs_data"
	feishuURL = "https://" + wire.FeishuHost
)

// project is the scratch copy of the user's source.
type project string

func (p project) path(name string) string { return filepath.Join(string(p), name) }

// keepVersion gives the copy, which has no history, the version that ESP-IDF
// would have taken from git.
func (p project) keepVersion(ctx context.Context, source string) error {
	const versionFile = "version.txt"
	version, err := exec.CommandContext(ctx, "git", "-C", source, "describe", "--always", "--tags", "--dirty").Output()
	if err != nil || exists(p.path(versionFile)) {
		return nil
	}
	return writeFile(p.path(versionFile), version, 0o600)
}

// pack adds files to those that go into the SPIFFS image. They replace any of
// the same name, which could drive other pins than a scenario has declared.
func (p project) pack(files fs.FS) error {
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		return writeFile(filepath.Join(p.path(spiffsDir), name), data, 0o600)
	})
}

// redirectFeishu edits the C files, where Feishu's address is spelled out.
func (p project) redirectFeishu(url string) error {
	old, replacement := []byte(`"`+feishuURL), []byte(strings.TrimSuffix(literal(url), `"`))
	var found bool
	err := filepath.WalkDir(p.path("main"), func(path string, _ fs.DirEntry, err error) error {
		if ext := filepath.Ext(path); err != nil || ext != ".c" && ext != ".h" {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil || !bytes.Contains(text, old) {
			return err
		}
		found = true
		return os.WriteFile(path, bytes.ReplaceAll(text, old, replacement), 0o600)
	})
	if err == nil && !found {
		return fmt.Errorf("no C file under main/ names %s, so Feishu cannot be redirected", feishuURL)
	}
	return err
}

// compile builds with the given config header. All roles share one build folder,
// so that ESP-IDF itself is compiled once.
func (p project) compile(ctx context.Context, idf, header string) (output string, err error) {
	if err := writeFile(p.path(configHeader), []byte(header), 0o600); err != nil {
		return "", err
	}
	var log bytes.Buffer
	cmd := exec.CommandContext(ctx, idf, "build")
	cmd.Dir, cmd.Stdout, cmd.Stderr = string(p), &log, &log
	if !exists(p.path("sdkconfig")) {
		cmd.Env = append(cmd.Environ(), "IDF_TARGET=esp32s3")
	}
	err = subprocess.Run(ctx, cmd)
	return log.String(), err
}

// export copies what flashing and decoding a backtrace need out of the build folder.
func (p project) export(to string) error {
	dir := p.path("build")
	firmware, err := image.Open(dir)
	if err != nil {
		return err
	}
	build := firmware.Builds[0]
	if err := build.Flashable(); err != nil {
		return err
	}
	if build.ELF == "" {
		return errors.New("idf.py left no ELF file beside the app image")
	}
	for _, path := range exported(dir, build) {
		name, err := filepath.Rel(dir, path)
		if err != nil || !filepath.IsLocal(name) {
			return fmt.Errorf("the build flashes %s, which lies outside its build folder", path)
		}
		if err := copyFile(path, filepath.Join(to, name), 0o600); err != nil {
			return err
		}
	}
	return nil
}
