// Package engine reads the scenarios out of Ginkgo specs, and runs those specs
// on a rig: in the order of a plan for the binary, or as Ginkgo chooses under `go test`.
package engine

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"meshbench/rig"
)

// The labels that the harness acts on. A scenario's suite is a label too.
const (
	// LabelTimed scenarios run many times a round, after a warm-up.
	LabelTimed = "timed"
	// LabelSlow scenarios sit out a timeout, so they run in one round only.
	LabelSlow = "slow"
	// LabelSampled scenarios may pass or fail by chance, so they run in every round.
	LabelSampled = "sampled"
	// LabelThorough scenarios are left out of the default run at a board's pace.
	LabelThorough = "thorough"
	// LabelMinor scenarios are timed, but only checked once in that run.
	LabelMinor = "minor"
	// LabelHardening scenarios are predicted to fail on a real release.
	LabelHardening = "hardening"
	// LabelRestarts scenarios end in a restart. They run first, so that the timings
	// and the heap of a round come from one boot.
	LabelRestarts = "restarts"
	// LabelRisky scenarios may hang a board, so they run last.
	LabelRisky = "risky"
)

// Severity says how much a scenario's failure matters.
type Severity string

// The severities, the worst first.
const (
	Safety    Severity = "safety"
	Crash     Severity = "crash"
	Function  Severity = "function"
	Hardening Severity = "hardening"
)

// Severities lists the severities, the worst first.
func Severities() []Severity { return []Severity{Safety, Crash, Function, Hardening} }

// Scenario is a spec, as its decorators and those of its containers describe it.
type Scenario struct {
	ID, Suite string
	Title     string
	Labels    []string
	Needs     []rig.Need
	// Severity and Meaning, a sentence, say what it means if the scenario fails.
	Severity Severity
	Meaning  string
	// Pins are all that it could drive or reconfigure if every refusal failed.
	Pins []int
	// Version is raised when a change makes its timings incomparable.
	Version int
	// Lasts is set for a trial that keeps the firmware at work for minutes or hours.
	Lasts time.Duration
	// Seed, if not zero, is that of its simulated world, whatever the run's seed and round.
	Seed uint64
	// Sequence, if not empty, names the Ordered container that it is in. The specs
	// of one run together, in order, with no warm-up, as each may depend on those before.
	Sequence string

	pending bool
	at      types.CodeLocation
	// setup is its suite's top-level setup nodes, and origin the top-level node that it is in.
	setup  []*declaration
	origin *declaration
}

// The keys of the label sets that carry a scenario's fields, as in "needs:probe".
const (
	idKey      = "id"
	needsKey   = "needs"
	pinKey     = "pin"
	versionKey = "version"
	lastsKey   = "lasts"
	seedKey    = "seed"
	// failureKey has the severity, a space and the meaning, which so are replaced together.
	failureKey = "if-fails"
)

// Decorators are the labels that give a spec the fields which are set. The id is without its suite.
func (s Scenario) Decorators() ginkgo.Labels {
	labels := slices.Clone(s.Labels)
	add := func(key, value string) { labels = append(labels, key+":"+url.QueryEscape(value)) }
	if s.ID != "" {
		add(idKey, s.ID)
	}
	for _, need := range s.Needs {
		add(needsKey, string(need))
	}
	for _, pin := range s.Pins {
		add(pinKey, strconv.Itoa(pin))
	}
	if s.Version != 0 {
		add(versionKey, strconv.Itoa(s.Version))
	}
	if s.Lasts != 0 {
		add(lastsKey, s.Lasts.String())
	}
	if s.Seed != 0 {
		add(seedKey, strconv.FormatUint(s.Seed, 10))
	}
	if s.Severity != "" {
		add(failureKey, string(s.Severity)+" "+s.Meaning)
	}
	return labels
}

// with returns the scenario as a node's labels leave it.
func (s Scenario) with(labels ginkgo.Labels) (_ Scenario, err error) {
	for _, label := range labels {
		key, escaped, _ := strings.Cut(label, ":")
		value, _ := url.QueryUnescape(escaped) // a label that is not ours is kept whole
		var pin int
		switch key {
		case idKey:
			s.ID = s.Suite + "/" + value
		case needsKey:
			s.Needs = added(s.Needs, rig.Need(value))
		case pinKey:
			pin, err = strconv.Atoi(value)
			s.Pins = added(s.Pins, pin)
		case versionKey:
			s.Version, err = strconv.Atoi(value)
		case lastsKey:
			s.Lasts, err = time.ParseDuration(value)
		case seedKey:
			s.Seed, err = strconv.ParseUint(value, 10, 64)
		case failureKey:
			severity, meaning, _ := strings.Cut(value, " ")
			s.Severity, s.Meaning = Severity(severity), meaning
		default:
			s.Labels = added(s.Labels, label)
		}
		if err != nil {
			return s, fmt.Errorf("the label %q: %w", label, err)
		}
	}
	return s, nil
}

// added leaves the list alone, as a container's is shared by its specs.
func added[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(slices.Clip(list), item)
}

// Is reports whether the scenario has a label.
func (s Scenario) Is(label string) bool { return slices.Contains(s.Labels, label) }

// Lack names what keeps the scenario from running on a rig, or returns "".
func (s Scenario) Lack(r *rig.Rig) string {
	if lack := r.Lacks(s.Needs...); lack != "" {
		return lack
	}
	if r.NoClimate != "" && slices.Contains(s.Needs, rig.NeedSensor) {
		return "an AHT20 that the Sensor can read"
	}
	return r.Forbids(s.Pins...)
}
