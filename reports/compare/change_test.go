package compare_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"meshbench/reports/compare"
	"meshbench/reports/report"
)

func TestAChangeIsTheLinesThatWereAddedOrEdited(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var base, next []string
		var changed []int
		for i, edit := range rapid.SliceOf(rapid.SampledFrom([]string{"keep", "keep", "indent", "add", "remove", "replace"})).Draw(t, "edits") {
			old := fmt.Sprintf("old%d();", i)
			if edit != "add" {
				base = append(base, old)
			}
			switch edit {
			case "keep":
				next = append(next, old)
			case "indent":
				next = append(next, "\t"+old)
			case "add", "replace":
				next = append(next, fmt.Sprintf("new%d();", i))
				changed = append(changed, len(next))
			}
		}
		covered := report.FileCoverage{Path: "a.c"}
		for i := range next {
			covered.Ran = append(covered.Ran, i+1)
		}
		change := compare.ChangeOf(
			map[string][]byte{"a.c": []byte(strings.Join(base, "\n"))},
			map[string][]byte{"a.c": []byte(strings.Join(next, "\r\n")), "new.h": []byte("#define A 1\n\n")}, report.Coverage{covered})
		var got []int
		for _, file := range change.Lines {
			got = append(got, file.Ran...)
		}
		NewWithT(t).Expect(got).To(Equal(changed))
		NewWithT(t).Expect(change.Other).To(Equal(1))
	})
}
