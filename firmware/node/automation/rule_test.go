package automation

import (
	"testing"
	"time"
)

func TestRuleKeepsToItsCooldownAndHysteresis(t *testing.T) {
	r := rule{Threshold: 30, Hysteresis: 1, CooldownS: 30, Above: step{Action: "cool"}, Below: step{Action: "rest"}}
	start := time.Now()
	for _, c := range []struct {
		second int
		value  float64
		want   string
	}{
		{0, 30.1, "cool"}, {29, 20, ""}, {30, 31, "cool"}, {60, 29.1, ""}, {70, 29, "rest"}, {100, 30.9, ""}, {110, 31, "cool"},
	} {
		if branch, _ := r.decide(c.value, start.Add(time.Duration(c.second)*time.Second)); branch.Action != c.want {
			t.Errorf("at %d s, %v gave %q, not %q", c.second, c.value, branch.Action, c.want)
		}
	}
}
