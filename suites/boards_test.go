package suites

import (
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/suites/spec"
)

func TestTheListsForBoardsNameTheRightScenarios(t *testing.T) {
	var timed, sound []string
	for _, suite := range BuiltIn() {
		for _, s := range suite.Scenarios {
			if s.Is(spec.LabelTimed) {
				timed = append(timed, s.ID)
			}
			if !s.Is(spec.LabelHardening) {
				sound = append(sound, s.ID)
			}
		}
	}
	NewWithT(t).Expect(timed).To(ContainElements(timedOnBoards))
	NewWithT(t).Expect(sound).To(ContainElements(thorough))
}
