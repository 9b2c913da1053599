package node

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"

	"meshbench/firmware/node/flash"
	"meshbench/firmware/node/idf"
)

// Why the chip started, as the ROM prints it.
const (
	powerOnReset  = "0x1 (POWERON)"
	softwareReset = "0xc (RTC_SW_CPU_RST)"
)

const idfVersion = "v6.1-emulated"

func (f *firmware) printBootloader(ctx context.Context, console io.Writer, reset string) {
	fmt.Fprintf(console, "ESP-ROM:esp32s3-20210327\nBuild:Mar 27 2021\nrst:%s,boot:0x8 (SPI_FAST_FLASH_BOOT)\n"+
		"SPIWP:0xee\nmode:DIO, clock div:1\nload:0x3fce2820,len:0x1700\nentry 0x403c8928\n", reset)
	f.system.Log("boot").Infof("ESP-IDF %s 2nd stage bootloader", idfVersion)
	idf.Delay(ctx, f.timing.Bootloader)
}

func (f *firmware) printApplication() {
	log := f.system.Log("app_init")
	log.Infof("Application information:")
	log.Infof("Project name:     ESPAgent")
	log.Infof("App version:      emulated-%s", f.release.Name)
	log.Infof("ELF file SHA256:  %x...", buildHash(f.release.Name))
	log.Infof("ESP-IDF:          %s", idfVersion)

	log, rule, free := f.system.Log("ESPAgent"), strings.Repeat("=", 40), idf.FreeHeap()
	log.Infof("%s", rule)
	log.Infof("  ESPAgent firmware for ESP32-S3")
	log.Infof("%s", rule)
	log.Infof("Internal free: %d bytes", free.Internal)
	log.Infof("PSRAM free:    %d bytes", free.PSRAM)
	log.Infof("SPIFFS: total=%d, used=%d", flash.Capacity, f.flash.Used())
}

// buildHash tells builds and releases apart. The start of an executable holds
// Go's build id, which stands for all of it and is much quicker to read.
func buildHash(release string) []byte {
	const head, shown = 8 << 10, 8
	hash := sha256.New()
	hash.Write([]byte(release))
	path, _ := os.Executable() // without one, the release alone is hashed
	if executable, err := os.Open(path); err == nil {
		defer executable.Close()
		_, _ = io.CopyN(hash, executable, head)
	}
	return hash.Sum(nil)[:shown]
}
