package kernel_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"meshbench/bench/kernel"
)

func TestBadSubscribersHarmOnlyThemselves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b kernel.Bus[int]
		var got []int
		good := b.Subscribe("good", 8, func(_ context.Context, n int) { time.Sleep(time.Second); got = append(got, n) })
		panicky := b.Subscribe("panicky", 8, func(_ context.Context, n int) { panic(n) })
		slow := b.Subscribe("slow", 1, func(context.Context, int) { time.Sleep(time.Second) })
		stuck := b.Subscribe("stuck", 2, func(ctx context.Context, _ int) { <-ctx.Done() })

		begin := time.Now()
		for n := range 5 {
			b.Publish(n)
			synctest.Wait()
		}
		if waited := time.Since(begin); waited != 0 {
			t.Errorf("publishing took %s", waited)
		}

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		want := "panicky: panic: 0\nslow: too slow, missed 3 events\n" +
			"stuck: still busy, with 2 events waiting: context deadline exceeded"
		if err := errors.Join(good.Close(ctx), panicky.Close(ctx), slow.Close(ctx), stuck.Close(ctx)); fmt.Sprint(err) != want {
			t.Errorf("Close: %v", err)
		}
		synctest.Wait()
		if !slices.Equal(got, []int{0, 1, 2, 3, 4}) {
			t.Errorf("good got %v", got)
		}
	})
}

func TestNothingIsDeliveredAfterClose(t *testing.T) {
	var b kernel.Bus[int]
	refuse := func(_ context.Context, n int) { t.Errorf("got %d", n) }
	early := b.Subscribe("early", 1, refuse)
	err := errors.Join(early.Close(t.Context()), early.Close(t.Context()))
	b.Publish(1)
	if err != nil {
		t.Error(err)
	}
}
