// Package manifest runs devices that are described by a file in flash, so that
// a new one needs no new firmware.
package manifest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"meshbench/firmware/board"
	"meshbench/firmware/node/flash"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

const (
	maxManifestBytes = 4094
	// byteOrderMark is hashed, but cJSON skips it.
	byteOrderMark = "\uFEFF"
	sidecarBytes  = 79
	// trustReasonBytes is where the firmware cuts a mismatch's second hash.
	trustReasonBytes = 159
)

var (
	deviceName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,47}$`)
	notHex     = regexp.MustCompile(`[^0-9a-f]`)
)

// Config is what Devices is built from.
type Config struct {
	Board   *board.Board
	System  *idf.System
	Flash   *flash.Flash
	Release profile.Manifests
	Tasks   *idf.Tasks
}

// Devices serves the manifests for one boot. It is safe for concurrent use.
type Devices struct {
	Config

	mu        sync.Mutex
	cooldowns []cooldown
	// cancelRestore has each pin's latest timer.
	cancelRestore map[int]context.CancelFunc
}

// New returns the devices of a boot, whose timers end with its tasks.
func New(config Config) *Devices {
	return &Devices{Config: config, cancelRestore: map[int]context.CancelFunc{}}
}

// Tools returns the two tools, which act on this board. Forwarding a call to
// another node is the caller's business.
func (d *Devices) Tools() []tool.Tool {
	return []tool.Tool{{
		Name:        "virtual_device_read",
		Description: "Read a sensor that a manifest in /spiffs/devices describes.",
		Schema:      `{"type":"object","properties":{"device":{"type":"string"},"local":{"type":"boolean"}},"required":["device"]}`,
		Run:         d.read,
	}, {
		Name:        "virtual_device_control",
		Description: "Drive an output that a manifest in /spiffs/devices describes, for duration_ms.",
		Schema: `{"type":"object","properties":{"device":{"type":"string"},"level":{"type":"integer"},"active":{"type":"boolean"},` +
			`"duty_pct":{"type":"integer"},"duration_ms":{"type":"integer"},"confirmed":{"type":"boolean"},"local":{"type":"boolean"}},"required":["device"]}`,
		Run: d.control,
	}}
}

// use is what a tool demands of a manifest.
type use struct {
	// noun is what its errors call the file.
	noun, permission string
	role             wire.Role
	needsSidecar     bool
}

// manifest is a device's file, once its header has been accepted. A field of the
// wrong type counts as absent.
type manifest struct {
	tool.Args
	device, noun string
}

// open makes the checks that every protocol shares. The result's status is
// idf.OK if they pass.
func (d *Devices) open(device string, u use) (manifest, tool.Result) {
	m := manifest{device: device, noun: u.noun}
	if !deviceName.MatchString(device) {
		return m, tool.Errorf(idf.ErrInvalidArg, "device must be 1..47 chars using letters, numbers, '_' or '-'")
	}
	file := "devices/" + device + ".json"
	unreadable := func(status idf.Err) tool.Result {
		return tool.Errorf(status, "cannot read %s for device=%s at %s/%s (%s)", u.noun, device, flash.Mount, file, status)
	}
	data, err := d.Flash.Files.ReadFile(file)
	if err != nil {
		return m, unreadable(idf.ErrNotFound)
	}
	if len(data) > maxManifestBytes {
		return m, unreadable(idf.ErrInvalidSize)
	}
	if status, reason := d.verify(file+".sha256", data, u.needsSidecar); status != idf.OK {
		return m, tool.Errorf(status, "%s trust check failed for device=%s: %s", u.noun, device, idf.Cut(reason, trustReasonBytes))
	}
	if m.Args = tool.Args(strings.TrimPrefix(string(data), byteOrderMark)); !m.IsObject() {
		return m, tool.Errorf(idf.ErrInvalidArg, "invalid manifest JSON for device=%s", device)
	}
	return m, m.checkHeader(u)
}

func (d *Devices) verify(sidecar string, data []byte, required bool) (status idf.Err, reason string) {
	text, err := d.Flash.Files.ReadFile(sidecar)
	if err != nil && !required {
		return idf.OK, ""
	}
	if err != nil {
		return idf.ErrNotFound, fmt.Sprintf("missing required manifest signature sidecar at %s/%s", flash.Mount, sidecar)
	}
	actual := fmt.Sprintf("%x", sha256.Sum256(data))
	expected := idf.Cut(notHex.ReplaceAllString(strings.ToLower(idf.Cut(string(text), sidecarBytes)), ""), len(actual))
	if len(expected) != len(actual) {
		return idf.ErrInvalidArg, "manifest signature sidecar must contain 64 hex chars"
	}
	if expected != actual {
		return idf.ErrInvalidCRC, fmt.Sprintf("manifest sha256 mismatch expected=%s actual=%s", expected, actual)
	}
	return idf.OK, ""
}

func (m manifest) checkHeader(u use) tool.Result {
	switch {
	case m.Text("name") != m.device:
		return m.invalid("manifest name must match requested device")
	case m.IntOr("manifest_version", 0) != 1:
		return m.reject(idf.ErrInvalidVersion, "manifest_version must be 1")
	case m.Text("role") != string(u.role):
		return m.invalid("manifest role must be " + string(u.role))
	case !slices.ContainsFunc(list(m.Get("permissions")), func(p gjson.Result) bool { return p.Str == u.permission }):
		return m.invalid("manifest permissions must include " + u.permission)
	}
	return tool.Result{}
}

func (m manifest) reject(status idf.Err, reason string) tool.Result {
	return tool.Errorf(status, "%s rejected for device=%s: %s", m.noun, m.device, reason)
}

func (m manifest) invalid(reason string) tool.Result { return m.reject(idf.ErrInvalidArg, reason) }

// aliased reads a number that has two names.
func (m manifest) aliased(key, alias string, fallback int) int {
	return m.IntOr(key, m.IntOr(alias, fallback))
}

func (m manifest) pin(name string) int { return m.IntOr("pins."+name, -1) }

// address reads a number that may also be written as text, such as "0x23".
func (m manifest) address(key string, fallback int) int {
	if n, err := strconv.ParseInt(m.Text(key), 0, 32); err == nil {
		return int(n)
	}
	return m.IntOr(key, fallback)
}

// list is nil for anything but an array.
func list(value gjson.Result) []gjson.Result {
	if !value.IsArray() {
		return nil
	}
	return value.Array()
}

func byteList(value gjson.Result, most int) ([]byte, idf.Err) {
	if !value.IsArray() {
		return nil, idf.ErrInvalidArg
	}
	var data []byte
	for _, item := range value.Array() {
		if item.Type != gjson.Number || outside(int(item.Num), 0, 255) {
			return nil, idf.ErrInvalidArg
		}
		data = append(data, byte(item.Num))
	}
	if outside(len(data), 1, most) {
		return nil, idf.ErrInvalidSize
	}
	return data, idf.OK
}

func outside(n, low, high int) bool { return n < low || n > high }
