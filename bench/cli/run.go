package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"meshbench/bench/runner"
	"meshbench/reports/compare"
	"meshbench/reports/render/outline"
	"meshbench/reports/render/text"
	"meshbench/reports/report"
)

// keyVariable holds the key of a live model, so that it is in no file or command line.
const keyVariable = "MESHBENCH_LLM_KEY"

// modelKey takes the key out of the environment, so that no node or hook inherits it.
var modelKey = sync.OnceValue(func() string {
	defer os.Unsetenv(keyVariable)
	return os.Getenv(keyVariable)
})

func harness(streams Streams, catalogue Catalogue) runner.Harness {
	return runner.Harness{Version: version(), Suites: catalogue, ModelKey: modelKey(), Progress: streams.Err}
}

type runCommand struct {
	runFlags
	metricsFlags `group:"Prometheus:"`
	caseQueries  `group:"Case files:"`

	Out         string `help:"The run's folder (default: reports/runs/<build>/<time>)." placeholder:"DIR" xor:"folder"`
	Resume      string `help:"Continue this run (its folder, or latest), with its plan, seed and baseline." placeholder:"RUN" xor:"folder,again"`
	RerunFailed string `help:"Run only what failed or met a rig error in this run (its folder, or latest), on its rig and firmware unless others are named." placeholder:"RUN" xor:"again"`
	Baseline    string `help:"Compare the run with this baseline, build or run, and fail on a regression." placeholder:"NAME"`
	Coverage    bool   `help:"Show which lines of the source ran, in report.html and lcov.info."`
	gateFlags
	evidenceFlag
	storeFlag
}

func (c *runCommand) Run(ctx context.Context, streams Streams, catalogue Catalogue) (err error) {
	request := c.request()
	if c.caseQueries != (caseQueries{}) {
		return c.answer(streams.Out, request.CaseFiles)
	}
	request.Out, request.Store, request.Resume, request.RerunFailed = c.Out, c.Store, c.Resume, c.RerunFailed
	request.Gate, request.Coverage = c.gate(c.Baseline), c.Coverage
	h := harness(streams, catalogue)
	h.Secrets = []string{c.PushGateway}
	if h.Services, err = c.services(streams.Err); err != nil {
		return badInput(err)
	}
	run, err := h.Run(ctx, request)
	if run.Report != nil {
		err = errors.Join(err, text.Write(streams.Out, outline.Run(run.Report, c.detail())))
	}
	if err != nil {
		return err
	}
	fmt.Fprintln(streams.Out, "\nThe report is in", run.Dir)
	if run.Report.Interrupted {
		fmt.Fprintln(streams.Err, "To continue it: meshbench run --resume", run.Dir)
	}
	if run.Comparison == nil {
		return verdictOf(run.Report)
	}
	fmt.Fprintln(streams.Out)
	if err := text.Write(streams.Out, outline.ComparisonAfterRun(run.Comparison, c.detail())); err != nil {
		return err
	}
	// The more severe of the run's status and the comparison's.
	if run.Comparison.Verdict == compare.Pass || run.Report.Verdict().Outcome == report.RunFailed {
		return verdictOf(run.Report)
	}
	return gateError(run.Comparison.Verdict)
}
