package image

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
)

// burningOptions are the sdkconfig options with which a board burns eFuses on its
// first boot. No backup undoes that. The manifest shows none of them, except flash
// encryption in development mode.
var burningOptions = []string{
	"SECURE_FLASH_ENCRYPTION_MODE_RELEASE", "SECURE_FLASH_ENC_ENABLED", "FLASH_ENCRYPTION_ENABLED",
	"SECURE_BOOT", "SECURE_BOOT_ENABLED", "SECURE_BOOT_V1_ENABLED", "SECURE_BOOT_V2_ENABLED",
	"SECURE_DISABLE_ROM_DL_MODE", "SECURE_ENABLE_SECURE_ROM_DL_MODE",
	"BOOTLOADER_APP_ANTI_ROLLBACK", "APP_ANTI_ROLLBACK", "NVS_SEC_KEY_PROTECT_USING_HMAC",
	"BOOT_ROM_LOG_ALWAYS_OFF", "BOOT_ROM_LOG_ON_GPIO_HIGH", "BOOT_ROM_LOG_ON_GPIO_LOW",
}

// burningLogLines reveal such a bootloader in a build that was copied without its settings.
var burningLogLines = []string{"Generating new flash encryption key", "enabling secure boot"}

// lastBootloaderOffset is the furthest that any chip has its bootloader from the start of flash.
const lastBootloaderOffset = 0x2000

// enabledOption matches an option that is on, in an sdkconfig, its JSON or its C header.
var enabledOption = regexp.MustCompile(`(?m)(?:^[\x{FEFF} \t]*CONFIG_(\w+) *= *y\b)|(?:"(\w+)"\s*:\s*true)|(?:^#define CONFIG_(\w+) 1\b)`)

// burningOption names the option, and its file, with which the build in dir burns
// eFuses, or returns "".
func burningOption(dir string) (string, error) {
	// The build's own record counts first: the project's sdkconfig may be another build's by now.
	for _, paths := range [][]string{builtSettings(dir), projectSettings(dir)} {
		found := false
		for _, path := range paths {
			settings, err := readFile(path)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return "", err
			}
			if option := burningOptionIn(settings); option != "" {
				return fmt.Sprintf("CONFIG_%s in %s", option, path), nil
			}
			found = true
		}
		if found {
			break
		}
	}
	return "", nil
}

func builtSettings(dir string) []string {
	var paths []string
	for _, name := range []string{"config/sdkconfig.json", "config/sdkconfig.h", "bootloader/config/sdkconfig.json", "sdkconfig"} {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

func projectSettings(dir string) []string {
	var description struct {
		ConfigFile string `json:"config_file"`
	}
	data, _ := readFile(filepath.Join(dir, "project_description.json")) // a copied build may have none
	if json.Unmarshal(data, &description) == nil && description.ConfigFile != "" && exists(within(dir, description.ConfigFile)) {
		return []string{within(dir, description.ConfigFile)}
	}
	return []string{filepath.Join(dir, "..", "sdkconfig")}
}

func burningOptionIn(settings []byte) string {
	for _, match := range enabledOption.FindAllSubmatch(settings, -1) {
		if option := string(bytes.Join(match[1:], nil)); slices.Contains(burningOptions, option) {
			return option
		}
	}
	return ""
}

// burningLogLine returns the line that shows a bootloader to burn eFuses, or "".
func burningLogLine(bootloader []byte) string {
	for _, line := range burningLogLines {
		if bytes.Contains(bootloader, []byte(line)) {
			return line
		}
	}
	return ""
}
