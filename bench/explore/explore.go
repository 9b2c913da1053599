// Package explore searches a firmware's source for failures that nobody wrote a scenario for.
//
// It makes up sequences of steps from what the firmware offers, plays each as a lenient
// scenario file in a sanitized world, and builds on those that reach new code. A failure is
// played again, shrunk, and written as the very file that showed it.
package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"
	"time"

	"meshbench/bench/config/known"
	"meshbench/bench/runner"
	"meshbench/bench/setup"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

const (
	// leastAhead is how many sequences are begun before the first one's result is used. Taking
	// results in order, at a fixed distance, makes a seed's search the same on any load.
	leastAhead = 16
	// A check for a leak costs as much as several sequences, so there is one in so many at most.
	leakCheckEvery = 40
	// The last tenth of the time, up to this, is left for shrinking what was found last.
	longestWindDown = 20 * time.Second
	progressEvery   = 30 * time.Second
)

// Search is what to search for, and how long.
type Search struct {
	For   time.Duration
	Seed  int64
	Known known.List
	// Out is the folder for the failures' files. Empty means a new one.
	Out      string
	Progress io.Writer
}

// search is a Search under way.
type search struct {
	Search
	began time.Time
	// searching ends when no new sequence is to be made, and over when none is to be shrunk either.
	searching, over context.Context
	idle            chan *runner.Player
	folder          *folder
	corpus          corpus
	// suspects are the functions that have been checked for a leak.
	suspects map[string]bool
	// usual is what each function keeps of the heap in a mesh that is left alone.
	usual map[runner.Function]int64
	// learnt counts the sequences of the search itself.
	learnt   int
	pursuits sync.WaitGroup

	mu     sync.Mutex
	result Result
	// claimed has the failures that are known, found or being shrunk.
	claimed map[string]bool
	err     error
}

// Run searches until its time is over or the context ends. The result holds even with an error.
func (s Search) Run(ctx context.Context, harness runner.Harness, target setup.Target) (Result, error) {
	folder, err := newFolder(s.Out)
	if err != nil {
		return Result{}, runner.RequestError{Err: err}
	}
	simulator, players, err := harness.Players(ctx, target)
	if err != nil {
		return Result{}, err
	}
	folder.build = simulator.Describe().Build
	offered, err := survey(ctx, simulator)
	simulator.Release() // the players have their own
	if err != nil {
		return Result{}, err
	}
	over, cancel := context.WithTimeout(ctx, s.For)
	defer cancel()
	searching, cancel := context.WithTimeout(over, s.For-min(s.For/10, longestWindDown))
	defer cancel()
	run := &search{
		Search: s, began: time.Now(), searching: searching, over: over, idle: make(chan *runner.Player, len(players)), folder: folder,
		suspects: map[string]bool{}, claimed: map[string]bool{}, result: Result{Seed: s.Seed},
	}
	for _, player := range players {
		defer player.Stop()
		run.idle <- player
	}
	fmt.Fprintf(s.Progress, "Exploring %s for %s, with seed %d\n", offered, s.For, s.Seed)
	err = run.explore(newGenerator(offered, s.Seed))
	run.pursuits.Wait()
	slices.SortFunc(run.result.Failures, func(a, b Found) int { return cmp.Compare(a.key(), b.key()) })
	return run.snapshot(), cmp.Or(errors.Join(err, run.err), run.result.doubt())
}

func (s *search) explore(g *generator) error {
	// What fails in a mesh that is left alone is not for the steps to answer for.
	baseline := <-s.start(g.quiet())
	if baseline.err != nil || baseline.Status == report.Error {
		return errors.Join(baseline.err, errors.New("the firmware cannot be explored: "+baseline.Reason))
	}
	s.usual = baseline.Kept
	s.learn(baseline)

	var started []<-chan outcome
	for told := time.Now(); s.searching.Err() == nil; {
		if started = append(started, s.start(g.next(s.corpus.sequences))); len(started) >= max(leastAhead, 2*cap(s.idle)) {
			s.learn(<-started[0])
			started = started[1:]
		}
		if time.Since(told) >= progressEvery {
			told = time.Now()
			fmt.Fprintln(s.Progress, s.snapshot())
		}
	}
	for _, result := range started {
		s.learn(<-result)
	}
	return nil
}

// outcome is a sequence that has been played.
type outcome struct {
	sequence
	runner.Played
	err error
}

// start waits for a player, and has it play a sequence.
func (s *search) start(q sequence) <-chan outcome {
	player, done := <-s.idle, make(chan outcome, 1)
	go func() {
		done <- s.play(player, q)
		s.idle <- player
	}()
	return done
}

func (s *search) play(player *runner.Player, q sequence) outcome {
	o := outcome{sequence: q}
	var text []byte
	if text, o.err = q.file().Text(); o.err == nil {
		o.Played, o.err = player.Play(text)
	}
	s.update(func(r *Result) {
		r.Sequences, r.Simulated = r.Sequences+1, r.Simulated+o.Simulated
		if o.Status != report.Passed && o.Status != report.Failed {
			r.Unjudged++
		}
	})
	return o
}

// learn keeps a sequence that reached new code, and follows up what it showed.
func (s *search) learn(o outcome) {
	s.learnt++
	s.corpus.consider(o)
	s.update(func(r *Result) { r.Blocks = len(s.corpus.reached) })
	for _, failure := range s.unclaimed(o) {
		s.pursue(func(player *runner.Player) { s.report(player, o.sequence, failure) })
	}
	for _, function := range o.keepers(s.usual) {
		if !s.suspects[function.Name] && len(s.suspects)*leakCheckEvery < s.learnt {
			s.suspects[function.Name] = true
			s.pursue(func(player *runner.Player) { s.checkForLeak(player, o.sequence, function) })
		}
	}
}

// pursue gives a player to work that takes many sequences.
func (s *search) pursue(work func(*runner.Player)) {
	player := <-s.idle
	s.pursuits.Go(func() {
		work(player)
		s.idle <- player
	})
}

// unclaimed returns an outcome's failures that are new to the search and not known, and claims them.
func (s *search) unclaimed(o outcome) (fresh []Failure) {
	s.update(func(r *Result) {
		for _, f := range o.failures() {
			status, reason := s.Known.Judge(f.ID, f.Message)
			// Two of a kind can differ in whether they are listed.
			key := f.key()
			if status == report.Known {
				key = f.ID + reason
			}
			switch {
			case s.claimed[key]:
			case status == report.Known:
				r.Known = append(r.Known, f)
				s.tell("Known", f)
			default:
				fresh = append(fresh, f)
			}
			s.claimed[key] = true
		}
	})
	return fresh
}

// report plays a failure again, shrinks it, and writes its file.
func (s *search) report(player *runner.Player, q sequence, failure Failure) {
	fails := func(q sequence) bool {
		for _, f := range s.play(player, q).failures() {
			if status, _ := s.Known.Judge(f.ID, f.Message); f.key() == failure.key() && status == report.Failed {
				failure = f
				return true
			}
		}
		return false
	}
	if !fails(q) {
		s.tell("Left out, as it did not happen again", failure)
		s.update(func(*Result) { delete(s.claimed, failure.key()) })
		return
	}
	s.tell("Found", failure)
	q = shrink(s.over, q, fails)
	path, err := s.folder.write(failure, q)
	s.update(func(r *Result) {
		if s.err = errors.Join(s.err, err); err == nil {
			r.Failures = append(r.Failures, Found{failure, path, len(q.steps), s.over.Err() != nil})
		}
	})
}

// checkForLeak finds the few steps after which a function keeps heap, and repeats them.
func (s *search) checkForLeak(player *runner.Player, q sequence, function runner.Function) {
	// A world that is longer than this, with its boot, costs too much to repeat.
	const longestWorld = 30 * time.Second
	took := time.Duration(math.MaxInt64)
	keeps := newShrinker(s.searching, q, func(q sequence) bool {
		o := s.play(player, q)
		if o.Kept[function] <= s.usual[function] {
			return false
		}
		took = o.Simulated
		return true
	})
	if keeps.dropSteps(); took > longestWorld || s.searching.Err() != nil {
		return
	}
	q = keeps.best
	q.leakCheck = true
	for _, failure := range s.unclaimed(s.play(player, q)) {
		s.report(player, q, failure)
	}
}

func (s *search) tell(what string, f Failure) {
	fmt.Fprintf(s.Progress, "%s, after %s: %s\n", what, time.Since(s.began).Round(time.Second), words.Line(f.Headline()))
}

func (s *search) update(change func(*Result)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.result)
}

func (s *search) snapshot() (result Result) {
	s.update(func(r *Result) { result = *r })
	result.Took = time.Since(s.began)
	return result
}
