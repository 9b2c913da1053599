package engine

import (
	"fmt"
	"slices"
	"sync"

	"github.com/onsi/ginkgo/v2"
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
	// visit is given each spec's arguments, and returns those to declare it with.
	visit func(Scenario, []any) []any
}

func (w *walk) begin() (end func()) {
	walking = w
	return func() { walking = nil }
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

	s, err := w.describe(at, args)
	switch {
	case err != nil:
		return text, args, []error{fmt.Errorf("%s: %w", at, err)}
	case kind == types.NodeTypeContainer:
		return text, w.enter(s, args), nil
	case s.ID == "":
		return text, args, []error{fmt.Errorf("%s: the spec %q needs an ID decorator, which names it in reports", at, text)}
	}
	s.Title = text
	// With the id in its text, --focus finds a spec by the name that reports give it.
	return text + " [" + s.ID + "]", w.visit(s, args), nil
}

func (w *walk) describe(at types.CodeLocation, args []any) (s Scenario, err error) {
	s = w.within
	for _, arg := range args {
		if labels, ok := arg.(ginkgo.Labels); ok && err == nil {
			s, err = s.with(labels)
		}
	}
	s.pending = s.pending || slices.Contains(args, any(ginkgo.Pending))
	if s.Sequence == "" && slices.Contains(args, any(ginkgo.Ordered)) {
		s.Sequence = s.Suite + " at " + at.String()
	}
	return s, err
}

// enter has a container's body run with what the container adds to its specs.
func (w *walk) enter(within Scenario, args []any) []any {
	args = slices.Clone(args)
	for i, arg := range args {
		body, ok := arg.(func())
		if !ok {
			continue
		}
		args[i] = func() {
			outer := w.within
			defer func() { w.within = outer }()
			w.within = within
			body()
		}
	}
	return args
}
