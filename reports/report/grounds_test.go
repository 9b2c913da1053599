package report_test

import (
	"testing"

	"meshbench/reports/report"
)

func TestAStoredReasonDividesIntoItsGrounds(t *testing.T) {
	for reason, want := range map[string]report.Grounds{
		"":                             {},
		"no reply\nin 5 s":             {Checks: "no reply\nin 5 s"},
		"It met a defect: abort\n  f":  {Defect: "abort\n  f"},
		"late\nIt met a defect: abort": {Checks: "late", Defect: "abort"},
		`got "It met a defect: abort"`: {Checks: `got "It met a defect: abort"`},
	} {
		if got := (report.Scenario{Reason: reason}).Grounds(); got != want || got.Reason() != reason {
			t.Errorf("%q divides into %+v, which joins as %q; want %+v", reason, got, got.Reason(), want)
		}
	}
}
