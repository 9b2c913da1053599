package cases

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"meshbench/firmware/userfile"
	"meshbench/firmware/wire"
)

const skillTimeout = 6 * time.Second

// Selection says which cases to run.
type Selection struct {
	Files []string
	// SkillsDir, if set, adds a case for each skill file in it, unless NoSkillCases is.
	SkillsDir    string
	NoSkillCases bool
	// Filter keeps the cases that have it in their id, name or skill.
	Filter string
	// Ports are those that cases may name besides the four that stand for roles.
	Ports []string
}

// Read returns the selected cases in order, or every mistake in them.
func (s Selection) Read() ([]*Case, error) {
	var cases []*Case
	var problems userfile.Problems
	for _, name := range s.Files {
		more, unreadable, err := readFile(name)
		if err != nil {
			return nil, err
		}
		cases = append(cases, more...)
		problems.Add(unreadable...)
	}
	cases, err := s.addSkills(cases)
	if err != nil {
		return nil, err
	}
	cases = slices.DeleteFunc(cases, func(c *Case) bool {
		return !strings.Contains(strings.ToLower(c.ID+"\n"+c.Name+"\n"+c.Skill), strings.ToLower(s.Filter))
	})

	first := map[string]userfile.Position{}
	for _, c := range cases {
		if at, taken := first[c.ID]; taken && c.ID != "" {
			c.reject("the id %q is already used at %s", c.ID, at)
		}
		first[c.ID] = cmp.Or(first[c.ID], c.position)
		if roleAt(c.Port) == "" && !slices.Contains(s.Ports, c.Port) {
			c.reject("port must be %s0 to 3, which stand for the four roles, or one of --ports, not %q", portPrefix, c.Port)
		}
		problems.Add(c.problems...)
	}
	if len(problems) == 0 && len(cases) == 0 {
		return nil, fmt.Errorf("no case is selected from %s", strings.Join(s.Files, ", "))
	}
	return cases, problems.Err()
}

// SkillFiles lists the skills in SkillsDir, by name.
func (s Selection) SkillFiles() ([]string, error) {
	if s.SkillsDir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(s.SkillsDir)
	var paths []string
	for _, entry := range entries {
		if name := entry.Name(); filepath.Ext(name) == ".md" && name[0] != '.' && !entry.IsDir() {
			paths = append(paths, filepath.Join(s.SkillsDir, name))
		}
	}
	return paths, err
}

// addSkills tells each case which skills the board should have, and adds a case for each of them.
func (s Selection) addSkills(cases []*Case) ([]*Case, error) {
	paths, err := s.SkillFiles()
	if err != nil {
		return nil, err
	}
	written, skills := cases, map[string]string{}
	for _, path := range paths {
		text, err := userfile.ReadText(path)
		if err != nil {
			return nil, err
		}
		skills[filepath.Base(path)] = text
		skill := skillCase(path, text)
		if !s.NoSkillCases && !slices.ContainsFunc(written, func(c *Case) bool { return c.ID == skill.ID }) {
			cases = append(cases, skill)
		}
	}
	for _, c := range cases {
		c.skills = skills
	}
	return cases, nil
}

// skillCase checks that the Coordinator can show a skill, by its first heading.
func skillCase(path, text string) *Case {
	skill := strings.TrimSuffix(filepath.Base(path), ".md")
	heading := "# " + skill
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "# ") {
			heading = line
			break
		}
	}
	slug := strings.Trim(regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(skill), "_"), "_")
	heading = regexp.QuoteMeta(heading)
	c := &Case{
		ID: "skill_read_" + slug, Name: "skill file readable: " + skill, Skill: skill, Mode: Serial, Port: portOf(wire.Coordinator),
		command: "skill_show " + wire.TextArg(skill), timeout: skillTimeout, position: userfile.Position{File: path},
	}
	c.expectAll = c.compile("the heading", heading)
	c.expectAny = c.compile("the heading", heading, "When to use", "Core rule", "How to use")
	c.mustNot = c.compile("must_not", "Skill not found", "Failed to read")
	return c
}
