package image

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"unicode"
)

const (
	imageMagic       = 0xE9
	descriptionMagic = 0xABCD5432
	// minBootDigits is the shortest ELF hash that ESP-IDF can be set to print.
	minBootDigits = 8
)

// App is what an ESP-IDF app image says about itself.
type App struct {
	Chip    string `json:"chip"`
	Project string `json:"project"`
	Version string `json:"version"`
	// Date and Time are empty in a reproducible build.
	Date       string `json:"date"`
	Time       string `json:"time"`
	IDFVersion string `json:"idf_version"`
	ELFSHA256  string `json:"elf_sha256"`
	Size       int64  `json:"size"`
	// Damage says why the image would not boot. It is empty for a sound one.
	Damage string `json:"damage,omitempty"`
}

// appHeader is the start of an image: its header, that of the first segment,
// and the app description with which that segment begins.
type appHeader struct {
	Magic, Segments uint8
	_               [10]byte
	ChipID          uint16
	_               [9]byte
	HashAppended    uint8
	_               [8]byte

	DescriptionMagic uint32
	_                [12]byte
	Version, Project [32]byte
	Time, Date       [16]byte
	IDFVersion       [32]byte
	ELFSHA256        [32]byte
}

// ParseApp reads an app image.
func ParseApp(data []byte) (App, error) {
	var h appHeader
	_, err := binary.Decode(data, binary.LittleEndian, &h)
	switch {
	case bytes.HasPrefix(data, []byte("\x7fELF")):
		return App{}, errors.New("is an ELF file; name the .bin beside it, or the build folder")
	case len(data) == 0 || data[0] != imageMagic:
		return App{}, errors.New("is not an ESP-IDF app image: it does not start with 0xE9")
	case err != nil:
		return App{}, fmt.Errorf("is cut short: an app image's header alone has %d bytes", binary.Size(h))
	case h.DescriptionMagic != descriptionMagic:
		return App{}, errors.New("has no app description; it may be a bootloader or a merged image")
	}
	app := App{
		Chip: chipName(h.ChipID), Project: text(h.Project[:]), Version: text(h.Version[:]),
		Date: text(h.Date[:]), Time: text(h.Time[:]), IDFVersion: text(h.IDFVersion[:]),
		ELFSHA256: hex.EncodeToString(h.ELFSHA256[:]), Size: int64(len(data)),
	}
	if h.HashAppended == 1 {
		app.Damage = checkDigest(data, int(h.Segments))
	}
	return app, nil
}

// ConfirmBoot checks the hash of a board's "ELF file SHA256:" boot line, which
// shows only the first digits, against this app.
func (a App) ConfirmBoot(printed string) error {
	printed = strings.ToLower(strings.TrimRight(strings.TrimSpace(printed), "."))
	switch {
	case len(printed) < minBootDigits:
		return errors.New("the boot lines show no ELF hash, so the build cannot be confirmed")
	case !strings.HasPrefix(a.ELFSHA256, printed):
		return fmt.Errorf("the board runs another build: it booted ELF %s, not %.*s", printed, len(printed), a.ELFSHA256)
	}
	return nil
}

// checkDigest verifies the SHA-256 that follows the segments and their checksum.
func checkDigest(data []byte, segments int) (damage string) {
	const headerSize, segmentHeaderSize, cutShort = 24, 8, "the image is cut short"
	end, size := int64(headerSize), int64(len(data))
	for range segments {
		if end+segmentHeaderSize > size {
			return cutShort
		}
		end += segmentHeaderSize + int64(binary.LittleEndian.Uint32(data[end+4:]))
	}
	end = (end | 15) + 1 // The checksum byte ends a 16-byte block.
	switch {
	case end+sha256.Size > size:
		return cutShort
	case sha256.Sum256(data[:end]) != [sha256.Size]byte(data[end:]):
		return "the image does not match its own SHA-256"
	}
	return ""
}

func chipName(id uint16) string {
	names := map[uint16]string{0: "esp32", 2: "esp32s2", 5: "esp32c3", 9: "esp32s3", 12: "esp32c2", 13: "esp32c6", 16: "esp32h2", 18: "esp32p4"}
	if name, ok := names[id]; ok {
		return name
	}
	return fmt.Sprintf("chip-%d", id)
}

// text reads a NUL-padded field, without anything that would steer a terminal.
func text(field []byte) string {
	field, _, _ = bytes.Cut(field, []byte{0})
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, string(field))
}
