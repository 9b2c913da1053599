package hil

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// lowerLatency asks a USB bridge to hand over what it has at once. An FTDI one
// otherwise waits up to 16 ms. Devices that have no such setting refuse, harmlessly.
func lowerLatency(device int) {
	const asyncLowLatency = 1 << 13
	// This is struct serial_struct of <linux/serial.h>, with room for what follows its flags.
	var settings struct {
		_     [4]int32
		flags int32
		_     [7]uint64
	}
	ioctl := func(request uintptr) bool {
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(device), request, uintptr(unsafe.Pointer(&settings)))
		return errno == 0
	}
	if ioctl(unix.TIOCGSERIAL) {
		settings.flags |= asyncLowLatency
		ioctl(unix.TIOCSSERIAL)
	}
}
