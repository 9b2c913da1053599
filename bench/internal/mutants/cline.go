package main

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// literalOrComment matches what may hold a bracket that does not count.
	literalOrComment = regexp.MustCompile(`"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|/\*.*?\*/|//.*`)
	condition        = regexp.MustCompile(`^\s*(}\s*else\s+)?(if|while)\s*\(`)
	// statement matches a call, an assignment or an increment. A declaration has two words first, and does not match.
	statement = regexp.MustCompile(`^\s*\*?\w+(\[[^=]*\]|\.\w+|->\w+)*\s*(\(.*\)|[-+|&^*/]?=[^=].*|\+\+|--);\s*$`)
	// unjudged statements are a keyword's, or only write to the log.
	unjudged = regexp.MustCompile(`^\s*((return|if|while|for)\b|ESP_LOG)`)
)

// mutateLine negates the condition or drops the statement on the last of some lines of C.
// The verb is empty if that line does not hold one whole.
func mutateLine(lines []string) (verb, mutated string) {
	line := lines[len(lines)-1]
	code := blanked(line)
	if start := condition.FindStringIndex(code); start != nil {
		if end := closing(code, start[1]); end >= 0 {
			return "negate", line[:start[1]] + "!(" + line[start[1]:end] + ")" + line[end:]
		}
	}
	if statement.MatchString(code) && !unjudged.MatchString(code) && endsStatement(lines[:len(lines)-1]) {
		return "drop", ";"
	}
	return "", ""
}

func blanked(line string) string {
	return literalOrComment.ReplaceAllStringFunc(line, func(text string) string {
		if text[0] == '/' {
			return strings.Repeat(" ", len(text))
		}
		return strings.Repeat("0", len(text))
	})
}

// closing finds the bracket that closes the one before from, or returns -1.
func closing(code string, from int) int {
	for i, depth := from, 1; i < len(code); i++ {
		switch code[i] {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

// endsStatement reports whether a new statement can begin after the lines.
func endsStatement(lines []string) bool {
	for _, line := range slices.Backward(lines) {
		if code := strings.TrimSpace(blanked(line)); code != "" {
			return strings.ContainsAny(code[len(code)-1:], ";{}")
		}
	}
	return false
}
