package board

import "fmt"

// Reset is why a chip started, as its ROM prints it.
type Reset string

// A panic ends in a software reset too.
const (
	PowerOn       Reset = "0x1 (POWERON)"
	SoftwareReset Reset = "0xc (RTC_SW_CPU_RST)"
)

// Banner is what the ROM prints after the reset.
func (r Reset) Banner() string {
	return fmt.Sprintf("ESP-ROM:esp32s3-20210327\nBuild:Mar 27 2021\nrst:%s,boot:0x8 (SPI_FAST_FLASH_BOOT)\n"+
		"SPIWP:0xee\nmode:DIO, clock div:1\nload:0x3fce2820,len:0x1700\nentry 0x403c8928\n", r)
}

// Application is what ESP-IDF logs of the firmware before it starts it.
type Application struct {
	Version string
	// Hash is the start of the ELF file's, in hexadecimal.
	Hash       string
	IDFVersion string
}

// Messages are logged under the tag app_init.
func (a Application) Messages() []string {
	return []string{
		"Application information:",
		"Project name:     ESPAgent",
		"App version:      " + a.Version,
		"ELF file SHA256:  " + a.Hash + "...",
		"ESP-IDF:          " + a.IDFVersion,
	}
}
