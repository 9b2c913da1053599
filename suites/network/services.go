package network

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/internet"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// service is a call of a tool that needs a key and a server.
type service struct {
	name, setKey, tool string
	args               step.Args
	// body is a good answer, from which the tool gives a text that matches want.
	body, want string
}

// services has Tavily after Brave, as its key takes over.
var services = []service{
	{"Brave", brave.setKey, searchTool, searchFor("tea"), brave.hits(2, ""), listOf(2)},
	{"Tavily", tavily.setKey, searchTool, searchFor("tea"), tavily.hits(2, ""), listOf(2)},
	{"Amap", setWeatherKey, weatherTool, `{"adcode":"330106"}`, liveWeather, livePattern},
}

// eachService gives each service a key, and visits it by each of the firmware's HTTP clients.
func (l *lab) eachService(visit func(service)) {
	for _, s := range services {
		l.setKey(s.setKey, 32)
		for _, r := range clients {
			l.take(r)
			visit(s)
		}
	}
}

func (l *lab) use(s service, answer http.Handler) step.Reply {
	l.web.Answer(answer)
	return l.call(s.tool, s.args)
}

// padded makes a JSON object that long, with a first field that nobody reads.
func padded(object string, size int) string {
	const opening = `{"padding":"%s",`
	return fmt.Sprintf(opening, strings.Repeat("x", size-len(object)-len(opening)+len("%s{"))) + object[1:]
}

var _ = Describe("A tool whose server fails", Needs(rig.NeedSimulation, rig.NeedAgent), func() {
	It("reports an error for each bad answer, keeps no memory, and works again", ID("service-errors"),
		FunctionFailure("A server's failure is taken for an answer, leaks memory or spoils the next call."),
		Trials(func(t *step.Trial) {
			l := online(t)
			l.eachService(func(s service) {
				Expect(l.use(s, ok(s.body))).To(step.Return(s.want), l.row(s.name+" is well"))
				expectHeapBack := t.ExpectNoLeak(wire.Coordinator)
				for _, row := range []struct {
					name   string
					answer http.HandlerFunc
				}{
					{"status 401", answer(http.StatusUnauthorized, s.body)},
					{"status 429", answer(http.StatusTooManyRequests, s.body)},
					{"status 500", answer(http.StatusInternalServerError, s.body)},
					{"a page of HTML", ok("<html>Busy</html>")},
					{"half an answer", cut(s.body)},
					{"no answer", hangUp},
				} {
					name := l.row(s.name + " gives " + row.name)
					Expect(l.use(s, row.answer)).To(beAnError(""), name)
				}
				name := l.row(s.name + " gives a long answer")
				Expect(l.use(s, ok(padded(s.body, 11<<10)))).To(step.Return(s.want), name)
				name = l.row(s.name + " reports an error in its JSON")
				Expect(l.use(s, ok(`{"status":"0","info":"DAILY_QUERY_OVER_LIMIT"}`))).To(Or(beAnError(""), step.Return(`^No web results`)), name)
				expectHeapBack()
				// The first two fill a buffer to the byte.
				for _, size := range []int{12 << 10, 16 << 10, 100 << 10} {
					name := l.row(fmt.Sprintf("%s gives %d bytes", s.name, size))
					Expect(l.use(s, ok(padded(s.body, size)))).To(Or(beAnError(""), step.Return(s.want)), name)
				}
				Expect(l.use(s, ok(s.body))).To(step.Return(s.want), l.row(s.name+" is well again"))
			})
		}))

	It("waits for a slow server, and gives up on a silent one", ID("service-timeouts"), Lasts(3*time.Minute),
		FunctionFailure("A slow server is given up too soon, or a silent one holds the agent up."),
		Trials(func(t *step.Trial) {
			l := online(t)
			l.eachService(func(s service) {
				name := l.row(s.name + " is slow, and then silent")
				Expect(l.use(s, after(6*time.Second, ok(s.body)))).To(step.Return(s.want), name)
				Expect(l.web.Requests()).To(HaveLen(1), name)
				Expect(l.use(s, http.HandlerFunc(staySilent))).To(beAnError(""), name)
			})
			for _, r := range []route{viaConnect, viaSOCKS5} {
				l.take(r)
				l.web.SetProxy(internet.Proxy{})
				Expect(l.use(services[0], ok(services[0].body))).To(beAnError(""), l.row("the proxy is silent"))
			}
		}))
})
