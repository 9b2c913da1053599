package network

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/chip"
	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/internet"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

const timeTool = "get_current_time"

// boardZone is the one that the firmware is built for.
var boardZone = time.FixedZone("CST", 8*60*60)

// dated is a response with that Date header, or with none.
func dated(date ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.Header()["Date"] = date }
}

func datedAt(at time.Time) http.HandlerFunc { return dated(at.UTC().Format(http.TimeFormat)) }

// tell matches a reply with the local time and weekday of an instant, or of one up to slack away.
func tell(at time.Time, slack time.Duration) OmegaMatcher {
	stamp := regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d`)
	return step.Matcher("the time "+at.In(boardZone).Format(time.DateTime+" (Monday)"), func(r step.Reply) bool {
		told, err := time.ParseInLocation(time.DateTime, stamp.FindString(r.Text), boardZone)
		return err == nil && r.Status == "ESP_OK" && told.Sub(at).Abs() <= slack && strings.Contains(r.Text, told.Weekday().String())
	})
}

var _ = Describe("The clock", Needs(rig.NeedSimulation, rig.NeedAgent), FunctionFailure("The agent is told the wrong time, or none."), func() {
	It("is set by SNTP, or else from a web server's date by each route", ID("clock-sources"), Trials(func(t *step.Trial) {
		l := online(t)
		expectOwnClock := func(now time.Time) {
			l.web.Answer(dated())
			Expect(l.call(timeTool, "")).To(tell(now, 2*time.Second))
			Expect(l.web.Requests()).To(BeEmpty())
		}
		expectOwnClock(time.Now())

		By("booting where SNTP is blocked")
		t.SetAccessPoint(chip.AccessPoint{BlocksSNTP: true}, wire.Coordinator)
		t.Reboot(wire.Coordinator)
		for _, r := range clients {
			l.take(r)
			for _, date := range [][]string{nil, {"soon"}, {"Mon, 02 Mar 2026 02:00"}, {"Mon, 02 Mrz 2026 02:00:00 GMT"}, {"Sun, 02 Mar 1969 02:00:00 GMT"}, {strings.Repeat("x", 64)}} {
				name := l.row(fmt.Sprintf("getting the date %q", date))
				l.web.Answer(dated(date...))
				Expect(l.call(timeTool, "")).To(beAnError("time"), name)
			}
		}

		// The firmware does not trust a clock that is this far behind, so it asks again each time.
		expectHeapBack := t.ExpectNoLeak(wire.Coordinator)
		for month := time.January; month <= time.December; month++ {
			l.take(routes[int(month)%len(routes)])
			at := time.Date(2022, month, 1, 0, 0, t.Rand.IntN(28*24*60*60), 0, time.UTC)
			name := l.row("getting a date in " + month.String())
			l.web.Answer(datedAt(at))
			Expect(l.call(timeTool, "")).To(tell(at, 0), name)
			l.asked(internet.TimeHost, 1)
		}
		expectHeapBack()

		for _, r := range clients {
			l.take(r)
			name, at := l.row("waiting for a slow server"), time.Date(2022, time.December, 31, 16, 0, 0, 0, time.UTC)
			l.web.Answer(after(3*time.Second, datedAt(at)))
			Expect(l.call(timeTool, "")).To(tell(at, 0), name)
		}

		By("losing the proxy, and then the server")
		l.setProxy(internet.ProxyHost, deadPort, "http")
		Expect(l.call(timeTool, "")).To(beAnError("time"))
		l.take(direct)
		for _, failure := range []http.HandlerFunc{hangUp, staySilent} {
			l.web.Answer(failure)
			Expect(l.call(timeTool, "")).To(beAnError("time"))
		}

		By("getting a date that sets the clock")
		leap := time.Date(2028, time.February, 28, 15, 59, 58, 0, time.UTC)
		l.web.Answer(datedAt(leap))
		Expect(l.call(timeTool, "")).To(tell(leap, 0))
		t.Pause(5 * time.Second)
		expectOwnClock(leap.Add(5 * time.Second))

		By("letting SNTP through")
		watch := t.FromNow()
		t.SetAccessPoint(anyWiFi, wire.Coordinator)
		watch.Log(wire.Coordinator, regexp.MustCompile(`SNTP`))
		expectOwnClock(time.Now())
	}))
})
