package sim

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

const server = "10.0.0.100:80"

// pair connects a board to a server.
func pair(ctx context.Context, w *World) (near, far net.Conn, err error) {
	listener, err := w.Network().Listen(ctx, server)
	if err != nil {
		return nil, nil, err
	}
	defer listener.Close()
	if near, err = (host{world: w, actor: 1, wireless: true}).Dial(ctx, server); err != nil {
		return nil, nil, err
	}
	far, err = listener.Accept()
	return near, far, err
}

func TestBytesArriveWholeInOrderAndAsTheSeedSays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		writes := rapid.SliceOfN(rapid.StringN(1, 40, -1), 1, 20).Draw(t, "writes")
		gaps := rapid.SliceOfN(rapid.IntRange(0, 700), len(writes), len(writes)).Draw(t, "gaps")
		play := func() (text []byte, passed time.Duration) {
			var failure error
			passed, err := Run(context.Background(), seed, func(ctx context.Context, w *World) {
				near, far, err := pair(ctx, w)
				if failure = err; err != nil {
					return
				}
				for i, write := range writes {
					_, _ = io.WriteString(near, write)
					time.Sleep(time.Duration(gaps[i]) * time.Microsecond)
				}
				_ = near.Close()
				text, failure = io.ReadAll(far)
			})
			if err = errors.Join(err, failure); err != nil {
				t.Fatal(err)
			}
			return text, passed
		}
		var sent string
		for _, write := range writes {
			sent += write
		}
		text, passed := play()
		if _, again := play(); string(text) != sent || again != passed || passed < 3*air.latency {
			t.Fatalf("sent %q and got %q, after %s and then %s", sent, text, passed, again)
		}
	})
}

func TestAConnectionFailsAsARealOneDoes(t *testing.T) {
	var refused, taken, late, closed error
	passed, err := Run(t.Context(), 1, func(ctx context.Context, w *World) {
		_, refused = w.Network().Dial(ctx, server)
		near, _, _ := pair(ctx, w)
		_, _ = w.Network().Listen(ctx, server)
		_, taken = w.Network().Listen(ctx, server)
		_ = near.SetDeadline(time.Now().Add(time.Hour))
		_, late = near.Read(make([]byte, 1))
		_ = near.Close()
		_, closed = near.Write([]byte("x"))
	})
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect([]error{refused, taken, late, closed}).To(HaveExactElements(
		MatchError(syscall.ECONNREFUSED), MatchError(syscall.EADDRINUSE), MatchError(os.ErrDeadlineExceeded), MatchError(net.ErrClosed)))
	g.Expect(passed).To(BeNumerically("~", time.Hour, time.Second))
}

func TestAnInterruptionReachesTheWorld(t *testing.T) {
	outside, interrupt := context.WithCancelCause(t.Context())
	var cause error
	_, err := Run(outside, 1, func(ctx context.Context, w *World) {
		w.Outside(func(func(func())) { interrupt(io.EOF) })
		w.Clock.Do(0, func() {})
		cause = context.Cause(ctx)
	})
	NewWithT(t).Expect([]error{err, cause}).To(Equal([]error{nil, io.EOF}))
}

func TestTimePassesOnlyInside(t *testing.T) {
	passed, err := Run(t.Context(), 1, func(_ context.Context, w *World) {
		w.Outside(func(inside func(func())) {
			time.Sleep(5 * time.Millisecond)
			inside(func() { time.Sleep(time.Minute) })
		})
	})
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(passed).To(Equal(time.Minute))
}

func TestAWorldThatCannotGoOnIsAnError(t *testing.T) {
	defer func(usual time.Duration) { checkEvery = usual }(checkEvery)
	checkEvery = 5 * time.Millisecond
	var held sync.Mutex
	held.Lock()
	defer held.Unlock()
	_, err := Run(t.Context(), 1, func(context.Context, *World) { held.Lock() })
	NewWithT(t).Expect(err).To(MatchError(ErrStuck))
}

func TestAWorldInWhichAllWaitIsAnError(t *testing.T) {
	_, err := Run(t.Context(), 1, func(ctx context.Context, _ *World) { <-ctx.Done() })
	NewWithT(t).Expect(err).To(MatchError(ErrStuck))
}

func TestAGoroutineLeftBehindIsAnError(t *testing.T) {
	_, err := Run(t.Context(), 1, func(context.Context, *World) {
		never := make(chan struct{})
		go func() { <-never }()
	})
	NewWithT(t).Expect(err).To(MatchError(ErrStuck))
}
