package uart_test

import (
	"bufio"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/firmware/node/profile"
	"meshbench/firmware/node/uart"
)

func TestOutputGoesOnWithNoReader(t *testing.T) {
	t.Parallel()
	reader, writer := io.Pipe()
	line := uart.Open(strings.NewReader(""), writer, profile.Timing{})
	for range 2000 {
		io.WriteString(line, strings.Repeat("x", 1000)+"\n")
	}
	io.WriteString(line, "last\n")

	lines, kept := bufio.NewScanner(reader), 0
	for lines.Scan() && lines.Text() != "last" {
		kept++
	}
	NewWithT(t).Expect(kept).To(BeNumerically("<", 300))
}

func TestBaudRateAndReceiveBuffer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		var out strings.Builder
		line := uart.Open(strings.NewReader(strings.Repeat("x", 300)), &out, profile.Timing{ByteTime: time.Millisecond, ReceiveBuffer: 256})
		began := time.Now()
		io.WriteString(line, strings.Repeat("y", 398)+"\n")
		g.Expect(time.Since(began)).To(Equal(400 * time.Millisecond))
		line.Close()
		g.Expect(out.String()).To(HaveSuffix("yy\r\n"))
		g.Expect(line.Input()).To(HaveLen(256))
	})
}

func TestSocketKeepsTheBootForItsFirstClient(t *testing.T) {
	g := NewWithT(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	defer listener.Close()
	socket := uart.NewSocket(listener)
	line := uart.Open(socket, socket, profile.Timing{})
	defer line.Close()
	io.WriteString(line, "boot\n")

	for _, want := range []string{"boot\r\n", "again\r\n"} {
		client, err := net.Dial("tcp", listener.Addr().String())
		g.Expect(err).NotTo(HaveOccurred())
		io.WriteString(client, "k")
		g.Expect(<-line.Input()).To(Equal(byte('k')))
		if want != "boot\r\n" {
			io.WriteString(line, "again\n")
		}
		g.Expect(bufio.NewReader(client).ReadString('\n')).To(Equal(want))
		client.Close()
	}
}
