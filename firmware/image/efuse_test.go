package image_test

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/image"
	"meshbench/firmware/testenv"
)

func TestABuildThatBurnsEFusesIsNotFlashable(t *testing.T) {
	const stock = "CONFIG_SECURE_BOOT_V2_RSA_SUPPORTED=y\n# CONFIG_SECURE_BOOT is not set\n#CONFIG_SECURE_FLASH_ENC_ENABLED=y\nCONFIG_BOOT_ROM_LOG_ALWAYS_ON=y\n"
	for name, c := range map[string]struct {
		files map[string]string
		cause string
	}{
		"release mode":  {map[string]string{"sdkconfig": stock + "CONFIG_SECURE_FLASH_ENCRYPTION_MODE_RELEASE=y\r\n"}, "MODE_RELEASE in "},
		"as JSON":       {map[string]string{"build/config/sdkconfig.json": `{"SECURE_BOOT": true}`, "sdkconfig": stock}, "CONFIG_SECURE_BOOT in "},
		"as a header":   {map[string]string{"build/config/sdkconfig.h": "#define CONFIG_BOOTLOADER_APP_ANTI_ROLLBACK 1\n"}, "ANTI_ROLLBACK"},
		"copied beside": {map[string]string{"build/sdkconfig": "\ufeffCONFIG_SECURE_BOOT=y"}, "CONFIG_SECURE_BOOT in "},
		"another name": {
			map[string]string{"build/project_description.json": `{"config_file":"../production"}`, "production": "CONFIG_SECURE_BOOT=y", "sdkconfig": stock},
			"production",
		},
		"no settings":   {map[string]string{"build/bootloader/bootloader.bin": "\xE9 %s: Generating new flash encryption key..."}, "its bootloader"},
		"stock":         {map[string]string{"sdkconfig": stock}, ""},
		"changed since": {map[string]string{"build/config/sdkconfig.json": `{"SECURE_BOOT": false}`, "sdkconfig": "CONFIG_SECURE_BOOT=y"}, ""},
		"only its docs": {map[string]string{"build/spiffs.bin": "on enabling secure boot"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			g, project := NewWithT(t), t.TempDir()
			testenv.IDFBuild(t, filepath.Join(project, "build"), "v1")
			testenv.Write(t, project, c.files)
			firmware, err := image.Open(project)
			g.Expect(err).To(Succeed())
			if err := firmware.Builds[0].Flashable(); c.cause == "" {
				g.Expect(err).To(Succeed())
			} else {
				g.Expect(err).To(MatchError(And(ContainSubstring("eFuses"), ContainSubstring(c.cause))))
			}
		})
	}
}
