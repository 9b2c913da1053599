package runner

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"meshbench/bench/setup"
	"meshbench/firmware/build"
	"meshbench/firmware/coverage"
	"meshbench/firmware/wire"
	"meshbench/reports/report"
)

// lineCounter gathers the lines of the firmware that a run's plain worlds reach.
type lineCounter struct {
	sources map[string][]byte
	blocks  map[wire.Role]coverage.Map
	// ran has every line that holds code.
	ran map[coverage.Line]bool
}

func (r Request) checkCoverage(lab setup.Lab) error {
	if r.Coverage && lab.Simulator() == nil {
		return errors.New("--coverage needs the firmware's source as --firmware, in simulated time")
	}
	return nil
}

func (c Config) reportsCoverage() bool { return c.Request != nil && c.Request.Coverage }

func newLineCounter(compiled *build.Compiled) (c *lineCounter, err error) {
	c = &lineCounter{sources: compiled.Sources, blocks: map[wire.Role]coverage.Map{}, ran: map[coverage.Line]bool{}}
	for role, program := range compiled.Plain {
		if c.blocks[role], err = coverage.Read(program); err != nil {
			return nil, err
		}
		for _, lines := range c.blocks[role] {
			for _, line := range lines {
				c.ran[line] = false
			}
		}
	}
	return c, nil
}

// add returns the lines of a world's blocks, some of them more than once.
func (c *lineCounter) add(reached map[wire.Role][]coverage.Block) (lines []coverage.Line) {
	for role, blocks := range reached {
		for _, block := range blocks {
			lines = append(lines, c.blocks[role][block]...)
		}
	}
	for _, line := range lines {
		c.ran[line] = true
	}
	return lines
}

// beyond returns the coverage so far with an earlier one, or nil if it adds nothing to that.
func (c *lineCounter) beyond(earlier report.Coverage) report.Coverage {
	all := earlier.With(c.coverage())
	had, _ := earlier.Count()
	if has, _ := all.Count(); has == had {
		return nil
	}
	return all
}

func (c *lineCounter) coverage() (files report.Coverage) {
	var text []string
	for _, line := range slices.SortedFunc(maps.Keys(c.ran), coverage.Line.Compare) {
		source, own := c.sources[line.File]
		if !own {
			continue // an inline function of the port's or a library's
		}
		if len(files) == 0 || files[len(files)-1].Path != line.File {
			files, text = append(files, report.FileCoverage{Path: line.File}), strings.Split(string(source), "\n")
		}
		switch file := &files[len(files)-1]; {
		case c.ran[line]:
			file.Ran = append(file.Ran, line.Number)
		case line.Number <= len(text): // a #line directive can name any
			file.Missed = append(file.Missed, report.SourceLine{Number: line.Number, Text: strings.TrimRight(text[line.Number-1], " \t\r")})
		}
	}
	return files
}
