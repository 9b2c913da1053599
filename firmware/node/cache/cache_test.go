package cache_test

import (
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"meshbench/firmware/node/cache"
)

func TestEvictsTheExpiredThenTheLeastRecentlyUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := cache.New(cache.Limits{Entries: 3, Bytes: 100})
		c.Put("used", "1", time.Hour)
		c.Put("idle", "2", time.Hour)
		c.Put("brief", "3", time.Minute)
		time.Sleep(time.Minute)
		c.Put("fourth", "4", time.Hour)
		c.Get("used")
		c.Put("fifth", "5", time.Hour)

		for key, want := range map[string]bool{"used": true, "idle": false, "brief": false, "fourth": true, "fifth": true} {
			if _, kept := c.Get(key); kept != want {
				t.Errorf("%s: kept is %t", key, kept)
			}
		}
		if stats := c.Stats(); !regexp.MustCompile(`rate: +66.66% \(6 lookups\)\nCache evictions: 1\nCache expired: +1\n`).MatchString(stats) {
			t.Error(stats)
		}
	})
}

func TestKeepsTheNewestValueWithinItsLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits := cache.Limits{Entries: 3, Bytes: 20}
		c, keys := cache.New(limits), strings.Split("abcde", "")
		for _, key := range rapid.SliceOf(rapid.SampledFrom(keys)).Draw(t, "keys") {
			value := rapid.StringN(0, -1, limits.Bytes).Draw(t, "value")
			c.Put(key, value, time.Hour)
			if got, ok := c.Get(key); !ok || got != value {
				t.Fatalf("got %q, %t", got, ok)
			}
		}
		var held cache.Limits
		for _, key := range keys {
			if value, ok := c.Get(key); ok {
				held.Entries, held.Bytes = held.Entries+1, held.Bytes+len(value)
			}
		}
		if held.Entries > limits.Entries || held.Bytes > limits.Bytes {
			t.Fatalf("holds %+v", held)
		}
	})
}
