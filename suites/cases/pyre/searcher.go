package pyre

import "sync"

// searcher runs searches in real time. The library times them with a goroutine of
// its own, which in simulated time would never tick, and would outlive its world.
type searcher struct {
	mu   sync.Mutex
	work chan func()
	done chan struct{}
}

// sharedSearcher is started by the first pattern, as those are compiled before any simulation.
var sharedSearcher = sync.OnceValue(func() *searcher {
	s := &searcher{work: make(chan func()), done: make(chan struct{})}
	go func() {
		for search := range s.work {
			search()
			s.done <- struct{}{}
		}
	}()
	return s
})

func (s *searcher) do(search func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.work <- search
	<-s.done
}
