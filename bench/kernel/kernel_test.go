package kernel_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"meshbench/bench/kernel"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errBroken = errors.New("broken")

// callLog records what services and the kernel did: "+a" a start, "-a" a stop.
type callLog struct {
	mu      sync.Mutex
	entries []string
	// losses are why services were degraded.
	losses []error
}

func (d *callLog) add(entry string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.entries = append(d.entries, entry)
}

func (d *callLog) service(name string, needs ...string) kernel.Service {
	return kernel.Service{
		Name: name, Needs: needs,
		Start: func(context.Context) error { d.add("+" + name); return nil },
		Stop:  func(context.Context) error { d.add("-" + name); return nil },
	}
}

func (d *callLog) start(t *testing.T, services ...kernel.Service) *kernel.Kernel {
	t.Helper()
	onDegraded := func(service string, cause error) {
		d.add("degraded:" + service)
		d.mu.Lock()
		defer d.mu.Unlock()
		d.losses = append(d.losses, cause)
	}
	k, err := kernel.Start(t.Context(), kernel.Options{OnDegraded: onDegraded}, services...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = k.Stop() })
	return k
}

func (d *callLog) want(t *testing.T, want string) {
	t.Helper()
	synctest.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	if got := strings.Join(d.entries, " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func critical(s kernel.Service) kernel.Service {
	s.Critical = true
	return s
}

func broken(context.Context) error { return errBroken }

func unhealthy(s kernel.Service) kernel.Service {
	s.Check = broken
	return s
}

func TestBadGraphStartsNothing(t *testing.T) {
	var d callLog
	for want, services := range map[string][]kernel.Service{
		"services need each other: b -> c -> b":             {d.service("a", "b"), d.service("b", "c"), d.service("c", "b")},
		`service "b" needs "x", which is not registered`:    {d.service("a"), d.service("b", "x")},
		`two services are named "a"`:                        {d.service("a"), d.service("a")},
		`service 1 ("a") needs a name and a Start function`: {{Name: "a"}},
	} {
		if _, err := kernel.Start(t.Context(), kernel.Options{}, services...); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if len(d.entries) > 0 {
		t.Errorf("started %v", d.entries)
	}
}

func TestEveryServiceLivesInsideItsNeeds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var d callLog
		var services []kernel.Service
		for i := range rapid.IntRange(1, 8).Draw(t, "services") {
			s := d.service(fmt.Sprint(i))
			for _, earlier := range services {
				if rapid.Bool().Draw(t, "needs") {
					s.Needs = append(s.Needs, earlier.Name)
				}
			}
			services = append(services, s)
		}
		k, err := kernel.Start(t.Context(), kernel.Options{}, rapid.Permutation(services).Draw(t, "order")...)
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(k.Stop(), k.Stop()); err != nil || len(d.entries) != 2*len(services) {
			t.Fatalf("Stop: %v, after %v", err, d.entries)
		}
		at := func(entry string) int { return slices.Index(d.entries, entry) }
		for _, s := range services {
			for _, need := range s.Needs {
				if at("+"+need) > at("+"+s.Name) || at("-"+need) < at("-"+s.Name) {
					t.Fatalf("%s needs %s, but: %v", s.Name, need, d.entries)
				}
			}
		}
	})
}

func TestCriticalStartFailureStopsTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d callLog
		node := critical(d.service("node", "broker"))
		node.Start = broken
		_, err := kernel.Start(t.Context(), kernel.Options{}, d.service("broker"), node, d.service("late", "node"))
		if !errors.Is(err, errBroken) || err.Error() != "node: start: broken" {
			t.Errorf("got %v", err)
		}
		d.want(t, "+broker -broker")
	})
}

func TestOptionalFaultsOnlyDegrade(t *testing.T) {
	for _, phase := range []string{"start", "health check", "stop"} {
		for _, fault := range []string{"broken", "panic: oops", "no answer within 5s"} {
			t.Run(phase+"/"+fault, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { testOptionalFault(t, phase, fault) })
			})
		}
	}
}

func testOptionalFault(t *testing.T, phase, fault string) {
	var d callLog
	extra := d.service("extra")
	*map[string]*func(context.Context) error{"start": &extra.Start, "health check": &extra.Check, "stop": &extra.Stop}[phase] =
		map[string]func(context.Context) error{
			"broken":              broken,
			"panic: oops":         func(context.Context) error { panic("oops") },
			"no answer within 5s": func(context.Context) error { <-t.Context().Done(); return errBroken },
		}[fault]
	var started, stopped time.Time
	core := kernel.Service{
		Name: "core", Critical: true,
		Start: func(context.Context) error { started = time.Now(); return nil },
		Stop:  func(context.Context) error { stopped = time.Now(); return nil },
	}

	begin := time.Now()
	k := d.start(t, extra, core)
	time.Sleep(time.Hour)
	end := time.Now()
	if err := errors.Join(k.Context().Err(), k.Stop()); err != nil {
		t.Errorf("the run failed: %v", err)
	}
	if !started.Equal(begin) || !stopped.Equal(end) {
		t.Errorf("core was held up by %s and %s", started.Sub(begin), stopped.Sub(end))
	}
	if got := d.losses; len(got) != 1 || !strings.HasSuffix(got[0].Error(), phase+": "+fault) {
		t.Errorf("degraded: %v", got)
	}
}

func TestStartThatSucceedsTooLateIsStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d callLog
		slow := d.service("slow")
		slow.Start = func(context.Context) error { time.Sleep(time.Minute); return nil }
		d.start(t, slow, d.service("user", "slow"))
		time.Sleep(time.Hour)
		d.want(t, "degraded:slow degraded:user -slow")
	})
}

func TestAnUnhealthyServiceStopsAfterItsDependents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d callLog
		k := d.start(t, unhealthy(d.service("a")), d.service("b", "a"), d.service("c", "b"))
		time.Sleep(time.Hour)
		if err := errors.Join(k.Context().Err(), k.Stop()); err != nil {
			t.Errorf("the run failed: %v", err)
		}
		d.want(t, "+a +b +c degraded:a degraded:b degraded:c -c -b -a")
	})
}

func TestCriticalServiceThatLosesANeedEndsTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d callLog
		k := d.start(t, unhealthy(d.service("a")), critical(d.service("b", "a")))
		<-k.Context().Done()
		if got := context.Cause(k.Context()).Error(); got != "b: needs a, which is not running" {
			t.Errorf("cause: %s", got)
		}
	})
}

func TestInterruptDuringStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d callLog
		node := critical(d.service("node", "broker"))
		node.Start = func(ctx context.Context) error { <-ctx.Done(); d.add("cleanup"); return ctx.Err() }
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, errBroken)
		defer cancel()
		if _, err := kernel.Start(ctx, kernel.Options{}, d.service("broker"), node); !errors.Is(err, errBroken) {
			t.Errorf("got %v", err)
		}
		d.want(t, "+broker cleanup -broker")
	})
}

func TestServicesOutliveAnInterruptUntilStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var own context.Context
		ctx, interrupt := context.WithCancel(t.Context())
		k, err := kernel.Start(ctx, kernel.Options{}, kernel.Service{
			Name: "a", Critical: true, Stop: broken,
			Start: func(ctx context.Context) error { own = ctx; return nil },
		})
		interrupt()
		time.Sleep(time.Hour)
		if err != nil || k.Context().Err() == nil || own.Err() != nil {
			t.Fatalf("Start: %v, service's context: %v", err, own.Err())
		}
		if err := k.Stop(); !errors.Is(err, errBroken) || own.Err() == nil {
			t.Errorf("Stop: %v, service's context: %v", err, own.Err())
		}
	})
}
