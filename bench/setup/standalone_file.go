package setup

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"meshbench/bench/config/rigfile"
	"meshbench/firmware/wire"
)

const (
	// standaloneHeader begins the rig file of a Standalone rig.
	standaloneHeader = "# Written by `meshbench rig up`, and good for as long as it runs.\n"
	// standaloneFolder begins the name of a Standalone rig's private folder.
	standaloneFolder = "meshbench-rig-"
	socketName       = "power"
)

// CheckStandalone refuses the file of a Standalone rig that has ended, or a copy of it.
// The system gives its ptys' names to the next terminals, such as a user's shell.
func CheckStandalone(file rigfile.File) error {
	socket := standaloneSocket(file)
	if socket == "" {
		return nil
	}
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return fmt.Errorf("the `meshbench rig up` that wrote the rig file does not answer, so its ports may be other programs' by now; start it again: %w", err)
	}
	return conn.Close()
}

// standaloneSocket finds the power switch of the Standalone rig that a file is for, or returns "".
func standaloneSocket(file rigfile.File) string {
	paths := []string{file.MeshKey.File}
	for _, board := range file.Boards {
		if _, arguments, ok := strings.Cut(board.Power.On, " rig switch "); ok {
			paths = append(paths, strings.TrimPrefix(arguments, "'"))
		}
	}
	for _, path := range paths {
		if parent, rest, ok := strings.Cut(path, "/"+standaloneFolder); ok {
			if id, _, _ := strings.Cut(rest, "/"); id != "" && strings.Trim(id, "0123456789") == "" {
				return filepath.Join(parent, standaloneFolder+id, socketName)
			}
		}
	}
	return ""
}

// RemoveStandaloneFile clears the way for a Standalone rig's file. It removes an empty
// file, or an earlier rig's to which the user has added nothing.
func RemoveStandaloneFile(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file", path)
	case info.Size() > 0 && !isAsWritten(path):
		return fmt.Errorf("%s exists, and is not as rig up wrote it; remove it, or name another file", path)
	}
	return os.Remove(path)
}

// isAsWritten writes the file again from what differs between Standalone rigs, and compares.
func isAsWritten(path string) bool {
	text, err := os.ReadFile(path)
	if err != nil {
		return false
	}
	file, err := rigfile.Read(path)
	if err != nil || standaloneSocket(file) == "" {
		return false
	}
	again, err := standaloneText(file)
	return err == nil && bytes.Equal(text, again)
}

// standaloneText is the rig file for the boards, addresses and keys of a Standalone rig.
func standaloneText(of rigfile.File) ([]byte, error) {
	file := rigfile.File{
		Name: of.Name, Boards: of.Boards, Broker: of.Broker, Serve: of.Serve, MeshKey: of.MeshKey, PreviousMeshKey: of.PreviousMeshKey,
		Private: true, ListenFirst: new(time.Duration(0)), Fixtures: true, AnyPin: true,
	}
	text, err := file.Marshal()
	if file.Name == standaloneName(wire.Instant) {
		text = append(text, "dialect:\n  loop_period: 0s\n  command_gap: 0s\n  patience: 5s\n"...)
	}
	return append([]byte(standaloneHeader), text...), err
}

func standaloneName(timing wire.Timing) string { return fmt.Sprintf("rig up, %s timing", timing) }
