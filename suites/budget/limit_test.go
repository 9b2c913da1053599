package budget_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/suites/budget"
)

func TestLimitsAreReadExactlyOrRefused(t *testing.T) {
	g := NewWithT(t)
	for text, want := range map[string]budget.Limit{
		"800ms": {800, "ms"}, "1.001 s": {1001, "ms"}, "300us": {0.3, "ms"}, "40\u00a0kB": {40_000, "bytes"}, "40KiB": {40_960, "bytes"}, ".5": {0.5, ""},
	} {
		var limit budget.Limit
		g.Expect(limit.UnmarshalText([]byte(text))).To(Succeed())
		g.Expect(limit).To(Equal(want), text)
	}
	for _, text := range []string{"", "ms", "40KB", "40k", "1,5s", "40,000", "5%", "NaN", "<800ms"} {
		g.Expect(new(budget.Limit).UnmarshalText([]byte(text))).NotTo(Succeed(), text)
	}
}
