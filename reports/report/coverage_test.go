package report_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/reports/report"
)

func TestShardsTogetherMissOnlyWhatEachMisses(t *testing.T) {
	g := NewWithT(t)
	missed := func(numbers ...int) (lines []report.SourceLine) {
		for _, number := range numbers {
			lines = append(lines, report.SourceLine{Number: number})
		}
		return lines
	}
	merged, err := report.Merge([]*report.Report{
		{RunID: "a", Coverage: report.Coverage{{Path: "b.c", Ran: []int{1}, Missed: missed(2, 4, 5, 7)}}},
		{RunID: "b", Coverage: report.Coverage{{Path: "a.c", Ran: []int{9}}, {Path: "b.c", Ran: []int{1, 5}, Missed: missed(2, 4, 7)}}},
	})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(merged.Coverage).To(Equal(report.Coverage{{Path: "a.c", Ran: []int{9}}, {Path: "b.c", Ran: []int{1, 5}, Missed: missed(2, 4, 7)}}))
	g.Expect(merged.Coverage[1].Stretches()).To(Equal([][]report.SourceLine{missed(2, 4), missed(7)}))
}
