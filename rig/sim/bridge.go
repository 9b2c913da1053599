package sim

// bridge leads out of the bubble and back. Its channels are made outside, so the
// clock stands still while the bubble waits for one.
type bridge struct {
	out, in         chan func()
	done, abandoned chan struct{}
}

func newBridge() bridge {
	return bridge{out: make(chan func()), in: make(chan func()), done: make(chan struct{}, 1), abandoned: make(chan struct{})}
}

// Outside runs work that cannot live in a bubble, such as any that asks for signals.
// No time passes, except in what that work hands to inside, one function at a time.
func (d bridge) Outside(work func(inside func(func()))) {
	d.out <- func() {
		work(d.inside)
		d.inside(nil)
	}
	for do := <-d.in; do != nil; do = <-d.in {
		do()
		d.done <- struct{}{}
	}
	d.done <- struct{}{}
}

func (d bridge) inside(do func()) {
	select {
	case d.in <- do:
	case <-d.abandoned:
	}
	select {
	case <-d.done:
	case <-d.abandoned:
	}
}
