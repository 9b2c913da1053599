package network

import (
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/board"
	"meshbench/firmware/chip"
	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var (
	anyWiFi = chip.AccessPoint{}
	noWiFi  = chip.AccessPoint{Off: true}
)

func expectConnected(t *step.Trial, answer string) {
	Expect(t.Console(wire.Coordinator, "wifi_status").Text).To(MatchRegexp(`(?i)connected\W+` + answer))
}

// awaitRejoin runs something that takes the boards off the mesh, and waits until they are back on it.
func awaitRejoin(t *step.Trial, within time.Duration, outage func(), roles ...wire.Role) {
	watches := make([]*step.Watch, len(roles))
	for i := range roles {
		watches[i] = t.FromNow().Within(within)
	}
	outage()
	for i, role := range roles {
		watches[i].Log(role, t.Rig.Dialect.Patterns.Subscribed)
		watches[i].Log(role, t.Rig.Dialect.Patterns.Published)
	}
}

// expectBackOff switches the Coordinator's network off, and checks the pause before each attempt to join it.
func expectBackOff(t *step.Trial, seconds ...float64) {
	timing, _ := board.TimingOf(wire.ESP32S3) // the model is known
	watch, lost := t.FromNow().Within(30*time.Second), t.Rig.Dialect.Patterns.WiFiLost
	t.SetAccessPoint(noWiFi, wire.Coordinator)
	last := watch.Line(wire.Coordinator, lost)
	Expect(last.Line.Text).To(ContainSubstring("BEACON_TIMEOUT"))
	for i, want := range seconds {
		failed := watch.Line(wire.Coordinator, lost)
		Expect(failed.Line.Text).To(ContainSubstring("NO_AP_FOUND"))
		pause := time.Duration(failed.Line.UptimeMS-last.Line.UptimeMS)*time.Millisecond - timing.WiFiJoin
		Expect(pause.Seconds()).To(BeNumerically("~", want, 0.3), "the seconds before attempt %d", i+1)
		last = failed
	}
}

// expectCredentials lets the Coordinator stay only on a network of that name and password.
func expectCredentials(t *step.Trial, ssid, password string) {
	t.SetAccessPoint(chip.AccessPoint{SSID: ssid, Password: password}, wire.Coordinator)
	Expect(t.Console(wire.Coordinator, "wifi_status").Text).To(MatchRegexp(`(?i)connected\W+yes`), "on the network %q", ssid)
}

// powerOn starts the Coordinator afresh, without waiting for it to be ready.
func powerOn(t *step.Trial) *step.Watch {
	t.PowerOff(wire.Coordinator)
	watch := t.FromNow()
	t.Must(t.Board(wire.Coordinator).Power.On(t.Context()))
	return watch
}

func (l *lab) wifiSetting() setting {
	change := func(passwordLength int, words ...string) func() {
		password := l.setKey("set_wifi", passwordLength, words...)
		return func() { expectCredentials(l.Trial, strings.Join(words, " "), password) }
	}
	return setting{
		name: "Wi-Fi network", afterRestart: true,
		expectBuilt: func() { expectCredentials(l.Trial, wire.HostWiFiSSID, wire.HostWiFiPassword) },
		changes: [2]func() func(){
			func() func() { return change(63, "The", "house at the end of", "a lane!") },
			func() func() { return change(12, "home") },
		},
	}
}

var _ = Describe("Wi-Fi", Needs(rig.NeedSimulation, rig.NeedCoordinator), FunctionFailure("A board does not get back on its Wi-Fi as it should."), func() {
	It("makes the mesh whole again after it has gone, and after a scan", ID("wifi-returns"), Via(wire.Control, wire.Sensor), Trials(func(t *step.Trial) {
		mesh := []wire.Role{wire.Coordinator, wire.Guardian, wire.Control, wire.Sensor}
		expectConnected(t, `yes\W+IP\W+127\.0\.0\.1\b`)
		awaitRejoin(t, 10*time.Second, func() {
			watch := t.FromNow()
			t.SetAccessPoint(noWiFi, mesh...)
			watch.Log(wire.Coordinator, t.Rig.Dialect.Patterns.WiFiLost)
			expectConnected(t, "no")
			watch.Log(wire.Coordinator, t.Rig.Dialect.Patterns.WiFiLost)
			t.SetAccessPoint(anyWiFi, mesh...)
		}, mesh...)
		expectConnected(t, "yes")
		reading := t.FreshClimate()
		Expect(t.Send(step.ReadClimate())).To(step.Complete(reading))

		By("scanning")
		awaitRejoin(t, 10*time.Second, func() {
			watch := t.FromNow()
			t.Console(wire.Coordinator, "wifi_scan")
			Expect(watch.Logs(wire.Coordinator, regexp.MustCompile(`SSID=`))).To(HaveExactElements(MatchRegexp(`SSID=` + wire.HostWiFiSSID + `\b.*RSSI=-50\b.*CH=1\b`)))
		}, wire.Coordinator)
		Expect(t.Send(step.SetLight("red"))).To(step.Complete("set to red"))
		Expect(t.Effects()).To(HaveExactElements(step.Light(255, 0, 0)))
	}))

	It("is tried after pauses that double up to 30 s, and start afresh in the next outage", ID("wifi-back-off"), Lasts(3*time.Minute), Trials(func(t *step.Trial) {
		t.LeaveCoordinatorAlone()
		for _, pauses := range [][]float64{{1, 2, 4, 8, 16, 30, 30, 30}, {1, 2}} {
			awaitRejoin(t, 40*time.Second, func() {
				expectBackOff(t, pauses...)
				t.SetAccessPoint(anyWiFi, wire.Coordinator)
			}, wire.Coordinator)
		}

		By("scanning often enough for a leak to show")
		expectHeapBack := t.ExpectNoLeak(wire.Coordinator)
		for range 6 {
			awaitRejoin(t, 10*time.Second, func() { t.Console(wire.Coordinator, "wifi_scan") }, wire.Coordinator)
		}
		expectHeapBack()

		By("scanning while there is no network")
		awaitRejoin(t, 20*time.Second, func() {
			expectBackOff(t)
			watch := t.FromNow()
			t.Console(wire.Coordinator, "wifi_scan")
			Expect(watch.Logs(wire.Coordinator, regexp.MustCompile(`SSID=`))).To(BeEmpty())
			t.SetAccessPoint(anyWiFi, wire.Coordinator)
		}, wire.Coordinator)
	}))

	It("is joined again after an outage of four minutes", ID("wifi-long-outage"), Hardening, Lasts(5*time.Minute),
		FunctionFailure("After a long outage, a board stays off the mesh until it is restarted."),
		Trials(func(t *step.Trial) {
			t.LeaveCoordinatorAlone()
			t.SetAccessPoint(noWiFi, wire.Coordinator)
			t.Pause(4 * time.Minute)
			t.SetAccessPoint(anyWiFi, wire.Coordinator)
			t.Pause(35 * time.Second) // the longest pause between attempts, and one of them
			expectConnected(t, "yes")
		}))

	It("is awaited for half a minute at boot, and then left for the setup portal", ID("wifi-absent-at-boot"), Lasts(time.Minute), Trials(func(t *step.Trial) {
		t.LeaveCoordinatorAlone()
		patterns := t.Rig.Dialect.Patterns

		By("switching the access point on late")
		t.SetAccessPoint(noWiFi, wire.Coordinator)
		watch := powerOn(t)
		for range 3 {
			watch.Log(wire.Coordinator, patterns.WiFiLost)
		}
		Expect(t.Past().Logs(wire.Coordinator, patterns.Ready)).To(BeEmpty())
		t.SetAccessPoint(anyWiFi, wire.Coordinator)
		watch.Log(wire.Coordinator, patterns.Ready)

		By("changing its password")
		t.SetAccessPoint(chip.AccessPoint{SSID: wire.HostWiFiSSID, Password: "another password"}, wire.Coordinator)
		watch = powerOn(t).Within(30 * time.Second)
		first := watch.Line(wire.Coordinator, patterns.WiFiLost)
		Expect(first.Line.Text).To(ContainSubstring("4WAY_HANDSHAKE_TIMEOUT"))
		Expect((watch.Line(wire.Coordinator, patterns.NoWiFi).At - first.At).Seconds()).To(BeNumerically("~", 30, 2), "the seconds until the portal opens")
		t.Pause(15 * time.Second)
		Expect(len(watch.Logs(wire.Coordinator, patterns.WiFiLost))).To(BeNumerically("<=", 1), "the attempts to join while the portal is open")
		expectConnected(t, "no")
	}))

	It("may have a name of 32 bytes, the most that there can be", ID("wifi-longest-name"), Hardening,
		HardeningFailure("A network whose name has 32 bytes cannot be joined."),
		Trials(func(t *step.Trial) {
			t.LeaveCoordinatorAlone()
			ssid, password := strings.Repeat("n", 32), t.NewSecret(12)
			set(t, "set_wifi", ssid, password)
			t.Reboot(wire.Coordinator)
			expectCredentials(t, ssid, password)
		}))
})
