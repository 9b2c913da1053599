package store

import (
	"bufio"
	"io"
	"io/fs"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"meshbench/reports/report"
)

const (
	// Scratch is the folder, inside a run's, for what the rig needs only while it is up.
	// Its name is the proof that all in it is meshbench's.
	Scratch = ".meshbench-scratch"

	journalName = "journal.jsonl"
)

// fileKind is a kind of file that meshbench puts in a run's folder. Users keep
// files of the same names, so a name alone proves nothing.
type fileKind struct {
	name *regexp.Regexp
	// opening matches how such a file begins.
	opening *regexp.Regexp
	// flag, if set, is the flag without which a run makes no such file, as the journal names it.
	flag string
	// temporary files are no part of the results.
	temporary bool
}

func kind(name, opening string) fileKind {
	return fileKind{name: regexp.MustCompile(`^(?:` + name + `)$`), opening: regexp.MustCompile(`(?s)^(?:` + opening + `)`)}
}

func (k fileKind) onlyWith(flag string) fileKind { k.flag = flag; return k }

func (k fileKind) asTemporary() fileKind { k.temporary = true; return k }

const anything = ``

var reportKind = kind(`report\.json`, `\{"format":\d+,"complete":`)

// layout is every file that a run may make. A file that is missing here is taken
// for the user's: it is never replaced, packed or removed.
var layout = []fileKind{
	reportKind,
	kind(`journal\.jsonl`, `\{"header":`),
	kind(`junit\.xml`, `<\?xml[^>]*>\s*<testsuites name="meshbench"`),
	kind(`metrics\.prom`, `# HELP meshbench_`),
	kind(`lcov\.info`, `TN:meshbench\n`),
	kind(`firmware\.pprof`, `\x1f.\x08`), // gzip's
	kind(`(report|comparison)\.html`, `<!doctype html>.*· meshbench</title>`),
	kind(`comparison\.json`, `\{\s*"verdict": ?"(pass|regressed|none)"`),
	kind(`comparison\.md`, `(> [^\n]*\n\n)?## (✅|❌|⚠️) `),
	kind(`baseline\.json`, `\{"format":\d+,"complete":`).onlyWith("Gate.Baseline"),
	kind(`hooks\.log`, anything).onlyWith("Config"),
	// Only runs of the first release have these.
	kind(`logs/(coordinator|sensor|control|guardian|edge|board-\d|mqtt|llm|harness)\.log`, `\d+\.\d{6} `),
	kind(`recording/\d{3,}\.zst`, `\x28.\x2f`), // zstd's magic number, whose other bytes are not UTF-8
	kind(lockName, `$`).asTemporary(),
	kind(`\.cache-(summary|history)-\d+`, anything).asTemporary(),
	// What a killed run was writing.
	kind(`\.(probe-|(report|comparison|baseline|junit|metrics|firmware|lcov)\.[a-z]+)\d{6,}`, anything).asTemporary(),
}

// casePrefix begins the names of the summary and the logs of a run of case files.
func casePrefix(runID string) string {
	return "skills_benchmark_" + strings.ReplaceAll(runID, "/", "%2F") + "_"
}

func caseKind(runID string) fileKind {
	return kind(regexp.QuoteMeta(casePrefix(runID))+`(summary\.json|[^/]+\.case\.log|tty[^/]+\.log)`, anything)
}

// owner tells the files that a run made from the others in its folder or archive.
type owner struct {
	files fs.FS
	// flags are those that the run began with.
	flags gjson.Result
	kinds []fileKind
}

func ownerOf(files fs.FS) owner {
	o := owner{files: files, kinds: layout}
	if info, err := fs.Lstat(files, journalName); err != nil || !info.Mode().IsRegular() {
		return o
	}
	journal, err := files.Open(journalName)
	if err != nil {
		return o
	}
	defer journal.Close()
	const longestHeader = 64 << 20
	header, _ := bufio.NewReader(io.LimitReader(journal, longestHeader)).ReadBytes('\n') // one that is cut proves less
	o.flags = gjson.GetBytes(header, "header.invocation")
	if runID := o.flags.Get("RunID").String(); runID != "" {
		o.kinds = append([]fileKind{caseKind(runID)}, layout...)
	}
	return o
}

// kindOf returns the kind of file that a run would put under a name.
func (o owner) kindOf(name string) (fileKind, bool) {
	for _, k := range o.kinds {
		if k.name.MatchString(name) {
			return k, true
		}
	}
	return fileKind{}, false
}

// made reports whether the named file is provably the run's.
func (o owner) made(name string) bool {
	k, known := o.kindOf(name)
	return known && o.is(k, name)
}

func (o owner) is(k fileKind, name string) bool {
	info, err := fs.Lstat(o.files, name)
	switch {
	case err != nil || !info.Mode().IsRegular():
		return false
	case info.Size() == 0: // as a run that is killed may leave any
		return true
	case k.flag != "" && o.flags.Get(k.flag).String() == "":
		return false
	}
	file, err := o.files.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	const openingBytes = 2 << 10
	content := bufio.NewReaderSize(file, openingBytes)
	if opening, _ := content.Peek(openingBytes); len(opening) > 0 && k.opening.Match(opening) {
		return true
	}
	if k != reportKind {
		return false
	}
	// A report that another tool has laid out anew is still a run.
	_, err = report.Decode(name, content)
	return err == nil
}
