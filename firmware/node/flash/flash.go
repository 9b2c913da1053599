// Package flash is the storage that survives a restart: the /spiffs file
// system and the NVS settings.
package flash

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// Mount is where the firmware sees its file system.
const Mount = "/spiffs"

// Capacity is the size of the file system's partition, in bytes.
const Capacity = 4 << 20

// Flash is one board's storage.
type Flash struct {
	// Files is /spiffs. It refuses names that lead outside it.
	Files *os.Root
	NVS   *NVS
}

// Open opens the storage in dir, creating what is missing.
func Open(dir string) (*Flash, error) {
	spiffs := filepath.Join(dir, Mount)
	if err := os.MkdirAll(spiffs, 0o700); err != nil {
		return nil, err
	}
	nvs, err := openNVS(filepath.Join(dir, "nvs.json"))
	if err != nil {
		return nil, err
	}
	files, err := os.OpenRoot(spiffs)
	if err != nil {
		return nil, err
	}
	return &Flash{Files: files, NVS: nvs}, nil
}

// Close releases the folder.
func (f *Flash) Close() error { return f.Files.Close() }

// Name turns "/spiffs/a/b" into "a/b", its name in Files, and reports whether
// the path is under Mount.
func Name(path string) (string, bool) { return strings.CutPrefix(path, Mount+"/") }

// Key names a setting in NVS.
type Key string

// The settings that config_show displays and config_reset erases.
const (
	WiFiSSID         Key = "wifi_ssid"
	WiFiPassword     Key = "wifi_password"
	APIKey           Key = "api_key"
	Model            Key = "model"
	Provider         Key = "provider"
	ProxyHost        Key = "proxy_host"
	ProxyPort        Key = "proxy_port"
	SearchKey        Key = "search_key"
	TavilyKey        Key = "tavily_key"
	AmapKey          Key = "amap_key"
	AmapLocation     Key = "amap_location"
	AmapCode         Key = "amap_code"
	ProactiveChannel Key = "proactive_channel"
	ProactiveChatID  Key = "proactive_chat_id"
)

// NVS is the board's key-value store. It is safe for concurrent use.
type NVS struct {
	path string

	mu     sync.Mutex
	values map[Key]string
}

func openNVS(path string) (*NVS, error) {
	nvs := &NVS{path: path, values: map[Key]string{}}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nvs, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &nvs.values)
	}
	if err != nil {
		return nil, fmt.Errorf("read settings %s: %w", path, err)
	}
	return nvs, nil
}

// Get returns a setting, or "".
func (n *NVS) Get(key Key) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.values[key]
}

// Set stores a setting.
func (n *NVS) Set(key Key, value string) error {
	return n.update(func(values map[Key]string) { values[key] = value })
}

// Erase removes settings.
func (n *NVS) Erase(keys ...Key) error {
	return n.update(func(values map[Key]string) {
		for _, key := range keys {
			delete(values, key)
		}
	})
}

func (n *NVS) update(change func(map[Key]string)) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	values := map[Key]string{}
	maps.Copy(values, n.values)
	change(values)
	data, err := json.Marshal(values)
	if err != nil {
		return err
	}
	// It must outlast a killed process, but not the host. A sync would keep the
	// console waiting for whatever else the disk has to write.
	partial := n.path + ".partial"
	if err := os.WriteFile(partial, data, 0o600); err != nil {
		return err
	}
	if err := os.Rename(partial, n.path); err != nil {
		return err
	}
	n.values = values
	return nil
}
