package scenariofile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"meshbench/suites/step"
)

// Measure makes a metric of the steps before it.
type Measure struct {
	Name           string  `yaml:"name" jsonschema_description:"The default is total, which is divided into stages."`
	Actions        int     `yaml:"actions" jsonschema:"minimum=1" jsonschema_description:"How many of the last actions to time as one. The default is 1."`
	Number         Pattern `yaml:"number" jsonschema_description:"Instead of a time, the number that this pattern's group captures in the last result."`
	Unit           string  `yaml:"unit" jsonschema_description:"The number's unit, such as bytes."`
	HigherIsBetter bool    `yaml:"higher_is_better"`
}

const total = "total"

// automatic are the metrics that come with a total.
var automatic = []string{"agent", "llm", "policy", "dispatch", "execution", "return", "messages", "message-bytes", "llm-calls", "prompt-bytes"}

func (m *Measure) name() string { return cmp.Or(m.Name, total) }

// metric is the name that follows the scenario's id.
func (m *Measure) metric() string {
	if m.Number != "" || m.name() == total {
		return m.name()
	}
	return m.Name + "/" + total
}

func (m *Measure) declare(d *draft) {
	d.expect(word.MatchString(m.name()), "name", wordRule)
	d.expect(!slices.Contains(automatic, m.name()) && d.metrics[m.name()]+d.metrics[m.name()+"/"+total] == "", "name", "the scenario already has the metric %s; give this one another name", m.name())
	d.metrics[m.metric()] = cmp.Or(m.Unit, "ms")
	if m.Number == "" {
		if d.expect(d.actions > 0, "", "no action comes before it") {
			d.expect(m.Actions >= 0 && m.Actions <= d.actions, "actions", "expected 1 to %d, the actions before it", d.actions)
		}
		d.expect(m.Unit == "" && !m.HigherIsBetter, "", "unit and higher_is_better go with number")
		return
	}
	d.expect(len(d.steps) > 0, "", "no step comes before it")
	d.expect(m.name() != total, "name", "a number needs a name of its own")
	d.expect(m.Actions == 0, "actions", "goes with a time, and not with number")
	d.require("unit", m.Unit)
	d.group("number", m.Number)
}

func (m *Measure) play(p *player) {
	if m.Number != "" {
		p.Report(step.Value{Name: m.Name, Unit: m.Unit, HigherIsBetter: m.HigherIsBetter, Samples: []float64{m.number(p)}})
		return
	}
	timed := p.actions[len(p.actions)-max(1, m.Actions):]
	interval := timed[0].Through(timed[len(timed)-1])
	if m.name() == total {
		p.Measure(interval)
	} else {
		p.Report(step.Value{Name: m.metric(), Unit: "ms", Samples: []float64{step.Milliseconds(interval.Took())}})
	}
}

func (m *Measure) number(p *player) float64 {
	want := fmt.Sprintf("a number matching /%s/", m.Number)
	number, err := strconv.ParseFloat(p.group(m.Number, want), 64)
	p.check(err == nil && !math.IsNaN(number) && !math.IsInf(number, 0), want, strconv.Quote(p.text))
	return number
}
