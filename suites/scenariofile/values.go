package scenariofile

import (
	"regexp"
	"slices"
	"strings"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/suites/engine"
)

// Enum is text with a fixed set of values.
type Enum interface{ Choices() []string }

func texts[T ~string](values []T) []string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = string(value)
	}
	return names
}

// Board is a role, by its short name.
type Board string

// Choices implements Enum.
func (Board) Choices() (names []string) {
	for _, role := range wire.MeshRoles() {
		names = append(names, role.Short())
	}
	return names
}

func (b Board) or(fallback wire.Role) wire.Role {
	if i := slices.Index(b.Choices(), string(b)); i >= 0 {
		return wire.MeshRoles()[i]
	}
	return fallback
}

// Need is something that a rig may offer.
type Need string

// Choices implements Enum.
func (Need) Choices() []string { return texts(rig.Needs()) }

// Severity says how much a scenario's failure matters.
type Severity string

// Choices implements Enum.
func (Severity) Choices() []string { return texts(engine.Severities()) }

// The variables of a step's text: an id that is new in each trial, and the id of
// the last mesh command.
const (
	idVariable      = "$id"
	commandVariable = "$command"
	// sampleID is as long as the ids of a trial.
	sampleID = "0123456789"
)

var variable = regexp.MustCompile(`\$(id|command)\b`)

func expand(text, id, command string) string {
	return variable.ReplaceAllStringFunc(text, strings.NewReplacer(idVariable, id, commandVariable, command).Replace)
}

// Pattern is a Go regular expression that must match somewhere in a text. Its ^
// and $ match at the ends of each line.
type Pattern string

// expression leaves out the line feed that ends a block of YAML.
func (p Pattern) expression(id, command string) string {
	return expand(strings.TrimSuffix(string(p), "\n"), id, regexp.QuoteMeta(command))
}

func (p Pattern) compile(id, command string) *regexp.Regexp {
	return regexp.MustCompile("(?m)" + p.expression(id, command))
}

func (p Pattern) matchesAll(texts ...string) bool {
	pattern := p.compile(sampleID, sampleID)
	return !slices.ContainsFunc(texts, func(text string) bool { return !pattern.MatchString(text) })
}
