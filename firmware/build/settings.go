// Package build compiles the user's firmware once for each role, so that it talks
// to the bench and to nothing else: a lab build for boards, or a [Host] build.
//
// [Builder.Build] leaves a note of its [Settings] beside the images. A rig reads
// it back with [Read], since no console command shows what a build can reach.
package build

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"meshbench/firmware/image"
	"meshbench/firmware/wire"
)

// noteFile holds the mesh key, so only its owner may read it.
const noteFile = "lab.json"

// What a lab build presents in place of the user's credentials.
const (
	APIKey          = "meshbench-lab"
	FeishuAppID     = "cli_meshbench"
	FeishuAppSecret = "meshbench-lab"
)

// Settings are what a lab build has compiled in. Besides, every lab build has the
// WebSocket gateway on and the scenarios' files in SPIFFS, and ignores any API
// key, proxy or Feishu login that a board has stored.
type Settings struct {
	// Broker is "host:port".
	Broker string      `json:"broker"`
	Prefix wire.Prefix `json:"prefix"`
	// MeshKey is empty if commands go unsigned.
	MeshKey string `json:"mesh_key,omitempty"`
	// LLMURL is the base that [wire.AnthropicPath] or [wire.OpenAIPath] is added to.
	LLMURL string `json:"llm_url"`
	// FeishuURL stands for https://open.feishu.cn. Empty turns the channel off.
	FeishuURL string `json:"feishu_url,omitempty"`
}

type note struct {
	// Firmware is the id of the images that the settings went into.
	Firmware string `json:"firmware"`
	Settings
}

// Read returns the settings of the firmware that was opened from dir, or nil if
// it is not a lab build.
func Read(dir string, firmware *image.Firmware) (*Settings, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, err
	}
	n, err := readNote(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case n.Firmware != firmware.ID:
		return nil, fmt.Errorf("%s has changed since `meshbench firmware build` made it; build it again", dir)
	}
	return &n.Settings, nil
}

// Write notes in dir that its firmware was built with these settings.
func (s Settings) Write(dir string, firmware *image.Firmware) error {
	data, err := json.MarshalIndent(note{Firmware: firmware.ID, Settings: s}, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, noteFile), data, 0o600)
}

func readNote(dir string) (note, error) {
	var n note
	path := filepath.Join(dir, noteFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return n, err
	}
	if err := json.Unmarshal(data, &n); err != nil {
		return n, fmt.Errorf("%s: %w", path, err)
	}
	return n, nil
}

func (s Settings) check() error {
	errs := []error{checkBroker(s.Broker), checkURL("the LLM", s.LLMURL)}
	if s.FeishuURL != "" {
		errs = append(errs, checkURL("Feishu", s.FeishuURL))
	}
	if !s.Prefix.Valid() {
		errs = append(errs, fmt.Errorf("the topic prefix %q is empty, ends in / or holds a wildcard", s.Prefix))
	}
	return errors.Join(errs...)
}

func checkBroker(address string) error {
	host, port, err := net.SplitHostPort(address)
	if n, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || n == 0 {
		return fmt.Errorf("the broker's address %q is not host:port", address)
	}
	return checkHost("the broker", host)
}

func checkURL(whose, text string) error {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || strings.ContainsAny(text, "?#%") {
		return fmt.Errorf("the URL for %s must look like http://host:port, with no login or query", whose)
	}
	return checkHost(whose, u.Hostname())
}

func checkHost(whose, host string) error {
	ip, err := netip.ParseAddr(host)
	if host == "" || strings.EqualFold(host, "localhost") || err == nil && (ip.IsLoopback() || ip.IsUnspecified() || !ip.Is4()) {
		return fmt.Errorf("a board cannot reach %s at %q; give the host's name or IPv4 address on the boards' network", whose, host)
	}
	return nil
}
