package hil

import (
	"context"
	"errors"
	"strings"

	"meshbench/rig"
	"meshbench/rig/dialect"
	"meshbench/rig/network"
	"meshbench/rig/record"
)

// Answer is what a board says of itself.
type Answer struct {
	rig.Identity
	// IP is empty if the board is not on Wi-Fi.
	IP string
}

// Ask opens a port that the caller has locked, and asks its board who it is. It
// changes nothing, though opening a port restarts some boards.
func Ask(ctx context.Context, port Port, d dialect.Dialect) (answer Answer, err error) {
	setup := rig.Setup{Network: network.TCP{}, Recorder: record.New(), Dialect: d}
	err = setup.Visit(ctx, rig.Attachment{Name: string(port), Dial: port.Dialer()}, func(ctx context.Context, b *rig.Board) error {
		answer.Identity = b.Identity()
		reply, err := b.Console.Run(ctx, "wifi_status")
		if _, rest, connected := strings.Cut(reply.Text(), "WiFi connected: yes"); connected {
			_, rest, _ = strings.Cut(rest, "IP: ")
			answer.IP, _, _ = strings.Cut(rest, "\n")
		}
		return err
	})
	return answer, errors.Join(err, setup.Recorder.Close())
}
