// Package spec declares scenarios, and runs them as Ginkgo specs.
package spec

import (
	"context"
	"slices"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/dialect"
	"meshbench/suites/step"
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

// Suite is a named set of scenarios. Declaring one runs nothing.
type Suite struct {
	Name string
	// OnRequest keeps the suite out of a run that names no suites.
	OnRequest bool
	// InSimulation lets it in again where waiting costs nothing.
	InSimulation bool
	Scenarios    []Scenario
}

// NewSuite gathers scenarios, and puts the suite's name before their ids.
func NewSuite(name string, groups ...[]Scenario) Suite {
	suite := Suite{Name: name, Scenarios: slices.Concat(groups...)}
	for i := range suite.Scenarios {
		s := &suite.Scenarios[i]
		s.Suite, s.ID = name, name+"/"+s.ID
	}
	return suite
}

// Scenario is one behaviour of the firmware, and how to show it.
type Scenario struct {
	ID, Suite string
	Title     string
	Labels    []string
	Needs     []rig.Need
	// Pins are all that it could drive or reconfigure if every refusal failed.
	Pins []int
	// Version is raised when a change makes its timings incomparable.
	Version int
	Body    func(*step.Trial)
	// Lasts, if set, estimates a trial that is far longer than a few commands.
	Lasts func(dialect.Dialect) time.Duration
	// Endurance is set if it works the firmware for so long that it is not run again under the sanitizers.
	Endurance bool
	// Sequence, if set, ties the scenario to the others that have the same.
	Sequence *Sequence
}

// Sequence makes scenarios run in the order declared, with no warm-up, since
// each may depend on what those before it did.
type Sequence struct {
	// Begin is called before the first of them in a round, and End when that
	// round is over, even if it was interrupted.
	Begin, End func(context.Context, *rig.Rig)
}

// It begins a scenario. The title completes the sentence "It …".
func It(id, title string) Scenario { return Scenario{ID: id, Title: title, Version: 1} }

// Needing adds to what the scenario asks of the rig.
func (s Scenario) Needing(needs ...rig.Need) Scenario {
	s.Needs = slices.Concat(s.Needs, needs)
	return s
}

// Via declares the boards of a mesh command: the Coordinator, the Guardian and
// the targets.
func (s Scenario) Via(targets ...wire.Role) Scenario {
	s = s.Needing(rig.NeedCoordinator, rig.NeedGuardian)
	for _, target := range targets {
		s = s.Needing(rig.Need(target.Short()))
	}
	return s
}

// Driving declares pins. The status light needs no declaration.
func (s Scenario) Driving(pins ...int) Scenario {
	s.Pins = slices.Concat(s.Pins, pins)
	return s
}

// Labelled adds labels.
func (s Scenario) Labelled(labels ...string) Scenario {
	s.Labels = slices.Concat(s.Labels, labels)
	return s
}

// Timed marks a scenario whose body calls Trial.Measure.
func (s Scenario) Timed() Scenario { return s.Labelled(LabelTimed) }

// Slow marks a scenario that takes over about 50 ms even on instant nodes.
func (s Scenario) Slow() Scenario { return s.Labelled(LabelSlow) }

// Restarting marks a slow scenario after which the boards must be restarted.
func (s Scenario) Restarting() Scenario { return s.Labelled(LabelSlow, LabelRestarts) }

// Hardening marks a scenario that a real release is predicted to fail.
func (s Scenario) Hardening() Scenario { return s.Labelled(LabelHardening) }

// Risky marks a scenario that may hang a board.
func (s Scenario) Risky() Scenario { return s.Labelled(LabelRisky).Needing(rig.NeedHardReset) }

// Lasting tells the run's estimate how long a trial takes.
func (s Scenario) Lasting(estimate func(dialect.Dialect) time.Duration) Scenario {
	s.Lasts = estimate
	return s
}

// Enduring marks a scenario that keeps the firmware at work for minutes or hours.
func (s Scenario) Enduring() Scenario {
	s.Endurance = true
	return s
}

// Revision sets the scenario's version.
func (s Scenario) Revision(version int) Scenario {
	s.Version = version
	return s
}

// Do completes the scenario with its steps.
func (s Scenario) Do(body func(t *step.Trial)) Scenario {
	s.Body = body
	return s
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
