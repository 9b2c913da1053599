// Package cache is the node's small store of texts in RAM, with lifetimes and
// least-recently-used eviction.
package cache

import (
	"slices"
	"sync"
	"time"
)

const (
	keySize   = 63
	valueSize = 4096
)

// Limits bound a cache.
type Limits struct{ Entries, Bytes int }

// Cache is safe for concurrent use.
type Cache struct {
	limits Limits

	mu      sync.Mutex
	entries []entry // least recently used first
	counts  counts
}

type entry struct {
	key, value    string
	expires, used time.Time
	hits          int
}

type counts struct{ hits, misses, evictions, expired int }

// New returns an empty cache.
func New(limits Limits) *Cache { return &Cache{limits: limits} }

// Get looks a key up, and counts a hit or a miss.
func (c *Cache) Get(key string) (string, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expire()
	found, ok := c.take(key)
	if !ok {
		c.counts.misses++
		return "", false
	}
	c.counts.hits++
	found.hits++
	found.used = time.Now()
	c.entries = append(c.entries, found)
	return found.value, true
}

// Put stores a value for its lifetime. One that is too large is not stored.
func (c *Cache) Put(key, value string, life time.Duration) {
	if len(key) > keySize || len(value) > min(valueSize, c.limits.Bytes) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expire()
	c.take(key)
	for len(c.entries) >= c.limits.Entries || c.size()+len(value) > c.limits.Bytes {
		c.entries = slices.Delete(c.entries, 0, 1)
		c.counts.evictions++
	}
	now := time.Now()
	c.entries = append(c.entries, entry{key: key, value: value, expires: now.Add(life), used: now})
}

// Delete forgets a key.
func (c *Cache) Delete(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.take(key)
}

// Clear forgets everything, the counters included.
func (c *Cache) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries, c.counts = nil, counts{}
}

func (c *Cache) take(key string) (entry, bool) {
	i := slices.IndexFunc(c.entries, func(e entry) bool { return e.key == key })
	if i < 0 {
		return entry{}, false
	}
	found := c.entries[i]
	c.entries = slices.Delete(c.entries, i, i+1)
	return found, true
}

func (c *Cache) expire() {
	before, now := len(c.entries), time.Now()
	c.entries = slices.DeleteFunc(c.entries, func(e entry) bool { return !now.Before(e.expires) })
	c.counts.expired += before - len(c.entries)
}

func (c *Cache) size() (bytes int) {
	for _, e := range c.entries {
		bytes += len(e.value)
	}
	return bytes
}
