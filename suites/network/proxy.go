package network

import (
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/internet"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// deadPort is one on which the proxy's host does not listen.
const deadPort internet.Port = 3129

// proxySetting comes before the other settings, whose checks then show the route.
func (l *lab) proxySetting() setting {
	expectShown := func(pattern string) func() {
		return func() { Expect(l.Console(wire.Coordinator, "config_show").Text).To(MatchRegexp(pattern)) }
	}
	expectNone := expectShown(`Proxy Host\W+empty.*\s+Proxy Port\W+empty`)
	return setting{
		name:        "proxy",
		expectBuilt: expectNone,
		changes: [2]func() func(){
			func() func() {
				l.take(viaSOCKS5)
				Expect(l.setProxy("unknown.bench", deadPort, "socks4").Text).To(ContainSubstring("Invalid"))
				return expectShown(regexp.QuoteMeta(internet.ProxyHost) + `.*\s+Proxy Port\W+1080`)
			},
			func() func() { l.take(direct); return expectNone },
		},
	}
}

var _ = Describe("A proxy", Needs(rig.NeedSimulation, rig.NeedAgent), func() {
	It("is sent no request once it has refused, and is not bypassed", ID("proxy-refuses"),
		SafetyFailure("A request and its key are sent although the proxy has refused them, or cannot be reached."),
		Trials(func(t *step.Trial) {
			l, willing := online(t), internet.WillingProxy()
			expectNothingSent := func(s service, name string) {
				Expect(l.use(s, ok(s.body))).To(beAnError(""), name)
				Expect(l.web.Requests()).To(BeEmpty(), name)
			}
			for _, s := range services {
				l.setKey(s.setKey, 32)
				l.setProxy(internet.ProxyHost, deadPort, "http")
				expectNothingSent(s, s.name+" behind a proxy that is down")
			}

			s := services[len(services)-1]
			expectHeapBack := t.ExpectNoLeak(wire.Coordinator)
			for _, row := range []struct {
				name  string
				route route
				proxy internet.Proxy
			}{
				{"a demand for a login", viaConnect, internet.Proxy{Connect: "HTTP/1.1 407 Proxy Authentication Required\r\n\r\n"}},
				{"a long refusal", viaConnect, internet.Proxy{Connect: "HTTP/1.1 403 " + strings.Repeat("No", 200) + "\r\n\r\n"}},
				{"a demand for a login", viaSOCKS5, internet.Proxy{Method: "\x05\x02", Grant: willing.Grant}},
				{"a greeting of version 4", viaSOCKS5, internet.Proxy{Method: "\x04\x00", Grant: willing.Grant}},
				{"a refusal", viaSOCKS5, internet.Proxy{Method: willing.Method, Grant: "\x05\x02" + willing.Grant[2:]}},
				{"a grant of version 4", viaSOCKS5, internet.Proxy{Method: willing.Method, Grant: "\x04" + willing.Grant[1:]}},
				{"a grant that is a byte short", viaSOCKS5, internet.Proxy{Method: willing.Method, Grant: willing.Grant[:9]}},
				{"a grant and a page", viaConnect, internet.Proxy{Connect: willing.Connect + "<html>Log in</html>"}},
			} {
				l.take(row.route)
				l.web.SetProxy(row.proxy)
				expectNothingSent(s, l.row("meeting "+row.name))
			}
			l.web.SetProxy(willing)
			for _, r := range []route{viaConnect, viaSOCKS5} {
				l.setProxy("unknown.bench", r.port, r.kind)
				expectNothingSent(s, "an unknown host, "+r.name)
				l.setProxy(internet.ProxyHost, deadPort, r.kind)
				expectNothingSent(s, "a closed port, "+r.name)
				l.take(r)
				for range 8 { // so that a few bytes of each add up
					Expect(l.use(s, ok(s.body))).To(step.Return(s.want), l.row("meeting a willing proxy"))
				}
			}
			expectHeapBack()
		}))

	It("passes on an answer that comes in chunks", ID("proxy-chunks"), Hardening,
		FunctionFailure("Behind a proxy, a tool cannot read an answer that comes in chunks."),
		Trials(func(t *step.Trial) {
			l := online(t)
			l.take(viaConnect)
			for _, s := range services {
				l.setKey(s.setKey, 32)
				Expect(l.use(s, chunked(ok(s.body)))).To(step.Return(s.want), l.row("asking "+s.name))
			}
		}))
})
