package engine

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"meshbench/suites/budget"
)

// Suite is a named set of scenarios. Making one runs no spec.
type Suite struct {
	Name string
	// OnRequest keeps the suite out of a run that names no suites.
	OnRequest bool
	// InSimulation lets it in again where waiting costs nothing.
	InSimulation bool
	Scenarios    []Scenario
	// Reports has the unit of each metric of a scenario's own, by the scenario's id and
	// the rest of the metric's name. It is nil if only a run can tell what they are.
	Reports map[string]map[string]string
	Budgets []budget.Budget
	// Err tells of the mistakes in its specs, such as a missing id. Such a suite must not run.
	Err error

	declarations []*declaration
}

// declaration is a top-level node. Ginkgo runs its tree once, so for each run the nodes are declared again.
type declaration struct {
	file string
	line int
	// isSetup is set for a node that applies to all the suite's specs, such as a BeforeEach.
	isSetup bool
	declare func()
}

// declarations are the top-level nodes of every package, in the order of their initialization.
var declarations []*declaration

func init() { ginkgo.AddTreeConstructionNodeArgsTransformer(transform) }

// remember keeps a node that a package declares as it is initialized.
func remember(kind types.NodeType, at types.CodeLocation, text string, args []any) {
	args = append(slices.DeleteFunc(slices.Clone(args), isOffset), at)
	d := &declaration{file: at.FileName, line: at.LineNumber, isSetup: true}
	switch kind {
	case types.NodeTypeContainer:
		d.isSetup, d.declare = false, func() { ginkgo.Describe(text, args...) }
	case types.NodeTypeIt:
		d.isSetup, d.declare = false, func() { ginkgo.It(text, args...) }
	case types.NodeTypeBeforeEach:
		d.declare = func() { ginkgo.BeforeEach(args...) }
	case types.NodeTypeJustBeforeEach:
		d.declare = func() { ginkgo.JustBeforeEach(args...) }
	case types.NodeTypeJustAfterEach:
		d.declare = func() { ginkgo.JustAfterEach(args...) }
	case types.NodeTypeAfterEach:
		d.declare = func() { ginkgo.AfterEach(args...) }
	default:
		d.declare = func() {
			walking.errs = append(walking.errs, fmt.Errorf("%s: a suite cannot have a top-level %s, as its specs run in many rounds", at, kind))
		}
	}
	declarations = append(declarations, d)
}

func isOffset(arg any) bool { _, is := arg.(ginkgo.Offset); return is }

// PackageSuite gathers the specs that the calling package declares. Those of the
// files named come first, in that order; a name is without ".go".
func PackageSuite(name string, files ...string) Suite {
	_, caller, _, _ := runtime.Caller(1)
	own := slices.DeleteFunc(slices.Clone(declarations), func(d *declaration) bool { return filepath.Dir(d.file) != filepath.Dir(caller) })
	place := func(d *declaration) uint {
		return uint(slices.Index(files, strings.TrimSuffix(filepath.Base(d.file), ".go")))
	}
	// Go initializes variables in the order of their dependencies, which is no order to read in.
	slices.SortStableFunc(own, func(a, b *declaration) int {
		return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a.file, b.file), cmp.Compare(a.line, b.line))
	})
	return read(name, own)
}

// NewSuite gathers the specs that functions declare, for a suite that comes from files or flags.
func NewSuite(name string, declare ...func()) Suite {
	var own []*declaration
	for _, f := range declare {
		own = append(own, &declaration{declare: f})
	}
	return read(name, own)
}

// read builds the tree of a suite's specs, to learn their scenarios.
func read(name string, own []*declaration) Suite {
	suite := Suite{Name: name, declarations: own}
	w := &walk{within: Scenario{Suite: name, Version: 1, Severity: Function}, planned: true}
	w.within.setup = slices.DeleteFunc(slices.Clone(own), func(d *declaration) bool { return !d.isSetup })
	places := map[string]types.CodeLocation{}
	w.visit = func(s Scenario, args []any) []any {
		switch first, taken := places[s.ID]; {
		case s.pending:
		case s.ID == "":
			w.errs = append(w.errs, fmt.Errorf("%s: the spec %q needs an ID decorator, which names it in reports", s.at, s.Title))
		case taken:
			w.errs = append(w.errs, fmt.Errorf("%s: the id %q is already that of the spec at %s", s.at, s.ID, first))
		default:
			places[s.ID], suite.Scenarios = s.at, append(suite.Scenarios, s)
		}
		return asPending(args)
	}
	w.begin()
	defer w.end()
	ginkgo.Describe(name, func() {
		for _, d := range own {
			w.within.origin = d
			d.declare()
		}
	})
	ginkgo.PreviewSpecs(name) // Ginkgo has no other way to build the tree
	suite.Err = errors.Join(w.errs...)
	return suite
}
