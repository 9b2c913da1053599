package flash

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/renameio/v2"

	"meshbench/firmware/image"
)

// session is the work on one board.
type session struct {
	tool esptool
	port string
	say  func(step string)
	// dir is the board's private folder, once its MAC is known.
	dir string
}

// visit identifies the board, runs work, and restarts the board whatever happens.
func (s session) visit(ctx context.Context, root string, r *Result, work func(session, *Result) error) (err error) {
	raw := strings.HasPrefix(s.port, rawScheme)
	output, err := s.tool.call(ctx, s.port, "no_reset", "read_mac")
	if _, refused := errors.AsType[*exec.ExitError](err); refused && raw {
		return fmt.Errorf("%w\na tcp:// console has no reset lines: hold BOOT and press RESET first", err)
	}
	if err != nil {
		return err
	}
	defer func() {
		if _, resetErr := s.tool.call(context.WithoutCancel(ctx), s.port, "hard_reset", "read_mac"); err == nil {
			err = resetErr
		}
		if raw {
			s.say("press RESET to leave the loader")
		}
	}()
	mac := regexp.MustCompile(`MAC:\s+((?:[[:xdigit:]]{2}:){5,7}[[:xdigit:]]{2})`).FindStringSubmatch(output)
	if mac == nil {
		return errors.New("esptool printed no MAC address")
	}
	r.MAC = strings.ToLower(mac[1])
	s.dir = filepath.Join(root, strings.ReplaceAll(r.MAC, ":", "-"))
	return work(s, r)
}

// do runs a command and leaves the board in its loader, so that the app cannot
// change the flash between two steps.
func (s session) do(ctx context.Context, command string, args ...string) error {
	_, err := s.tool.call(ctx, s.port, "no_reset", command, args...)
	return err
}

// holds reports whether the board already has the build. Code is compared with
// the flash itself. A running board rewrites its data partitions, so for those
// the note of what was last written has to do.
func (s session) holds(ctx context.Context, build image.Build) bool {
	if s.installed().Build != build.ID {
		return false
	}
	var args []string
	for i, arg := range build.WriteArgs {
		// Only these change the bytes, by patching the bootloader's header.
		if strings.HasPrefix(arg, "--flash") && i+1 < len(build.WriteArgs) {
			args = append(args, s.tool.spell(arg), build.WriteArgs[i+1])
		}
	}
	for _, file := range build.Files {
		if !file.Partition.Data {
			args = append(args, hex(file.Offset), file.Path)
		}
	}
	return s.do(ctx, "verify_flash", args...) == nil
}

func (s session) install(ctx context.Context, build image.Build) error {
	if err := s.backUp(ctx, affectedEnd(build)); err != nil {
		return fmt.Errorf("nothing was written, for want of a backup: %w", err)
	}
	var args []string
	for _, arg := range build.WriteArgs {
		args = append(args, s.tool.spell(arg))
	}
	for _, file := range build.Files {
		args = append(args, hex(file.Offset), file.Path)
	}
	s.say("writing build " + build.ID)
	if err := s.write(ctx, args...); err != nil {
		return err
	}
	note, err := json.Marshal(installation{Build: build.ID, AppOffset: build.Offset, ELFSHA256: build.ELFSHA256})
	if err != nil {
		return err
	}
	return renameio.WriteFile(s.path(installedFile), note, 0o600)
}

// installation is the note of what was last written to a board.
type installation struct {
	Build     string `json:"build"`
	AppOffset int64  `json:"app_offset"`
	ELFSHA256 string `json:"elf_sha256"`
}

// installed is zero unless the last write is known to have finished.
func (s session) installed() installation {
	var note installation
	if data, err := os.ReadFile(s.path(installedFile)); err != nil || json.Unmarshal(data, &note) != nil {
		return installation{}
	}
	return note
}

// write first forgets what the board holds, in case it fails half way.
func (s session) write(ctx context.Context, args ...string) error {
	if err := os.RemoveAll(s.path(installedFile)); err != nil {
		return err
	}
	return s.do(ctx, "write_flash", args...)
}

func hex(n int64) string { return fmt.Sprintf("%#x", n) }
