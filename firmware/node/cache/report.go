package cache

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"meshbench/firmware/node/shell"
)

// Stats is the text of cache_stats. A look-up here returns the whole value, so
// none is ever truncated.
func (c *Cache) Stats() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expire()
	lookups := c.counts.hits + c.counts.misses
	basisPoints := c.counts.hits * 10000 / max(lookups, 1)
	return fmt.Sprintf(`Cache entries:   %d/%d
Cache bytes:     %d/%d
Cache hits:      %d
Cache misses:    %d
Cache hit rate:  %d.%02d%% (%d lookups)
Cache evictions: %d
Cache expired:   %d
Cache truncated: 0
`, len(c.entries), c.limits.Entries, c.size(), c.limits.Bytes, c.counts.hits, c.counts.misses,
		basisPoints/100, basisPoints%100, lookups, c.counts.evictions, c.counts.expired)
}

// Dump is the list of entries that cache_dump prints.
func (c *Cache) Dump() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expire()
	if len(c.entries) == 0 {
		return "(cache empty)\n"
	}
	var rows strings.Builder
	for _, e := range c.entries {
		fmt.Fprintf(&rows, "- key=%s bytes=%d ttl_s=%d hits=%d last_access_age_s=%d\n",
			e.key, len(e.value), time.Until(e.expires)/time.Second, e.hits, time.Since(e.used)/time.Second)
	}
	return rows.String()
}

// Commands are the console's commands for the cache.
func (c *Cache) Commands() []shell.Command {
	printing := func(name, help string, text func() string) shell.Command {
		return shell.Command{Name: name, Help: help, Run: func(_ context.Context, out io.Writer, _ []string) bool {
			fmt.Fprint(out, text())
			return true
		}}
	}
	return []shell.Command{
		printing("cache_stats", "Show the cache's size and counters", c.Stats),
		printing("cache_dump", "List the cache's entries", func() string { return "=== Cache Entries ===\n" + c.Dump() }),
		printing("cache_clear", "Empty the cache and zero its counters", func() string {
			c.Clear()
			return "Cache cleared.\n"
		}),
	}
}
