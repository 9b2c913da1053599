// Package cases runs the case files of ESPAgent's Python runner.
//
// A case sends one command or prompt, follows what that sets going until it has
// ended, and searches what the boards printed because of it for signals.
package cases

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"meshbench/firmware/userfile"
	"meshbench/firmware/wire"
	"meshbench/rig/llm"
	"meshbench/suites/cases/pyre"
)

// Mode is how a case reaches the board.
type Mode string

// The two modes: a console command, or a prompt to the agent.
const (
	Serial Mode = "serial"
	Inject Mode = "inject"
)

const portPrefix = "/dev/ttyUSB"

// Case is one line of a case file.
type Case struct {
	ID, Name, Skill string
	Mode            Mode
	// Port is /dev/ttyUSB0 to 3 for a role, or one of Selection.Ports.
	Port string

	command, prompt, channel, chatID string
	expectAny, expectAll, mustNot    []pyre.Pattern
	timeout                          time.Duration
	// script is what the scripted model answers, on a rig that has one.
	script []llm.Response
	// skills holds the text of each skill that the board should have, by file name.
	skills map[string]string

	position userfile.Position
	problems userfile.Problems
}

// Row is the case's line in a list: id, mode, port, skill and name, between tabs.
func (c *Case) Row() string {
	fields := []string{c.ID, string(c.Mode), c.Port, c.Skill, c.Name}
	for i, field := range fields {
		fields[i] = strings.Join(strings.FieldsFunc(field, unicode.IsControl), " ")
	}
	return strings.Join(fields, "\t")
}

// roleAt is the role that a port stands for, or "".
func roleAt(port string) wire.Role {
	roles := wire.MeshRoles()
	if i := slices.IndexFunc(roles, func(role wire.Role) bool { return portOf(role) == port }); i >= 0 {
		return roles[i]
	}
	return ""
}

// portOf is the Python runner's port for a role. An edge board is on the first.
func portOf(role wire.Role) string {
	return portPrefix + strconv.Itoa(max(0, slices.Index(wire.MeshRoles(), role)))
}

func (c *Case) reject(format string, args ...any) { c.problems.Add(c.position.Errorf(format, args...)) }

// version follows from all that decides what a case times.
func (c *Case) version() int {
	timed := fmt.Appendln(nil, c.Port, c.command, c.prompt, c.channel, c.script, len(c.expectAny))
	for _, pattern := range slices.Concat(c.expectAny, c.expectAll) {
		timed = fmt.Appendln(timed, pattern.Source)
	}
	return 1 + int(crc32.ChecksumIEEE(timed)>>2)
}
