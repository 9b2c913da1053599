// Package budget reads the limits that a rig file or a scenario file sets on metrics.
//
//	budgets:
//	  - {metric: closed-loop/sensor-read/total, of: p95, at_most: 800ms}
//	  - {metric: heap/*/internal-free, at_least: 40kB}
package budget

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"meshbench/firmware/userfile"
)

// Budget is a limit on one metric, or on each that a glob matches.
type Budget struct {
	Metric  string    `yaml:"metric,omitempty" jsonschema_description:"A metric's name, in which * stands for any text. In a scenario it follows the scenario's id, and the default is total."`
	Of      Statistic `yaml:"of,omitempty" jsonschema_description:"What is held to the limit. The default is every sample."`
	AtMost  *Limit    `yaml:"at_most,omitempty" jsonschema_description:"Such as 800ms, 40kB or 12."`
	AtLeast *Limit    `yaml:"at_least,omitempty" jsonschema_description:"Such as 800ms, 40kB or 12."`
	Name    string    `yaml:"name,omitempty" jsonschema_description:"Follows budget/ in reports. The default is the metric and the statistic."`

	// Scenario is the id of the scenario whose file has the budget, if one has.
	Scenario string            `yaml:"-"`
	At       userfile.Position `yaml:"-"`
}

// Statistic is a figure of a metric's samples.
type Statistic string

// Choices lists the statistics.
func (Statistic) Choices() []string { return []string{"min", "p50", "mean", "p95", "p99", "max"} }

var name = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`)

// Check finds the mistakes in the list that a file has under the key budgets. It gives
// each budget its position, and its statistic if that is left out.
func Check(doc *userfile.Document, budgets []Budget) (problems userfile.Problems) {
	for i := range budgets {
		b, at := &budgets[i], fmt.Sprintf("budgets[%d]", i)
		expect := func(ok bool, key, format string, args ...any) {
			if !ok {
				problems.Add(doc.Errorf(at+key, format, args...))
			}
		}
		b.At, b.Metric = doc.Position(at), strings.TrimSpace(b.Metric)
		switch {
		case b.Of != "":
		case b.AtLeast != nil:
			b.Of = "min"
		default:
			b.Of = "max"
		}
		expect(b.Metric != "", ".metric", "is missing; name one, such as closed-loop/sensor-read/total")
		expect(slices.Contains(b.Of.Choices(), string(b.Of)), ".of", "cannot be %q; the choices are %s", b.Of, strings.Join(b.Of.Choices(), ", "))
		expect((b.AtMost == nil) != (b.AtLeast == nil), "", "give either at_most or at_least")
		expect(b.Name == "" || name.MatchString(b.Name), ".name", "may hold only letters, digits, '.', '_' and '-'")
	}
	return problems
}
