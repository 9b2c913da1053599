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

// Pattern is a glob for a metric's name or a leading part of it, such as
// "closed-loop" or "*/sensor-read/total".
type Pattern string

// UnmarshalText refuses a malformed glob.
func (p *Pattern) UnmarshalText(text []byte) error {
	*p = Pattern(strings.TrimSuffix(strings.TrimSpace(string(text)), "/"))
	if _, err := path.Match(string(*p), ""); err != nil {
		return fmt.Errorf("%q: %w", text, err)
	}
	return nil
}

// Matches reports whether the pattern stands for the metric with the given name.
func (p Pattern) Matches(name string) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if ok, _ := path.Match(string(p), name); ok || name == string(p) {
			return true
		}
	}
	return false
}

// Threshold sets the smallest change that matters for some metrics.
type Threshold struct {
	// Pattern, if empty, stands for all.
	Pattern  Pattern
	Fraction float64
}

// UnmarshalText reads "10%" or "PATTERN=10%".
func (t *Threshold) UnmarshalText(text []byte) error {
	var pattern Pattern
	size := string(text)
	if strings.Contains(size, "%,") {
		return fmt.Errorf("threshold %q: give one at a time, and repeat the option", text)
	}
	if i := strings.LastIndex(size, "="); i >= 0 {
		if err := pattern.UnmarshalText(text[:i]); err != nil {
			return err
		}
		size = size[i+1:]
	}
	const largest = 1e6
	number, isPercent := strings.CutSuffix(strings.TrimSpace(strings.ReplaceAll(size, "％", "%")), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if inRange := percent >= 0 && percent <= largest; !isPercent || err != nil || !inRange {
		return fmt.Errorf("threshold %q: want a percentage with its sign, such as 10%% or 'closed-loop/*=10%%'", text)
	}
	*t = Threshold{Pattern: pattern, Fraction: percent / 100}
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (t Threshold) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%s=%.12g%%", t.Pattern, 100*t.Fraction), nil
}

// Thresholds is a list in which the last matching pattern wins, and any
// matching pattern wins over a threshold for all.
type Thresholds []Threshold

// names reports whether a pattern sets the threshold of the metric with the given name.
func (ts Thresholds) names(name string) bool {
	return slices.ContainsFunc(ts, func(t Threshold) bool { return t.Pattern.Matches(name) })
}

// For returns the threshold of the metric with the given name.
func (ts Thresholds) For(name string) float64 {
	if fraction, set := ts.find(name); set {
		return fraction
	}
	return DefaultThreshold
}

func (ts Thresholds) find(name string) (fraction float64, set bool) {
	for _, t := range slices.Backward(ts) {
		if t.Pattern.Matches(name) {
			return t.Fraction, true
		}
	}
	for _, t := range slices.Backward(ts) {
		if t.Pattern == "" {
			return t.Fraction, true
		}
	}
	return 0, false
}
