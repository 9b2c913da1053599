package console

import (
	"context"
	"fmt"
	"io"

	"go.bug.st/serial"
)

// Baud is the speed of every ESPAgent console: 8N1, with no flow control.
const Baud = 115200

// Serial opens a serial port or a pty, leaving its control lines alone.
func Serial(path string) Dialer {
	return func(context.Context) (io.ReadWriteCloser, error) {
		port, err := serial.Open(path, &serial.Mode{BaudRate: Baud})
		if err != nil {
			return nil, fmt.Errorf("open %s: %w", path, err)
		}
		return port, nil
	}
}
