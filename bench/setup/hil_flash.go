package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"meshbench/bench/config/rigfile"
	"meshbench/bench/journal"
	"meshbench/firmware/backtrace"
	labbuild "meshbench/firmware/build"
	"meshbench/firmware/flash"
	"meshbench/firmware/image"
	"meshbench/firmware/wire"
	"meshbench/reports/report"
	"meshbench/rig"
	"meshbench/rig/hil"
)

// installation is firmware that the user asked to have flashed. It is nil if
// there is none, and confirm and blame then change nothing.
type installation struct {
	*image.Firmware
	label string
	// settings is nil unless it is a lab build.
	settings *labbuild.Settings
}

func openInstallation(dir string, boards int) (*installation, error) {
	firmware, err := image.Open(dir)
	switch {
	case err != nil && slices.Contains(Releases(), dir):
		return nil, fmt.Errorf("--firmware %s is an emulated release, which no board can run; `meshbench rig up --firmware %[1]s` starts it", dir)
	case err != nil:
		return nil, err
	case len(firmware.Builds) < boards:
		return nil, fmt.Errorf("each role is a build of its own, and %s has %d for %d boards", dir, len(firmware.Builds), boards)
	}
	for _, build := range firmware.Builds {
		if err := build.Flashable(); err != nil {
			return nil, fmt.Errorf("%s: %w", dir, err)
		}
	}
	settings, err := labbuild.Read(dir, firmware)
	return &installation{Firmware: firmware, label: cmp.Or(firmware.Builds[0].Version, filepath.Base(dir)), settings: settings}, err
}

func (in *installation) describe(d *Description) {
	d.Build = report.Build{ID: in.ID, Label: in.label}
	for _, build := range in.Builds {
		gauge := func(name string, better report.Direction, bytes int64) {
			d.Gauges = append(d.Gauges, journal.Series{
				Name: path.Join("image", build.Role.Short(), name), Unit: report.Bytes, Kind: report.Gauge, Better: better, Samples: []float64{float64(bytes)},
			})
		}
		gauge("size", report.Lower, build.Size)
		if build.Capacity > 0 {
			gauge("partition-free", report.Higher, build.Capacity-build.Size)
		}
	}
}

// equip adds to a rig what the firmware is known to offer.
func (in *installation) equip(setup *rig.Setup) {
	setup.Decode = in.decode
	if in.settings != nil {
		setup.Fixtures, setup.MeshKey = true, in.settings.MeshKey
	}
}

// booted finds the build whose ELF hash a board printed.
func (in *installation) booted(elfHash string) (image.Build, bool) {
	for _, build := range in.Builds {
		if build.ConfirmBoot(elfHash) == nil {
			return build, true
		}
	}
	return image.Build{}, false
}

func (in *installation) decode(elfHash, line string) string {
	build, ok := in.booted(elfHash)
	if !ok {
		return ""
	}
	decoder, err := backtrace.Open(build)
	if err != nil {
		return "calls that cannot be named: " + err.Error()
	}
	var calls []string
	for _, frame := range decoder.Decode(line) {
		calls = append(calls, frame.String())
	}
	return strings.Join(calls, ", called by ")
}

// confirm checks that each board booted its role's build, whatever esptool said.
func (in *installation) confirm(boards []*rig.Board) error {
	if in == nil {
		return nil
	}
	var errs []error
	for _, board := range boards {
		build, err := in.For(board.Identity().Role)
		if err == nil {
			err = build.ConfirmBoot(board.Vitals().ELFHash)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s, after flashing: %w", board, err))
		}
	}
	return errors.Join(errs...)
}

// blame marks a crash at boot with ErrFirmware if the flashed build crashed.
// Any other crash could be the bench's fault.
func (in *installation) blame(err error) error {
	crash, crashed := errors.AsType[rig.CrashError](err)
	if in == nil || !crashed {
		return err
	}
	if _, ours := in.booted(crash.ELFHash); !ours {
		return err
	}
	return fmt.Errorf("%w: %w", ErrFirmware, err)
}

func (l *hilLab) flash(ctx context.Context) error {
	ports := l.request.File.Ports()
	boards := make([]flash.Board, len(ports))
	var asking errgroup.Group
	for i, port := range ports {
		asking.Go(func() (err error) {
			boards[i].Port = string(port)
			boards[i].Role, err = l.roleToFlash(ctx, i)
			return err
		})
	}
	if err := asking.Wait(); err != nil {
		return err
	}
	flasher := flash.Flasher{Progress: func(port, step string) { fmt.Fprintf(l.request.Progress, "%s: %s\n", port, step) }}
	if _, err := flasher.Flash(ctx, l.install.Firmware, boards); err != nil {
		return err
	}
	for i, port := range ports {
		l.awaitFlashed(ctx, port, l.request.File.Boards[i].Power)
	}
	return nil
}

// awaitFlashed gives a port time to return, and a person time to press RESET on
// a board that neither esptool nor the bench can take out of its loader.
func (l *hilLab) awaitFlashed(ctx context.Context, port hil.Port, power rigfile.Power) {
	d := l.base.Dialect
	port.Await(ctx, d.Patience)
	if _, remote := port.Address(); remote && power == (rigfile.Power{}) {
		d.Patience = buttonPatience
		_, _ = hil.Ask(ctx, port, d) // attaching the board tells what is wrong with it
	}
}

// roleToFlash lets a board keep the role that it has, since its wiring suits that
// one and ports change names. It never guesses among several.
func (l *hilLab) roleToFlash(ctx context.Context, i int) (wire.Role, error) {
	if builds := l.install.Builds; len(builds) == 1 {
		return builds[0].Role, nil
	}
	port := l.request.File.Ports()[i]
	identity, err := hil.Ask(ctx, port, l.base.Dialect)
	switch stated := l.request.File.Boards[i].Role; {
	case slices.Contains(wire.MeshRoles(), identity.Role):
		return identity.Role, nil
	case stated != "":
		return rigfile.ParseRole(stated)
	}
	if _, lacking := l.install.For(identity.Role); err != nil || lacking != nil {
		return "", errors.Join(fmt.Errorf("%s names no role that the firmware has a build for; give it a role in the rig file", port), err)
	}
	return identity.Role, nil
}
