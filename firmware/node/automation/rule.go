package automation

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"meshbench/firmware/node/flash"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

const (
	ruleFile = flash.Mount + "/automation.json"
	maxRules = 8

	temperature = "temperature_c"
	humidity    = "humidity_percent"

	defaultThreshold  = 35
	defaultHysteresis = 1
	defaultIntervalS  = 10
	defaultCooldownS  = 30
	cappedCooldownS   = 300
)

type rule struct {
	ID         string  `json:"id"`
	Name       string  `json:"name"`
	Enabled    bool    `json:"enabled"`
	Metric     string  `json:"metric"`
	Threshold  float64 `json:"threshold"`
	Hysteresis float64 `json:"hysteresis"`
	IntervalS  int     `json:"interval_s"`
	CooldownS  int     `json:"cooldown_s"`
	Sense      step    `json:"sense"`
	Above      step    `json:"above"`
	Below      step    `json:"below"`

	stop context.CancelFunc
	// acted is when a branch last ran, and wasAbove which.
	acted    time.Time
	wasAbove bool
}

type savedRules struct {
	Rules []*rule `json:"rules"`
}

func (r *rule) terms() string {
	return fmt.Sprintf("metric=%s threshold=%.2f interval=%ds cooldown=%ds", r.Metric, r.Threshold, r.IntervalS, r.CooldownS)
}

func (r *rule) interval() time.Duration { return time.Duration(max(r.IntervalS, 1)) * time.Second }

func (e *Engine) ruleFrom(args tool.Args) *rule {
	r := &rule{
		Name: idf.Cut(args.Text("name"), nameSize), Metric: temperature, Enabled: args.True("enabled") || !args.Get("enabled").Exists(),
		Threshold: args.FloatOr("threshold", defaultThreshold), Hysteresis: args.FloatOr("hysteresis_c", defaultHysteresis),
		IntervalS: args.IntOr("interval_s", defaultIntervalS), CooldownS: args.IntOr("cooldown_s", defaultCooldownS),
		Sense: step{Action: readClimate, Role: wire.Sensor, Args: args.Get("sensor_args").Raw},
		Above: stepFrom(args.Get("above")), Below: stepFrom(args.Get("below")),
	}
	if args.Text("metric") == humidity {
		r.Metric = humidity
	}
	if e.Release.Gaps.CapsCooldownSilently {
		r.CooldownS = min(r.CooldownS, cappedCooldownS)
	}
	return r
}

func (e *Engine) createRule(_ context.Context, args tool.Args) tool.Result {
	r := e.ruleFrom(args)
	if r.Name == "" {
		return invalid("missing required field name")
	}
	if !args.Get("above").IsObject() || !args.Get("below").IsObject() {
		return invalid("above and below branches are required")
	}
	if r.Above.Action == "" || r.Below.Action == "" {
		return invalid("above/below actions are required")
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.rules) >= maxRules {
		return tool.Errorf(idf.ErrNoMem, "rule limit reached")
	}
	r.ID = newID("rule")
	if e.keepRules(append(e.rules, r)) != nil {
		return tool.Errorf(idf.Fail, "failed to persist rules (%s)", idf.Fail)
	}
	created := tool.OKf("rule %s created %s", r.ID, r.terms())
	e.reportRule(r, "policy", "ok", created.Text)
	e.watch(r, 0)
	return created
}

// keepRules makes these the rules, once they are in flash.
func (e *Engine) keepRules(rules []*rule) error {
	text, err := json.Marshal(savedRules{rules})
	if err == nil {
		err = e.Files.Write(ruleFile, string(text))
	}
	if err == nil {
		e.rules = rules
	}
	return err
}

func (e *Engine) resumeRules() {
	var saved savedRules
	if text, ok := e.Files.Read(ruleFile); ok && json.Unmarshal([]byte(text), &saved) != nil {
		e.System.Log("automation").Warnf("Failed to parse automation file")
		return
	}
	for _, r := range saved.Rules {
		if r != nil {
			e.rules = append(e.rules, r)
			e.watch(r, r.interval())
		}
	}
}

// watch checks a rule after a first pause, then at its interval.
func (e *Engine) watch(r *rule, pause time.Duration) {
	r.stop = e.Tasks.Go(func(ctx context.Context) {
		for ; r.Enabled && idf.Delay(ctx, e.onTick(pause)); pause = r.interval() {
			e.check(ctx, r)
		}
	})
}

// onTick lengthens a pause so that it ends on the release's tick.
func (e *Engine) onTick(pause time.Duration) time.Duration {
	tick := e.Release.RuleTick
	if tick == 0 {
		return pause
	}
	now := time.Duration(e.System.UptimeMS()) * time.Millisecond
	return max(now.Truncate(tick)+tick, (now+pause).Round(tick)) - now
}

func (e *Engine) check(ctx context.Context, r *rule) {
	_, reading := e.send(ctx, r.Sense)
	if ctx.Err() != nil {
		return
	}
	value, ok := r.valueIn(reading)
	if !ok {
		e.reportRule(r, "observe", "error", "automation rule sensor read failed")
		return
	}
	if branch, due := r.decide(value, time.Now()); due {
		status, text := e.send(ctx, branch)
		e.reportRule(r, "act", status, text)
	}
}

func (r *rule) valueIn(reading string) (value float64, ok bool) {
	label, _, _ := strings.Cut(r.Metric, "_")
	_, rest, _ := strings.Cut(reading, label+"=")
	_, err := fmt.Sscanf(rest, "%f", &value)
	return value, err == nil
}

// decide picks the branch for a reading, and notes it as run if it is due.
func (r *rule) decide(value float64, now time.Time) (branch step, due bool) {
	above := value > r.Threshold
	if !r.acted.IsZero() && above != r.wasAbove && math.Abs(value-r.Threshold) < r.Hysteresis {
		return step{}, false
	}
	if now.Sub(r.acted) < time.Duration(r.CooldownS)*time.Second {
		return step{}, false
	}
	r.acted, r.wasAbove = now, above
	if above {
		return r.Above, true
	}
	return r.Below, true
}

func (e *Engine) reportRule(r *rule, phase, status, summary string) {
	e.report(r.ID, r.Name, mesh.Event{Name: "automation_rule", Phase: phase, Status: status, Summary: summary})
}
