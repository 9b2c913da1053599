// Package image reads ESP-IDF build output: what a build is, what it puts where
// in flash, and whether a board booted it.
package image

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"meshbench/firmware/wire"
)

// Firmware is the builds that a rig runs together.
type Firmware struct {
	// ID covers every image of every build, SPIFFS included, and no path or time.
	ID     string  `json:"id"`
	Builds []Build `json:"builds"`
}

// Open reads an app image, a build folder, or a folder with a build for each of
// some roles: coordinator/, sensor/, control/ and guardian/, or edge/. A project
// folder stands for the build/ inside it.
func Open(path string) (*Firmware, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return single(openApp(path))
	}
	firmware, err := openRoles(path)
	if err != nil || len(firmware.Builds) > 0 {
		return firmware, err
	}
	if dir := buildDir(path); exists(filepath.Join(dir, Manifest)) {
		return single(openBuild(dir))
	}
	return nil, fmt.Errorf("%s has no %s, and no build in coordinator/, sensor/, control/, guardian/ or edge/", path, Manifest)
}

// For returns the build for a role. A single build that names no role is
// returned for any.
func (f *Firmware) For(role wire.Role) (Build, error) {
	for _, build := range f.Builds {
		if build.Role == role || build.Role == "" {
			return build, nil
		}
	}
	return Build{}, fmt.Errorf("the firmware has no build in %s/", role.Short())
}

func single(build Build, err error) (*Firmware, error) {
	if err != nil {
		return nil, err
	}
	return &Firmware{ID: build.ID, Builds: []Build{build}}, nil
}

func openRoles(path string) (*Firmware, error) {
	var firmware Firmware
	var content []byte
	for _, role := range wire.Roles() {
		dir := filepath.Join(path, role.Short())
		if !exists(dir) {
			continue
		}
		build, err := openBuild(buildDir(dir))
		if err != nil {
			return nil, err
		}
		build.Role = role
		firmware.Builds = append(firmware.Builds, build)
		content = fmt.Appendln(content, role, build.ID)
	}
	firmware.ID = shortID(content)
	return &firmware, nil
}

func buildDir(dir string) string {
	if inner := filepath.Join(dir, "build"); !exists(filepath.Join(dir, Manifest)) && exists(inner) {
		return inner
	}
	return dir
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func shortID(content []byte) string { return fmt.Sprintf("%.6x", sha256.Sum256(content)) }
