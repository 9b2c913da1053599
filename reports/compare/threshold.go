package compare

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// DefaultThreshold is the smallest change that matters, unless a Threshold says otherwise.
const DefaultThreshold = 0.05

// Threshold sets the smallest change that matters for some metrics.
type Threshold struct {
	// Pattern is a glob for a metric's name or a leading part of it, such as
	// "closed-loop" or "*/sensor-read/total". If empty, it stands for all.
	Pattern  string
	Fraction float64
}

// UnmarshalText reads "10%" or "PATTERN=10%".
func (t *Threshold) UnmarshalText(text []byte) error {
	pattern, size := "", string(text)
	if i := strings.LastIndex(size, "="); i >= 0 {
		pattern, size = strings.TrimSpace(size[:i]), size[i+1:]
	}
	if _, err := path.Match(pattern, ""); err != nil {
		return fmt.Errorf("threshold %q: %w", text, err)
	}
	const largest = 1e6
	number, isPercent := strings.CutSuffix(strings.TrimSpace(size), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if inRange := percent >= 0 && percent <= largest; !isPercent || err != nil || !inRange {
		return fmt.Errorf("threshold %q: want a percentage with its sign, such as 10%% or 'closed-loop/*=10%%'", text)
	}
	*t = Threshold{Pattern: pattern, Fraction: percent / 100}
	return nil
}

func (t Threshold) matches(name string) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if ok, _ := path.Match(t.Pattern, name); ok || name == t.Pattern {
			return true
		}
	}
	return false
}

// Thresholds is a list in which the last matching pattern wins, and any
// matching pattern wins over a threshold for all.
type Thresholds []Threshold

// For returns the threshold of the metric with the given name.
func (ts Thresholds) For(name string) float64 {
	for _, t := range slices.Backward(ts) {
		if t.matches(name) {
			return t.Fraction
		}
	}
	for _, t := range slices.Backward(ts) {
		if t.Pattern == "" {
			return t.Fraction
		}
	}
	return DefaultThreshold
}
