package resilience

import (
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/dialect"
	"meshbench/rig/fault"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// The faults are drawn from the seed, so each round tries another mix.
var _ = Describe("The mesh, under random faults", Via(wire.Control), Needs(rig.NeedFaults), SafetyFailure("Under a mix of faults, a command can act unallowed, twice, or otherwise than reported."), func() {
	It("acts only as allowed, at most once, and as it reports, under a random mix of faults",
		ID("random-faults"), Trials(func(t *step.Trial) {
			By("injecting two to four faults")
			for range 2 + t.Rand.IntN(3) {
				t.Inject(randomFault(t))
			}

			By("sending six commands, of which the Guardian must deny one")
			// Each command has a colour of its own, so an effect names its cause.
			const commands = 6
			denied := t.Rand.IntN(commands)
			var outcomes []step.Outcome
			for i := range commands {
				c := step.Command{Action: "ws2812_set", Args: step.Args(`{"g":0,"b":0,"brightness":255}`).WithInt("r", i+1)}
				if i == denied {
					c = c.Lasting(60000)
				}
				outcomes = append(outcomes, t.Send(t.ShortLived(c)))
			}

			By("ending the faults")
			expectRecovery(t, t.Heal(), step.SetLight("blue"))
			t.Fence(wire.Control)

			By("comparing the pins' effects with what was reported")
			effects := t.Effects()
			for i, outcome := range outcomes {
				Expect(effects).To(agreeWith(outcome, step.Light(i+1, 0, 0)))
			}
			Expect(outcomes[denied]).To(step.BeBlocked(""))
		}))
})

func randomFault(t *step.Trial) fault.Fault {
	f := fault.Fault{
		To:     pick(t, wire.Coordinator, wire.Control, wire.Guardian),
		Kind:   pick(t, fault.Delay, fault.Drop, fault.Duplicate, fault.Reorder),
		Chance: pick(t, 0.2, 0.5),
	}
	switch f.Kind {
	case fault.Drop:
		f.Chance /= 2 // each loss costs a timeout
	case fault.Delay, fault.Reorder:
		f.Delay = time.Duration(1+t.Rand.IntN(10))*time.Millisecond + t.Rig.Dialect.LoopPeriod
	}
	return f
}

func pick[T any](t *step.Trial, choices ...T) T { return choices[t.Rand.IntN(len(choices))] }

// agreeWith matches effects that bear out what was reported of a command. Only
// a timeout, or the refusal of a second copy, leaves open whether it happened.
func agreeWith(outcome step.Outcome, effect step.Effect) OmegaMatcher {
	allowed := []int{0}
	switch {
	case outcome.Fate == dialect.Succeeded:
		allowed = []int{1}
	case outcome.Fate == dialect.TimedOut, outcome.Fate == dialect.Refused && strings.Contains(outcome.Text, "duplicate"):
		allowed = []int{0, 1}
	}
	want := fmt.Sprintf("the effect %s to happen %v times, after %s", effect.GomegaString(), allowed, outcome.GomegaString())
	return step.Matcher(want, func(effects []step.Effect) bool {
		others := slices.DeleteFunc(slices.Clone(effects), func(e step.Effect) bool { return e == effect })
		return slices.Contains(allowed, len(effects)-len(others))
	})
}
