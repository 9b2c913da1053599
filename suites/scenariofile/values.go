package scenariofile

import (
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

// Pattern is a Go regular expression that must match somewhere in a text. Its ^
// and $ match at the ends of each line.
type Pattern string

// expression leaves out the line feed that ends a block of YAML.
func (p Pattern) expression(values variables) string {
	return "(?m)" + values.inPattern(strings.TrimSuffix(string(p), "\n"))
}
