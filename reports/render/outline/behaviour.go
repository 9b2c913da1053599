package outline

import (
	"cmp"
	"fmt"
	"strings"

	"meshbench/reports/compare"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// BehaviourChanges lists what the firmware did differently, a line to a change.
func BehaviourChanges(c *compare.Result, detail Detail) Section {
	section := Section{Title: "Changed behaviour"}
	if c.Behaviour == nil {
		return section
	}
	const briefLines = 5
	all := c.Behaviour.Differences
	for i, d := range all {
		if detail == Brief && i == briefLines-1 && len(all) > briefLines {
			section.Items = append(section.Items, fmt.Sprintf("and %d more, which --evidence lists", len(all)-i))
			break
		}
		section.Items = append(section.Items, describeDifference(d, detail))
	}
	return section
}

func describeDifference(d compare.Difference, detail Detail) string {
	streamWidth, textWidth, named := 80, 240, 10
	if detail == Brief {
		streamWidth, textWidth, named = 40, 70, 1
	}
	shown := func(text string, width int) string {
		return words.Clip(strings.Join(strings.Fields(strings.ReplaceAll(text, report.Masked, "*")), " "), width)
	}
	return fmt.Sprintf("%s, %s: %s → %s (%s)", d.Medium, shown(d.Stream, streamWidth),
		cmp.Or(shown(d.Base, textWidth), "nothing"), cmp.Or(shown(d.New, textWidth), "nothing"), report.FirstFew(d.Scenarios, named))
}
