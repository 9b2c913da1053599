package step

import (
	"strings"

	"meshbench/firmware/chip"
	"meshbench/firmware/wire"
	"meshbench/rig"
)

// Flash puts a file of any size on the Coordinator, as if it had been in the image.
// Like the two steps below it needs a simulation, and the firmware is not told.
func (t *Trial) Flash(path, content string) { t.Must(t.files().Write(nameInFlash(path), content)) }

// Flashed is what one of the Coordinator's files holds, whatever read_file would say.
func (t *Trial) Flashed(path string) string { return t.files().Read(nameInFlash(path)) }

// Erase removes the Coordinator's files whose paths start with prefix.
func (t *Trial) Erase(prefix string) { t.Must(t.files().Erase(nameInFlash(prefix))) }

func (t *Trial) files() *chip.Files {
	t.Require(rig.NeedSimulation)
	return t.Board(wire.Coordinator).Files
}

func nameInFlash(path string) string { return strings.TrimPrefix(path, "/spiffs/") }
