package cli

import (
	"net/http"
	"testing"

	"github.com/onsi/gomega"
)

func TestAServerThatStoppedFailsItsCheck(t *testing.T) {
	g := gomega.NewWithT(t)
	server, err := serve("127.0.0.1:0", http.NotFoundHandler())
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(server.check()).To(gomega.Succeed())
	g.Expect(server.close()).To(gomega.Succeed())
	g.Expect(server.check()).To(gomega.MatchError(http.ErrServerClosed))
}
