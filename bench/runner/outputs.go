package runner

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"meshbench/reports/render/junit"
	"meshbench/reports/report"
)

// renderings are the files that every run leaves beside its report.json.
var renderings = map[string]func(io.Writer, *report.Report) error{
	junit.FileName: junit.Run,
}

func writeOutputs(dir string, result *report.Report) error {
	err := report.Write(dir, result)
	for name, render := range renderings {
		var content bytes.Buffer
		failure := render(&content, result)
		if failure == nil {
			failure = renameio.WriteFile(filepath.Join(dir, name), content.Bytes(), 0o644, renameio.WithTempDir(dir))
		}
		err = errors.Join(err, failure)
	}
	return err
}

// save brings report.json up to date between rounds, but so seldom that writing
// takes a small share of the run however large the report grows.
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
