package runner

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"meshbench/bench/config/known"
	"meshbench/reports/report"
	"meshbench/rig/record"
	"meshbench/suites/cases"
	"meshbench/suites/engine"
	"meshbench/suites/scenariofile"
)

// finalReport is the report with what a reader needs to act on its failures.
func (r *Run) finalReport() *report.Report {
	result := r.Report()
	if len(r.config.Known.Known) == 0 {
		known.Recognize(result)
	}
	if len(record.Files(os.DirFS(r.dir))) > 0 {
		result.Locate(r.dir)
	}
	for i, s := range result.Scenarios {
		if r.config.Request != nil && s.Status != report.Passed && s.Status != report.Skipped && s.Reason != report.LostToFault {
			result.Scenarios[i].Repeat = r.requestFor(s).commandLine()
		}
	}
	return result
}

// requestFor narrows the run's request to what it takes to meet a failure again.
func (r *Run) requestFor(s report.Scenario) Request {
	request, planned := *r.config.Request, r.config.Plan.Scenarios
	request.OutDir, request.RunID, request.FailFast, request.Coverage = "", "", false, false
	request.LLMURL, _, _ = strings.Cut(request.LLMURL, "?") // a query may hold a key
	var first report.Evidence
	if len(s.Failures) > 0 {
		first = s.Failures[0]
	}
	if r.config.Plan.Simulated && s.Suite != report.BudgetSuite {
		request.Rounds = first.Round + 1
	}
	at := slices.IndexFunc(planned, func(p engine.Scenario) bool { return p.ID == cmp.Or(first.During, s.ID) })
	if at < 0 {
		return request
	}
	failed := planned[at]
	request.Scope = Scope{}
	if failed.Suite == scenariofile.SuiteName {
		request.Scenarios = r.config.Request.Scenarios
	}
	for _, p := range planned[:at+1] {
		// A scenario of a sequence may depend on those before it. Case files select their own.
		if p.Suite != cases.SuiteName && (p.ID == failed.ID || p.Sequence != "" && p.Sequence == failed.Sequence) {
			request.Only = append(request.Only, p.ID)
		}
	}
	return request
}

// commandLine spells a request as the arguments that make it, its gate and its folders aside.
func (r Request) commandLine() []string {
	args := []string{"meshbench", "run"}
	for _, s := range append([]setting{scalar("firmware", r.Firmware), scalar("config", r.Config)}, r.planSettings()...) {
		args = append(args, s.args...)
	}
	return args
}

// arguments gives a flag once for each value.
func arguments(flag string, values ...string) (args []string) {
	for _, value := range values {
		if strings.HasPrefix(value, "-") {
			args = append(args, "--"+flag+"="+value)
		} else {
			args = append(args, "--"+flag, value)
		}
	}
	return args
}
