package uart_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/onsi/gomega"

	"meshbench/firmware/board"
	"meshbench/firmware/board/uart"
)

func TestOutputGoesOnWithNoReader(t *testing.T) {
	t.Parallel()
	reader, writer := io.Pipe()
	line := uart.Open(strings.NewReader(""), writer, board.Timing{})
	for range 2000 {
		fmt.Fprint(line, strings.Repeat("x", 1000)+"\n")
	}
	fmt.Fprint(line, "last\n")

	lines, kept := bufio.NewScanner(reader), 0
	for lines.Scan() && lines.Text() != "last" {
		kept++
	}
	gomega.NewWithT(t).Expect(kept).To(gomega.BeNumerically("<", 300))
}

func TestBaudRateAndReceiveBuffer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := gomega.NewWithT(t)
		var out strings.Builder
		line := uart.Open(strings.NewReader(strings.Repeat("x", 300)), &out, board.Timing{ByteTime: time.Millisecond, ReceiveBuffer: 256})
		began := time.Now()
		fmt.Fprint(line, strings.Repeat("y", 398)+"\n")
		g.Expect(time.Since(began)).To(gomega.Equal(400 * time.Millisecond))
		line.Close()
		g.Expect(out.String()).To(gomega.HaveSuffix("yy\r\n"))
		g.Expect(line.Input()).To(gomega.HaveLen(256))
	})
}

func TestSocketKeepsTheBootForItsFirstClient(t *testing.T) {
	g := gomega.NewWithT(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	defer listener.Close()
	socket := uart.NewSocket(listener)
	line := uart.Open(socket, socket, board.Timing{})
	defer line.Close()
	fmt.Fprint(line, "boot\n")

	for _, want := range []string{"boot\r\n", "again\r\n"} {
		client, err := net.Dial("tcp", listener.Addr().String())
		g.Expect(err).NotTo(gomega.HaveOccurred())
		fmt.Fprint(client, "k")
		g.Expect(<-line.Input()).To(gomega.Equal(byte('k')))
		if want != "boot\r\n" {
			fmt.Fprint(line, "again\n")
		}
		g.Expect(bufio.NewReader(client).ReadString('\n')).To(gomega.Equal(want))
		client.Close()
	}
}
