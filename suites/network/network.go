// Package network is the suite for all that lies beyond the mesh: Wi-Fi, a proxy,
// the model's API, and the services for search, weather and time. Each is a
// stand-in, so these specs run only in a simulation.
package network

import (
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig/internet"
	"meshbench/suites/engine"
	"meshbench/suites/step"
)

// Suite gathers the specs of this package, in the order of their files.
func Suite() engine.Suite {
	return engine.PackageSuite("network", "search", "weather", "clock", "services", "proxy", "model", "wifi", "settings")
}

// route is a way from the board to a service.
type route struct {
	name string
	port internet.Port
	// kind is the type for set_proxy. None means HTTP.
	kind string
}

var (
	direct     = route{"directly", internet.HTTPS, ""}
	viaConnect = route{"through an HTTP proxy", internet.Connect, ""}
	viaSOCKS5  = route{"through a SOCKS5 proxy", internet.SOCKS5, "socks5"}

	routes = []route{direct, viaConnect, viaSOCKS5}
	// clients are the routes on which the firmware speaks HTTP with different code.
	clients = []route{direct, viaConnect}
)

// lab is a trial in which the Coordinator, alone, reaches the internet's stand-in. It ends
// with a check that no secret was given away.
type lab struct {
	*step.Trial
	web *internet.Internet
	// route is the one that the Coordinator should be taking.
	route route
	// secrets are all that the Coordinator has been given.
	secrets []string
}

func online(t *step.Trial) *lab {
	t.LeaveCoordinatorAlone()
	l := &lab{Trial: t, web: t.Internet(), route: direct}
	t.Cleanup(func() { Expect(t.Past().Leaks(l.secrets...)).To(BeEmpty(), "where the firmware gave a secret away") })
	return l
}

// set runs a console command that stores a setting, or skips a firmware without it.
func set(t *step.Trial, command string, words ...string) step.Reply {
	reply := t.Console(wire.Coordinator, command, words...)
	if strings.Contains(reply.Text, "Unrecognized command") {
		t.Skip("firmware with the command " + command)
	}
	return reply
}

// setKey has a command store a new secret of that length, and returns it.
func (l *lab) setKey(command string, length int, before ...string) string {
	key := l.NewSecret(length)
	l.secrets = append(l.secrets, key)
	set(l.Trial, command, append(before, key)...)
	return key
}

// take sets the Coordinator's proxy, or clears it.
func (l *lab) take(r route) {
	if l.route = r; r == direct {
		set(l.Trial, "clear_proxy")
		return
	}
	l.setProxy(internet.ProxyHost, r.port, r.kind)
}

func (l *lab) setProxy(host string, port internet.Port, kind string) step.Reply {
	return set(l.Trial, "set_proxy", append([]string{host, strconv.Itoa(int(port))}, strings.Fields(kind)...)...)
}

// row names a row of a table for the report, and returns that name for its failures.
func (l *lab) row(name string) string {
	name += ", " + l.route.name
	By(name)
	return name
}

// asked returns the requests since the last Answer. There must be so many, all for the host and by the route.
func (l *lab) asked(host string, count int) []internet.Request {
	tunnel := host + ":443"
	if l.route == direct {
		tunnel = ""
	}
	requests := l.web.Requests()
	Expect(requests).To(HaveLen(count), "the requests for %s, made %s", host, l.route.name)
	Expect(requests).To(HaveEach(step.Matcher("a request for port 443 of "+host+", made "+l.route.name, func(r internet.Request) bool {
		return r.Host == host && r.Port == l.route.port && r.Tunnel == tunnel
	})))
	return requests
}

// call runs a tool on the Coordinator, which may wait a minute for a server.
func (l *lab) call(tool string, args step.Args) step.Reply {
	return l.ConsoleWithin(time.Minute, wire.Coordinator, step.ToolLine(tool, args))
}

// beAnError matches a tool's failure. The agent knows one by its first word.
func beAnError(reason string) OmegaMatcher {
	return step.Matcher("a failure with the reason "+strconv.Quote(reason), func(r step.Reply) bool {
		return r.Status != "ESP_OK" && strings.HasPrefix(r.Text, "Error:") && strings.Contains(strings.ToLower(r.Text), reason)
	})
}
