package engine

import (
	"fmt"
	"slices"
	"sync"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/extensions/globals"
	"github.com/onsi/ginkgo/v2/types"
)

// ginkgoInUse guards Ginkgo's and Gomega's state, which is global, and ours that goes with it.
var ginkgoInUse sync.Mutex

// walking is nil while packages declare their top-level nodes.
var walking *walk

// walk follows the construction of a tree of specs, to learn each one's scenario.
type walk struct {
	// within is what the containers so far say of their specs.
	within Scenario
	// planned is set if a plan, and no decorator, decides which specs run and how often.
	planned bool
	// visit is given each spec's arguments, and returns those to declare it with.
	visit func(Scenario, []any) []any
	// errs are the mistakes in the specs' decorators.
	errs []error
}

// begin empties Ginkgo's tree, which is the walk's until it ends.
func (w *walk) begin() {
	ginkgoInUse.Lock()
	globals.Reset()
	walking = w
}

func (w *walk) end() {
	walking = nil
	ginkgoInUse.Unlock()
}

// transform sees the arguments of every node before Ginkgo does.
func transform(kind types.NodeType, offset ginkgo.Offset, text string, args []any) (string, []any, []error) {
	w := walking
	if w != nil && !kind.Is(types.NodeTypesForContainerAndIt) {
		return text, args, nil
	}
	at := types.NewCodeLocation(int(offset))
	for _, arg := range args {
		if given, ok := arg.(types.CodeLocation); ok {
			at = given
		}
	}
	if w == nil {
		remember(kind, at, text, args)
		return text, args, nil
	}

	args = slices.Clone(args) // they are declared again for each round
	s := w.describe(at, args)
	if w.planned {
		args = slices.DeleteFunc(args, overrulesPlan)
	}
	if kind == types.NodeTypeContainer {
		return text, wrapBody(args, func(body func()) any { return w.inside(s, body) }), nil
	}
	s.Title, s.at = text, at
	// Only if a body takes a context does Ginkgo wait for it at Ctrl-C.
	args = wrapBody(args, func(body func()) any { return func(ginkgo.SpecContext) { body() } })
	return s.text(), w.visit(s, args), nil
}

// describe adds a node's decorators to those of its containers.
func (w *walk) describe(at types.CodeLocation, args []any) Scenario {
	s := w.within
	for _, arg := range args {
		if labels, ok := arg.(ginkgo.Labels); ok {
			var err error
			if s, err = s.with(labels); err != nil {
				w.errs = append(w.errs, fmt.Errorf("%s: %w", at, err))
			}
		}
	}
	s.pending = s.pending || slices.Contains(args, any(ginkgo.Pending))
	if s.Sequence == "" && slices.Contains(args, any(ginkgo.Ordered)) {
		s.Sequence = s.Suite + " at " + at.String()
	}
	return s
}

// inside has a container's body run with what the container adds to its specs.
func (w *walk) inside(container Scenario, body func()) func() {
	return func() {
		outer := w.within
		defer func() { w.within = outer }()
		w.within = container
		body()
	}
}

// overrulesPlan reports whether a decorator would drop or reorder specs, hide a failure
// behind a retry, or let the speed of the host decide a result.
func overrulesPlan(arg any) bool {
	switch arg.(type) {
	case ginkgo.FlakeAttempts, ginkgo.MustPassRepeatedly, ginkgo.SpecPriority, ginkgo.SpecTimeout, ginkgo.NodeTimeout, ginkgo.GracePeriod:
		return true
	}
	return arg == any(ginkgo.Focus)
}

// wrapBody replaces the body among a node's arguments.
func wrapBody(args []any, wrap func(body func()) any) []any {
	for i, arg := range args {
		if body, ok := arg.(func()); ok {
			args[i] = wrap(body)
		}
	}
	return args
}

// text is a spec's text in Ginkgo. With the id in it, --focus finds a spec by the name that reports give it.
func (s Scenario) text() string {
	if s.ID == "" {
		return s.Title
	}
	return s.Title + " [" + s.ID + "]"
}

// asPending keeps a spec from running. Ginkgo refuses one that is both pending and focused.
func asPending(args []any) []any {
	return append(slices.DeleteFunc(args, overrulesPlan), ginkgo.Pending)
}
