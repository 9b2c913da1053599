package node

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"strings"

	"meshbench/firmware/board"
	"meshbench/firmware/node/files"
	"meshbench/firmware/node/flash"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/wire"
)

const idfVersion = "v6.1-emulated"

func (f *firmware) printBootloader(ctx context.Context, console io.Writer, reset board.Reset) {
	fmt.Fprint(console, reset.Banner())
	f.system.Log("boot").Infof("ESP-IDF %s 2nd stage bootloader", idfVersion)
	idf.Delay(ctx, f.timing.Bootloader)
}

func (f *firmware) printApplication() {
	application := board.Application{Version: wire.EmulatedVersion + f.release.Name, Hash: hex.EncodeToString(buildHash(f.release.Name)), IDFVersion: idfVersion}
	for _, message := range application.Messages() {
		f.system.Log("app_init").Infof("%s", message)
	}

	log, rule, free := f.system.Log("ESPAgent"), strings.Repeat("=", 40), idf.FreeHeap()
	log.Infof("%s", rule)
	log.Infof("  ESPAgent firmware for ESP32-S3")
	log.Infof("%s", rule)
	log.Infof("Internal free: %d bytes", free.Internal)
	log.Infof("PSRAM free:    %d bytes", free.PSRAM)
	store, used := files.Store{Root: f.flash.Files}, int64(0)
	for _, path := range store.List("") {
		used += store.Size(path)
	}
	log.Infof("SPIFFS: total=%d, used=%d", flash.Capacity, used)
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
