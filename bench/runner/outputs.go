package runner

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"time"

	"meshbench/reports/history"
	"meshbench/reports/render/html"
	"meshbench/reports/render/junit"
	"meshbench/reports/render/lcov"
	"meshbench/reports/render/pprof"
	"meshbench/reports/render/prom"
	"meshbench/reports/report"
	"meshbench/reports/store"
)

// renderings are the files that every run leaves beside its report.json.
var renderings = map[string]func(io.Writer, *report.Report) error{
	junit.FileName: junit.Run,
	html.FileName:  html.Run,
	prom.FileName:  prom.Run,
}

// WriteOutputs writes a finished run's report, and all that is derived from it.
func WriteOutputs(dir string, result *report.Report) error {
	renderings := maps.Clone(renderings)
	if pprof.Has(result) {
		renderings[pprof.FileName] = pprof.Run
	}
	if len(result.Coverage) > 0 {
		renderings[lcov.FileName] = lcov.Run
	}
	if err := errors.Join(report.Write(dir, result), writeRenderings(dir, result, renderings)); err != nil {
		return err
	}
	return history.Prepare(dir)
}

// writeRenderings writes a result in several forms, each to the file of its name, whole or not at all.
func writeRenderings[T any](dir string, result T, renderings map[string]func(io.Writer, T) error) (err error) {
	for name, render := range renderings {
		var content bytes.Buffer
		failure := render(&content, result)
		if failure == nil {
			failure = store.WriteFile(dir, name, content.Bytes())
		}
		err = errors.Join(err, failure)
	}
	return err
}

// save rewrites report.json between rounds. It skips rounds as needed to keep
// writing to about 2% of the run's time, however large the report grows.
func (r *Run) save() error {
	const workPerWrite = 50
	began := time.Now()
	if began.Before(r.nextSave) {
		return nil
	}
	err := report.Write(r.dir, r.Report())
	r.nextSave = began.Add(workPerWrite * time.Since(began))
	return err
}
