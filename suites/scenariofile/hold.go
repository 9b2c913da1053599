package scenariofile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// slowFrom is the wait that makes a scenario run in one round only.
const slowFrom = time.Second

// Wait lets time pass.
type Wait time.Duration

// UnmarshalText reads a duration.
func (w *Wait) UnmarshalText(text []byte) error {
	span, err := time.ParseDuration(string(text))
	if err != nil {
		return errors.New("expected a duration with its unit, such as 30s or 500ms")
	}
	*w = Wait(span)
	return nil
}

func (w *Wait) declare(d *draft) { d.span("", time.Duration(*w)) }

func (w *Wait) play(p *player) { p.Pause(time.Duration(*w)) }

// span checks a time that the scenario sits out.
func (d *draft) span(key string, span time.Duration) {
	d.expect(span > 0 && span <= longestWait, key, "expected a time over 0s and up to %s", longestWait)
	d.slow = d.slow || span >= slowFrom
}

// Hold repeats checks, each of which must pass every time.
type Hold struct {
	For   time.Duration `yaml:"for" jsonschema:"required"`
	Every time.Duration `yaml:"every" jsonschema_description:"The pause between passes. The default is 1s."`
	Steps []Check       `yaml:"steps" jsonschema:"required,minItems=1"`

	steps []placed
}

// Check is the kinds of step that can be held.
type Check struct {
	Console         *Console         `yaml:"console"`
	Tool            *Tool            `yaml:"tool"`
	Mesh            *Mesh            `yaml:"mesh"`
	ExpectLine      *ExpectLine      `yaml:"expect_line"`
	ExpectMessage   *ExpectMessage   `yaml:"expect_message"`
	ExpectNoLine    *ExpectNoLine    `yaml:"expect_no_line"`
	ExpectNoMessage *ExpectNoMessage `yaml:"expect_no_message"`
	ExpectPins      *ExpectPins      `yaml:"expect_pins"`
}

func (h *Hold) declare(d *draft) {
	const shortestPause = 10 * time.Millisecond
	d.span("for", h.For)
	d.expect(h.Every == 0 || h.Every >= shortestPause && h.Every <= longestWait, "every", "expected %s to %s", shortestPause, longestWait)

	at, actions, asserted, mistakes := d.at, d.actions, d.asserts, len(d.problems)
	d.asserts = false
	for i := range h.Steps {
		check := &h.Steps[i]
		h.steps = append(h.steps, declareStep(d, check, fmt.Sprintf("%s.steps[%d]", at, i))...)
		waits := check.ExpectLine != nil || check.ExpectMessage != nil
		d.expect(!waits || d.actions > actions, "", "would find the same line or message in every pass; put an action before it in the hold")
	}
	d.at = at
	d.expect(d.asserts || len(d.problems) > mistakes, "steps", "list what must stay true; these assert nothing")
	d.asserts = d.asserts || asserted
}

// play ends with a pass that begins once the time is over. Only that one needs a flush.
func (h *Hold) play(p *player) {
	end, before := p.Rig.Recorder.Now()+h.For, p.actions
	p.inHold = true
	for {
		p.holding, p.actions = p.Rig.Recorder.Now() < end, slices.Clone(before)
		p.run(h.steps)
		if !p.holding {
			break
		}
		p.Pause(min(cmp.Or(h.Every, time.Second), max(0, end-p.Rig.Recorder.Now())))
	}
	p.inHold = false
}
