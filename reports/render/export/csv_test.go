package export_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"meshbench/reports/render/export"
	"meshbench/reports/render/rendertest"
	"meshbench/reports/report"
)

var run = &report.Report{
	Build: report.Build{ID: "@1"},
	Scenarios: []report.Scenario{
		{ID: "a/b", Suite: "a", Status: report.Passed, Passes: 3, Trials: 3},
		{ID: "a/c", Suite: "a", Status: report.Failed, Trials: 1, Reason: " =1+1,\"温\";-2\n\x1b"},
	},
	Metrics: []report.Metric{
		{Name: "drift", Kind: report.Gauge, Rounds: [][]float64{{-4}}},
		{Name: "a/b/total", Scenario: "a/b", Kind: report.Timing, Unit: "ms", Rounds: [][]float64{{3, 1}, {}, {2}}},
	},
}

func TestCSV(t *testing.T) {
	const want = `build,suite,scenario,status,passes,trials,reason,metric,kind,unit,rounds,samples,min,p50,p95,p99,max,mean
'@1,a,a/b,passed,3,3,,a/b/total,timing,ms,2,3,1,2,2.9,2.98,3,2
'@1,a,a/c,failed,0,1,"' =1+1,""温"";'-2\n\x1b",,,,,,,,,,,
'@1,,,,,,,drift,gauge,,1,1,-4,-4,-4,-4,-4,-4
`
	if diff := cmp.Diff(want, rendertest.Render(t, export.CSV, run)); diff != "" {
		t.Error(diff)
	}
}

func TestSamples(t *testing.T) {
	const want = `build,scenario,metric,unit,round,value
'@1,,drift,,1,-4
'@1,a/b,a/b/total,ms,1,3
'@1,a/b,a/b/total,ms,1,1
'@1,a/b,a/b/total,ms,3,2
`
	if diff := cmp.Diff(want, rendertest.Render(t, export.Samples, run)); diff != "" {
		t.Error(diff)
	}
}
