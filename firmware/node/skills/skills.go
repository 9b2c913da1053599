// Package skills reads the instruction files in flash, and keeps the summary
// of them that the system prompt carries.
package skills

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"meshbench/firmware/node/cache"
	"meshbench/firmware/node/files"
	"meshbench/firmware/node/flash"
	"meshbench/firmware/node/idf"
)

const (
	folder          = flash.Mount + "/skills/"
	summaryKey      = "prompt:skills_summary"
	summaryLife     = 24 * time.Hour
	summarySize     = 2047
	titleSize       = 63
	descriptionSize = 255
)

// Library is the skills in one board's flash.
type Library struct {
	Log   idf.Log
	Files files.Store
	Cache *cache.Cache
}

// Paths lists the skills' files.
func (l Library) Paths() []string {
	return slices.DeleteFunc(l.Files.List(folder), func(file string) bool { return path.Ext(file) != ".md" })
}

// Summary has one line for each skill, for as many as fit.
func (l Library) Summary() string {
	if summary, ok := l.Cache.Get(summaryKey); ok {
		return summary
	}
	var summary strings.Builder
	for _, file := range l.Paths() {
		text, _ := l.Files.Read(file)
		title, description := describe(text)
		line := fmt.Sprintf("- **%s**: %s (read with: read_file %s)\n", title, description, file)
		if text != "" && summary.Len()+len(line) <= summarySize {
			summary.WriteString(line)
		}
	}
	l.Cache.Put(summaryKey, summary.String(), summaryLife)
	l.Log.Infof("Skills summary: %d bytes", summary.Len())
	return summary.String()
}

// Changed drops the summary if the file that was written is a skill.
func (l Library) Changed(file string) {
	if strings.HasPrefix(path.Clean(file), folder) {
		l.Cache.Delete(summaryKey)
	}
}

func describe(skill string) (title, description string) {
	title, rest, _ := strings.Cut(skill, "\n")
	var opening []string
	for line := range strings.Lines(rest) {
		if line = strings.TrimSpace(line); line == "" || strings.HasPrefix(line, "##") {
			break
		}
		opening = append(opening, line)
	}
	title = strings.TrimSpace(strings.TrimPrefix(title, "# "))
	return idf.Cut(title, titleSize), idf.Cut(strings.Join(opening, " "), descriptionSize)
}
