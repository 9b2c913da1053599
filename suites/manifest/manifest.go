// Package manifest is the suite for devices that a file in flash describes.
package manifest

import (
	"crypto/sha256"
	"fmt"
	"regexp"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"meshbench/firmware/wire"
	"meshbench/suites/engine"
	"meshbench/suites/step"
)

// Suite gathers the specs of this package, in the order of their files.
func Suite() engine.Suite {
	return engine.PackageSuite("manifest", "trust", "fields", "ranges", "reads", "i2c", "serial", "inputs", "controls", "outputs", "restore")
}

const (
	readTool    = "virtual_device_read"
	controlTool = "virtual_device_control"

	invalidArg   = "ESP_ERR_INVALID_ARG"
	invalidState = "ESP_ERR_INVALID_STATE"
	invalidSize  = "ESP_ERR_INVALID_SIZE"
	timedOut     = "ESP_ERR_TIMEOUT"

	// The pins of the manifests in fixtures/spiffs/devices.
	dataPin, clockPin, inputPin, analogPin = 6, 7, 8, 4
	levelPin, pwmPin                       = 38, 7
	selectPin                              = analogPin
)

func read(t *step.Trial, device string) step.Reply {
	return t.Tool(wire.Sensor, readTool, step.Args("").With("device", device))
}

func drive(t *step.Trial, device string, args step.Args) step.Reply {
	return t.Tool(wire.Control, controlTool, args.With("device", device))
}

// endWith matches a success whose text ends so.
func endWith(format string, args ...any) types.GomegaMatcher {
	return step.Return("^OK: .*" + regexp.QuoteMeta(fmt.Sprintf(format, args...)) + "$")
}

// releaseAfter makes a pin an input again when the trial ends, as a boot leaves it.
func releaseAfter(t *step.Trial, role wire.Role, pin int) {
	t.Cleanup(func() {
		t.Tool(role, "gpio_read", step.Args("").WithInt("pin", pin))
		t.Effects() // or the next trial would see this one
	})
}

// The draft is one device that specs rewrite, since no tool deletes a file.
const (
	draftName    = "bench_draft"
	draftPath    = "/spiffs/devices/" + draftName + ".json"
	draftSidecar = draftPath + ".sha256"

	draftInput step.Args = `{"manifest_version":1,"name":"bench_draft","role":"sensor_agent","permissions":["read"],"protocol":"gpio_input","pin":8}`
	// Its default level is the safe one.
	draftOutput step.Args = `{"manifest_version":1,"name":"bench_draft","role":"control_agent","permissions":["control"],` +
		`"protocol":"gpio_output","risk":"low_control","pin":38,"cooldown_ms":0}`
)

// draft is a manifest that a spec writes and tries on the Coordinator, the only board
// that may write files. Its files are emptied when the trial ends.
type draft struct{ t *step.Trial }

func newDraft(t *step.Trial) draft {
	d := draft{t}
	t.Cleanup(func() {
		d.write(draftPath, "")
		d.write(draftSidecar, "")
	})
	return d
}

func hashOf(manifest step.Args) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(manifest))) }

// install writes a manifest and its sidecar.
func (d draft) install(manifest step.Args) draft {
	d.write(draftPath, string(manifest))
	d.write(draftSidecar, hashOf(manifest)+"\n")
	return d
}

// write sends a file in pieces that fit a console line once they are escaped.
func (d draft) write(path, text string) {
	const pieceBytes, more = 72, "@"
	file := step.Args(`{"confirmed":true}`).With("path", path)
	tool, args, key := "write_file", file, "content"
	for {
		piece := text[:min(len(text), pieceBytes)]
		if text = text[len(piece):]; text != "" {
			piece += more
		}
		Expect(d.t.Tool(wire.Coordinator, tool, args.With(key, piece))).To(step.Return("^OK: .*" + path))
		if text == "" {
			return
		}
		tool, args, key = "edit_file", file.With("old_string", more), "new_string"
	}
}

func (d draft) read() step.Reply { return d.call(readTool) }

func (d draft) control() step.Reply { return d.call(controlTool) }

func (d draft) call(tool string) step.Reply {
	return d.t.Tool(wire.Coordinator, tool, step.Args(`{"local":true}`).With("device", draftName))
}

// mistake is a wrong value for one field, and the reason that it must be refused for.
type mistake struct {
	field  string
	value  step.Args
	reason string
}

// expectRejected makes each mistake in turn in a valid manifest.
func (d draft) expectRejected(tool string, valid step.Args, mistakes ...mistake) {
	for _, m := range mistakes {
		Expect(d.install(valid.WithJSON(m.field, m.value)).call(tool)).To(step.FailWith(invalidArg, m.reason))
	}
}
