// Package flash writes firmware to boards with the user's esptool.
//
// The caller closes the boards' consoles first, since esptool needs the ports,
// and afterwards confirms the build from each board's boot lines:
//
//	firmware, err := image.Open(dir)
//	results, err := flash.Flasher{}.Flash(ctx, firmware, []flash.Board{{Port: port, Role: wire.Sensor}})
//	// Reopen the consoles and restart the boards.
//	err = results[0].Build.ConfirmBoot(hashFromBootLine)
//
// Before a board is first written, all of its flash that the build can touch is
// saved under the board's MAC address. [Flasher.Restore] puts it back.
package flash

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"meshbench/firmware/image"
	"meshbench/firmware/wire"
)

// Flasher drives esptool. The zero value is ready to use.
type Flasher struct {
	// Esptool is the program; empty means esptool or esptool.py on the PATH.
	Esptool string
	// Baud is the transfer speed; zero means $ESPTOOL_BAUD, or else 460800.
	Baud int
	// BackupDir holds the backups; empty means meshbench/boards under
	// $XDG_STATE_HOME or ~/.local/state.
	BackupDir string
	// Progress, if set, is told of each slow step, one call at a time.
	Progress func(port, step string)
}

// Board is a port, and the role whose build it gets. Port is a device,
// or tcp://host:port for a board that is already in its loader.
type Board struct {
	Port string
	Role wire.Role
}

// Result is what was done to one board.
type Result struct {
	Port, MAC string
	Build     image.Build
	// Written is false if the board already had the build.
	Written bool
}

// Flash gives each board its role's build, all at once, and restarts it. No
// board is touched unless every build is flashable. One board's failure does not stop the
// others, which would leave them half written.
func (f Flasher) Flash(ctx context.Context, firmware *image.Firmware, boards []Board) ([]Result, error) {
	results, err := plan(firmware, boards)
	if err != nil {
		return nil, err
	}
	return results, f.eachBoard(ctx, results, func(s session, r *Result) (err error) {
		if s.holds(ctx, r.Build) {
			return nil
		}
		err = s.install(ctx, r.Build)
		r.Written = err == nil
		return err
	})
}

// Restore returns each board to what it held before its first flash. The next
// flash then takes a new backup.
func (f Flasher) Restore(ctx context.Context, ports []string) ([]Result, error) {
	results := make([]Result, len(ports))
	for i, port := range ports {
		results[i].Port = port
	}
	return results, f.eachBoard(ctx, results, func(s session, r *Result) error {
		err := s.restore(ctx)
		r.Written = err == nil
		return err
	})
}

func plan(firmware *image.Firmware, boards []Board) ([]Result, error) {
	results := make([]Result, len(boards))
	for i, board := range boards {
		build, err := firmware.For(board.Role)
		if err == nil {
			err = build.Flashable()
		}
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", board.Port, err)
		case build.Role == "" && len(boards) > 1:
			return nil, errors.New("each role is a build of its own, so several boards need a folder with one for each")
		case slices.ContainsFunc(boards[:i], func(b Board) bool { return b.Port == board.Port || b.Role == board.Role }):
			return nil, fmt.Errorf("%s: its port or its role is given twice", board.Port)
		}
		results[i] = Result{Port: board.Port, Build: build}
	}
	return results, nil
}

// eachBoard runs work on every board at once, each in its loader.
func (f Flasher) eachBoard(ctx context.Context, results []Result, work func(session, *Result) error) error {
	tool, err := findEsptool(ctx, f.Esptool, f.Baud)
	if err != nil {
		return err
	}
	root, err := backupRoot(f.BackupDir)
	if err != nil {
		return err
	}
	var saying sync.Mutex
	errs := make([]error, len(results))
	var wg sync.WaitGroup
	for i := range results {
		r := &results[i]
		s := session{tool: tool, port: r.Port, say: func(step string) {
			saying.Lock()
			defer saying.Unlock()
			if f.Progress != nil {
				f.Progress(r.Port, step)
			}
		}}
		wg.Go(func() {
			if err := s.visit(ctx, root, r, work); err != nil {
				errs[i] = fmt.Errorf("%s: %w", r.Port, err)
			}
		})
	}
	wg.Wait()
	return errors.Join(errs...)
}
