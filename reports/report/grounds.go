package report

import "strings"

// metDefect begins the line of a reason that tells of a defect. Stored reports
// have nothing else to tell one by, so its text cannot change.
const metDefect = "It met a defect: "

// Grounds are why a scenario failed. Either may be empty.
type Grounds struct {
	// Checks is how its own checks failed, and Defect the defect that it met.
	Checks, Defect string
}

// Grounds divides the scenario's reason.
func (s Scenario) Grounds() Grounds {
	checks, defect, _ := strings.Cut("\n"+s.Reason, "\n"+metDefect)
	return Grounds{Checks: strings.TrimPrefix(checks, "\n"), Defect: defect}
}

// Reason joins the grounds, as a [Scenario] holds them.
func (g Grounds) Reason() string {
	switch {
	case g.Defect == "":
		return g.Checks
	case g.Checks == "":
		return metDefect + g.Defect
	}
	return g.Checks + "\n" + metDefect + g.Defect
}

// OnlyDefect reports whether nothing but a defect failed the scenario.
func (g Grounds) OnlyDefect() bool { return g.Checks == "" && g.Defect != "" }
