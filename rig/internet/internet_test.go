package internet_test

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/rig/internet"
	"meshbench/rig/sim"
)

func say(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
}

func TestARequestIsAnsweredAndKeptWithTheWayItCame(t *testing.T) {
	const request = "POST /find?q=a+b HTTP/1.1\r\nHost: far.example\r\nX-Key: k\r\nContent-Length: 2\r\nConnection: close\r\n\r\n{}"
	willing := internet.WillingProxy()
	for _, way := range []struct {
		host string
		port internet.Port
		// handshake is what the client says and hears, in turn.
		handshake [][2]string
		tunnel    string
	}{
		{internet.BraveHost, internet.HTTPS, nil, ""},
		{internet.ProxyHost, internet.Connect, [][2]string{{"CONNECT far.example:443 HTTP/1.1\r\nHost: far.example:443\r\n\r\n", willing.Connect}}, "far.example:443"},
		{internet.ProxyHost, internet.SOCKS5, [][2]string{{"\x05\x01\x00", "\x05\x00"}, {"\x05\x01\x00\x03\x0bfar.example\x01\xbb", willing.Grant}}, "far.example:443"},
	} {
		g := NewWithT(t)
		g.Expect(sim.Run(t.Context(), 1, func(ctx context.Context, w *sim.World) {
			web, err := internet.Open(ctx, w.Network())
			g.Expect(err).NotTo(HaveOccurred())
			defer web.Close()
			web.Answer(say("first"), say("later"))
			for _, want := range []string{"first", "later", "later"} {
				conn, err := w.Network().Dial(ctx, internet.Hosts()[way.host]+strconv.Itoa(int(way.port)))
				g.Expect(err).NotTo(HaveOccurred())
				for _, turn := range way.handshake {
					heard := make([]byte, len(turn[1]))
					g.Expect(io.WriteString(conn, turn[0])).Error().NotTo(HaveOccurred())
					g.Expect(io.ReadFull(conn, heard)).Error().NotTo(HaveOccurred())
					g.Expect(string(heard)).To(Equal(turn[1]))
				}
				g.Expect(io.WriteString(conn, request)).Error().NotTo(HaveOccurred())
				g.Expect(io.ReadAll(conn)).To(HaveSuffix("\r\n\r\n" + want))
			}
			g.Expect(web.Requests()).To(And(HaveLen(3), HaveEach(And(
				HaveField("Port", way.port), HaveField("Tunnel", way.tunnel), HaveField("Host", "far.example"), HaveField("URL.RawQuery", "q=a+b"),
				HaveField("Header", HaveKeyWithValue("X-Key", []string{"k"})), HaveField("Body", BeEquivalentTo("{}"))))))
		})).Error().NotTo(HaveOccurred())
	}
}
