// Package doctor checks each link of a bench, from the ports to the model, and
// says how to mend what is wrong.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"sync"
	"time"

	"meshbench/bench/config/rigfile"
	"meshbench/bench/kernel"
	"meshbench/bench/setup"
	"meshbench/rig"
	"meshbench/rig/dialect"
	"meshbench/rig/hil"
	"meshbench/suites/engine"
)

const (
	pings = 9
	// slowBroker is far above a round trip on a wired network.
	slowBroker   = 20 * time.Millisecond
	dialPatience = 5 * time.Second
)

// Level is how much a finding matters.
type Level string

// The levels. A run can go ahead unless something is Broken.
const (
	Sound   Level = "ok"
	Limited Level = "note"
	Broken  Level = "BROKEN"
)

// Finding is the state of one link.
type Finding struct {
	Level      Level
	Link, Text string
}

// Exam is the check of one bench. It restarts the boards, as a run would.
type Exam struct {
	Lab    setup.Lab
	File   rigfile.File
	Suites []engine.Suite
	Report func(Finding)
}

// Run reports on each link, until one is broken that the rest depend on.
func (e Exam) Run(ctx context.Context) {
	release, err := e.Lab.Reserve(ctx)
	if !e.check("locks", err) {
		return
	}
	defer release()
	if boards, broker := e.boards(ctx), e.brokerListens(ctx); !boards || !broker {
		return
	}

	site := new(setup.Site)
	if site.Dir, err = os.MkdirTemp("", "meshbench-doctor-"); !e.check("host", err) {
		return
	}
	defer os.RemoveAll(site.Dir)
	services, err := site.Start(ctx, e.Lab, kernel.Options{})
	if !e.check("start-up", err) {
		return
	}
	e.mesh(site.Rig)
	e.brokerDelay(ctx, site.Rig)
	e.model(site.Rig)
	for _, note := range e.Lab.Describe().Notes {
		e.say(Limited, "report", "%s", note)
	}
	e.coverage(site.Rig)
	e.check("shut-down", services.Stop())
}

func (e Exam) say(level Level, link, format string, args ...any) {
	e.Report(Finding{Level: level, Link: link, Text: fmt.Sprintf(format, args...)})
}

func (e Exam) check(link string, err error) bool {
	if err != nil {
		e.say(Broken, link, "%v", err)
	}
	return err == nil
}

func (e Exam) boards(ctx context.Context) (sound bool) {
	d := dialect.ForBoards()
	e.File.Adjust(&d)
	ports := e.File.Ports()
	answers, errs := make([]hil.Answer, len(ports)), make([]error, len(ports))
	var asking sync.WaitGroup
	for i, port := range ports {
		asking.Go(func() { answers[i], errs[i] = hil.Ask(ctx, port, d) })
	}
	asking.Wait()

	sound = true
	for i, port := range ports {
		if !e.check(string(port), errs[i]) {
			sound = false
			continue
		}
		e.say(Sound, string(port), "the %s board, %s, with topic prefix %s", answers[i].Role.Short(), answers[i].NodeID, answers[i].Prefix)
	}
	return sound
}

func (e Exam) brokerListens(ctx context.Context) bool {
	if e.File.Broker == "" {
		return true
	}
	broker, _ := url.Parse(e.File.Broker) // the file has been checked
	conn, err := (&net.Dialer{Timeout: dialPatience}).DialContext(ctx, "tcp", broker.Host)
	if err != nil {
		e.say(Broken, "broker", "%v; start it, or correct broker in the rig file", err)
		return false
	}
	return e.check("broker", conn.Close())
}

func (e Exam) mesh(r *rig.Rig) {
	for _, board := range r.Boards() {
		role, v := board.Identity().Role.Short(), board.Vitals()
		switch {
		case v.NoWiFi:
			e.say(Broken, role, "not on Wi-Fi; on its console, run `set_wifi SSID PASSWORD` for a 2.4 GHz network, then `restart`")
		case v.Offline != "":
			e.say(Limited, role, "on Wi-Fi, but built with no broker; `meshbench firmware build` sets one")
		default:
			e.say(Sound, role, "on Wi-Fi, and subscribed at %s", cmp.Or(v.Broker, "its broker"))
		}
		if !board.HasHardReset() {
			e.say(Limited, role, "cannot be reset if it hangs; give it a power command in the rig file")
		}
	}
}

func (e Exam) brokerDelay(ctx context.Context, r *rig.Rig) {
	if named := r.Boards()[0].Vitals().Broker; r.Mesh == nil && named != "" {
		e.say(Limited, "broker", "to watch the boards' broker, add `broker: mqtt://%s` to the rig file", named)
		return
	}
	if r.Lacks(rig.NeedPublish) != "" {
		e.say(Limited, "broker", "its delay was not measured, as that takes a private broker to publish on")
		return
	}
	ctx, cancel := r.Patiently(ctx, 0)
	defer cancel()
	trips := make([]time.Duration, pings)
	for i := range trips {
		var err error
		if trips[i], err = r.Mesh.Ping(ctx); !e.check("broker", err) {
			return
		}
	}
	slices.Sort(trips)
	if trip := trips[pings/2].Round(10 * time.Microsecond); trip > slowBroker {
		e.say(Limited, "broker", "a round trip takes %s, which blurs timings; put it on a cable, and give Mosquitto `set_tcp_nodelay true`", trip)
	} else {
		e.say(Sound, "broker", "a round trip takes %s", trip)
	}
}

func (e Exam) model(r *rig.Rig) {
	if r.Lacks(rig.NeedLLM) != "" {
		e.say(Limited, "LLM", "the agent is not prompted; make a lab build with `meshbench firmware build`, and set serve.llm")
		return
	}
	e.say(Sound, "LLM", "the agent is routed to the scripted model at %s", r.LLM.URL())
}

// coverage says how many scenarios can run, and what would let the others.
func (e Exam) coverage(r *rig.Rig) {
	lacks, total := map[string]int{}, 0
	for _, suite := range e.Suites {
		for _, scenario := range suite.Scenarios {
			lacks[scenario.Lack(r)]++
			total++
		}
	}
	e.say(Sound, "scenarios", "%d of %d can run", lacks[""], total)
	delete(lacks, "")
	costliestFirst := func(a, b string) int { return cmp.Or(lacks[b]-lacks[a], cmp.Compare(a, b)) }
	for _, lack := range slices.SortedFunc(maps.Keys(lacks), costliestFirst) {
		e.say(Limited, "scenarios", "%d would be skipped without %s", lacks[lack], lack)
	}
}
