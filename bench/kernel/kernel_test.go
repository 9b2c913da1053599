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

// diary records what services and the kernel did: "+a" a start, "-a" a stop.
type diary struct {
	mu      sync.Mutex
	entries []string
	// losses are why services were degraded.
	losses []error
}

func (d *diary) add(entry string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.entries = append(d.entries, entry)
}

func (d *diary) service(name string, needs ...string) kernel.Service {
	return kernel.Service{
		Name: name, Needs: needs,
		Start: func(context.Context) error { d.add("+" + name); return nil },
		Stop:  func(context.Context) error { d.add("-" + name); return nil },
	}
}

func (d *diary) start(t *testing.T, services ...kernel.Service) *kernel.Kernel {
	t.Helper()
	onEvent := func(e kernel.Event) {
		d.add(fmt.Sprintf("%s:%s", e.Kind, e.Service))
		if e.Kind == kernel.Degraded {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.losses = append(d.losses, e.Err)
		}
	}
	k, err := kernel.Start(t.Context(), kernel.Options{OnEvent: onEvent}, services...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = k.Stop() })
	return k
}

func (d *diary) want(t *testing.T, want string) {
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

// failsEvery gives the service a check that fails once it has been up for d.
func failsEvery(d time.Duration, s kernel.Service) kernel.Service {
	var since time.Time
	start := s.Start
	s.Start = func(ctx context.Context) error { since = time.Now(); return start(ctx) }
	s.Check = func(context.Context) error {
		if time.Since(since) >= d {
			return errBroken
		}
		return nil
	}
	return s
}

func TestBadGraphStartsNothing(t *testing.T) {
	var d diary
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
		var d diary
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
		var d diary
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
	var d diary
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
		var d diary
		slow := d.service("slow")
		slow.Start = func(context.Context) error { time.Sleep(time.Minute); return nil }
		d.start(t, slow, d.service("user", "slow"))
		time.Sleep(time.Hour)
		d.want(t, "degraded:slow degraded:user -slow")
	})
}

func TestRestartsTakeDependentsAndRunOut(t *testing.T) {
	// A service that flaps slowly never has three restarts within one minute.
	for _, upFor := range []time.Duration{0, 45 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			var d diary
			d.start(t, failsEvery(upFor, d.service("a")), d.service("b", "a"))
			time.Sleep(time.Hour)
			d.want(t, strings.Repeat("+a +b -b -a restarting:a ", 3)+"+a +b -b -a degraded:a degraded:b")
		})
	}
}

func TestStableServiceEarnsItsRestartsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d diary
		d.start(t, failsEvery(2*time.Minute, d.service("a")))
		time.Sleep(11 * time.Minute)
		d.want(t, strings.Repeat("+a -a restarting:a ", 5)+"+a")
	})
}

func TestCriticalServiceThatLosesANeedEndsTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d diary
		begin := time.Now()
		k := d.start(t, failsEvery(0, d.service("a")), critical(d.service("b", "a")))
		<-k.Context().Done()
		if got := context.Cause(k.Context()).Error(); got != "b: needs a, which is not running" {
			t.Errorf("cause: %s", got)
		}
		if got, want := time.Since(begin), 4*time.Second+(250+500+1000)*time.Millisecond; got != want {
			t.Errorf("four checks and three pauses took %s, want %s", got, want)
		}
	})
}

func TestInterruptDuringStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d diary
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
		var lease context.Context
		ctx, interrupt := context.WithCancel(t.Context())
		k, err := kernel.Start(ctx, kernel.Options{}, kernel.Service{
			Name: "a", Critical: true, Stop: broken,
			Start: func(ctx context.Context) error { lease = ctx; return nil },
		})
		interrupt()
		time.Sleep(time.Hour)
		if err != nil || k.Context().Err() == nil || lease.Err() != nil {
			t.Fatalf("Start: %v, service's context: %v", err, lease.Err())
		}
		if err := k.Stop(); !errors.Is(err, errBroken) || lease.Err() == nil {
			t.Errorf("Stop: %v, service's context: %v", err, lease.Err())
		}
	})
}
