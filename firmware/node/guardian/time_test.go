package guardian

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/onsi/gomega"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/wire"
)

func TestOnlyLooseApprovalsLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, request := gomega.NewWithT(t), check{action: "gpio_write", args: `{"pin":4}`}
		strict := approvals{system: idf.Boot(io.Discard), release: profile.Ideal().Mesh.Guardian}
		loose := approvals{system: idf.Boot(io.Discard), release: profile.Ref().Mesh.Guardian}

		denied := strict.open(request, "")
		strict.resolve(denied, false)
		g.Expect(strict.resolve(denied, true).Text).To(gomega.Equal("Error: approval appr-00000001 was denied"))

		strictID, looseID := strict.open(request, ""), loose.open(request, "")
		loose.resolve(looseID, false)
		loose.resolve(looseID, true)
		strict.resolve(strictID, true)
		time.Sleep(6 * time.Minute)
		g.Expect(strict.consume(strictID, request)).To(gomega.MatchError("approval appr-00000002 expired"))
		g.Expect(loose.consume(looseID, request)).To(gomega.Succeed())
	})
}

func TestWatchdogReportsChangesAndSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &watchdog{node: mesh.New(idf.NewTasks(t.Context()), mesh.Options{
			Identity: mesh.StockIdentity(wire.Guardian, ""), System: idf.Boot(io.Discard), Release: profile.Ideal().Mesh,
		})}
		for range 2 {
			w.hearState(t.Context(), `{"node_id":"s","role":"sensor_agent","state":"online"}`)
			w.hearTelemetry(t.Context(), `{"node_id":"s","role":"sensor_agent","temp":21.5}`)
			time.Sleep(5 * time.Second)
			w.findSilent(t.Context())
		}
		for range 2 {
			time.Sleep(10 * time.Second)
			w.findSilent(t.Context())
		}

		var board strings.Builder
		w.node.Commands()[0].Run(t.Context(), &board, nil)
		gomega.NewWithT(t).Expect(board.String()).To(gomega.HaveSuffix(`"items":[` +
			`{"event":"watchdog_node_state","status":"ok","summary":"node=s role=sensor_agent state=online telemetry_count=0 errors=0","ts_ms":0},` +
			`{"event":"watchdog_node_telemetry","status":"ok",` +
			`"summary":"node=s role=sensor_agent telemetry=1 temp=21.5 humidity=-999.0 light=-999.0","ts_ms":0},` +
			`{"event":"watchdog_node_state","status":"watch",` +
			`"summary":"node=s role=sensor_agent state=offline telemetry_count=2 errors=1","ts_ms":20000}]}` + "\n"))
	})
}
