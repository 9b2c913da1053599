package cache

import (
	"fmt"
	"strings"
	"time"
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
