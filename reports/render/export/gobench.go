package export

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// GoBench writes Go's benchmark format, a result for each round. benchstat takes results
// to be independent, which rounds are and the samples inside one are not.
func GoBench(w io.Writer, r *report.Report) error {
	out := bufio.NewWriter(w)
	// benchstat compares only results whose configuration agrees, so that holds
	// the rig, and the build is a comment.
	fmt.Fprintf(out, "# build %s\n", words.Line(r.Build.Name()))
	for _, config := range [][2]string{{"rig", r.Rig.Kind}, {"bench", r.Rig.Bench}, {"timing", r.Rig.Timing}, {"llm", r.Rig.LLM}} {
		if config[1] != "" {
			fmt.Fprintf(out, "%s: %s\n", config[0], words.Line(config[1]))
		}
	}
	for _, m := range r.Metrics {
		unit, scale := unitOf(m)
		for _, round := range m.Measured() {
			fmt.Fprintf(out, "Benchmark%s %d %.10g %s\n", words.Capital(field(m.Name)), len(round), scale*m.Kind.Reduce(round), unit)
		}
	}
	return out.Flush()
}

// unitOf returns the unit that benchstat knows a metric by, and the factor that converts to it.
func unitOf(m report.Metric) (unit string, scale float64) {
	unit, scale = cmp.Or(field(m.Unit), "count"), 1
	switch m.Unit {
	case report.Milliseconds:
		unit, scale = "ns", 1e6
	case report.Bytes:
		unit = "B"
	}
	if m.Kind != report.Gauge {
		unit += "/op"
	}
	return unit, scale
}

// field makes text one field of a line.
func field(text string) string { return strings.Join(strings.Fields(words.Line(text)), "_") }
