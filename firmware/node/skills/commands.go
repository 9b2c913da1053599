package skills

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"meshbench/firmware/node/shell"
)

// Commands are the console's commands for skills.
func (l Library) Commands() []shell.Command {
	return []shell.Command{
		{Name: "skill_list", Help: "List the skills in flash", Run: l.list},
		{Name: "skill_show", Hint: "<name>", Help: "Print a skill", Argtable: true, Run: l.show},
		{Name: "skill_search", Hint: "<keyword>", Help: "Find the skills that mention a word", Argtable: true, Run: l.search},
	}
}

func (l Library) list(_ context.Context, out io.Writer, _ []string) bool {
	if summary := l.Summary(); summary != "" {
		fmt.Fprint(out, "=== Skills ===\n"+summary)
	} else {
		fmt.Fprintf(out, "No skills found under %s.\n", folder)
	}
	return true
}

func (l Library) show(_ context.Context, out io.Writer, args []string) bool {
	name := args[0]
	if name == "" || strings.Contains(name, "..") || strings.ContainsAny(name, `/\`) {
		fmt.Fprintln(out, "Invalid skill name.")
		return false
	}
	file := folder + strings.TrimSuffix(name, ".md") + ".md"
	text, ok := l.Files.Read(file)
	if !ok {
		fmt.Fprintf(out, "Skill not found: %s\n", file)
		return false
	}
	fmt.Fprintf(out, "=== %s ===\n%s\n============\n", file, text)
	return true
}

func (l Library) search(_ context.Context, out io.Writer, args []string) bool {
	mentions := func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(args[0])) }
	var rows []string
	for _, file := range l.Paths() {
		text, _ := l.Files.Read(file)
		if mentions(strings.TrimPrefix(file, folder)) {
			rows = append(rows, fmt.Sprintf("- %s (matched in filename)\n", file))
		} else if i := slices.IndexFunc(strings.Split(text, "\n"), mentions); i >= 0 {
			rows = append(rows, fmt.Sprintf("- %s (matched at line %d)\n", file, i+1))
		}
	}
	if len(rows) == 0 {
		fmt.Fprintf(out, "No skills matched keyword: %s\n", args[0])
	} else {
		fmt.Fprintf(out, "%sTotal matches: %d\n", strings.Join(rows, ""), len(rows))
	}
	return true
}
