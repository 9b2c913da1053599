package docker

import (
	"net"

	"golang.org/x/sys/unix"
)

// addLoopbackAddress gives the loopback interface a second address.
func addLoopbackAddress(ip net.IP) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo:relay")
	if err != nil {
		return err
	}
	if err := request.SetInet4Addr(ip.To4()); err != nil {
		return err
	}
	return unix.IoctlIfreq(socket, unix.SIOCSIFADDR, request)
}
