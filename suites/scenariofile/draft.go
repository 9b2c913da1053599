package scenariofile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"meshbench/firmware/userfile"
	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/suites/engine"
)

// longestWait keeps a slip of the unit from holding a bench for days.
const longestWait = time.Hour

// draft is a scenario while its steps are being read.
type draft struct {
	engine.Scenario
	steps []placed

	doc      *userfile.Document
	problems userfile.Problems
	// at is the path of the step in hand.
	at string

	actions int
	metrics []string
	// opaque is set if a step could drive or change what its text does not show.
	opaque bool
	// tasksOn are the boards on which a step could begin a task.
	tasksOn []wire.Role
	// faulty is set if any step injects a fault, and armed until it is healed.
	faulty, armed bool
	asserts, slow bool
	// commanded is set once a step may have sent a mesh command.
	commanded bool
}

// placed is a step, and where the file has it.
type placed struct {
	kind
	userfile.Position
}

// expect notes a problem with a key of the step in hand, unless ok.
func (d *draft) expect(ok bool, key, format string, args ...any) bool {
	if !ok {
		d.problems.Add(d.doc.Errorf(strings.Trim(d.at+"."+key, "."), format, args...))
	}
	return ok
}

func (d *draft) require(key, value string) bool {
	return d.expect(strings.TrimSpace(value) != "", key, "is missing")
}

func (d *draft) need(needs ...rig.Need) {
	for _, need := range needs {
		if !slices.Contains(d.Needs, need) {
			d.Needs = append(d.Needs, need)
		}
	}
}

// mayBeginTask has the board's tasks followed, and removed.
func (d *draft) mayBeginTask(board wire.Role) {
	if !slices.Contains(d.tasksOn, board) {
		d.tasksOn = append(d.tasksOn, board)
	}
}

// choice checks a value, unless it is left out.
func (d *draft) choice(key string, value Enum) bool {
	text := fmt.Sprint(value)
	return d.expect(text == "" || slices.Contains(value.Choices(), text), key, "cannot be %q; %s", text, userfile.Suggest(text, value.Choices()))
}

// board checks a board's name, and makes the scenario need its console.
func (d *draft) board(board Board, fallback wire.Role) {
	d.choice("board", board)
	if role := board.or(fallback); role == wire.Coordinator {
		d.need(rig.NeedConsole)
	} else {
		d.need(rig.Need(role.Short()))
	}
}

// via makes the scenario need the way of a command from the Coordinator.
func (d *draft) via(target wire.Role) {
	d.commanded = true
	d.need(rig.NeedCoordinator, rig.NeedGuardian)
	if slices.Contains(wire.MeshRoles(), target) {
		d.need(rig.Need(target.Short()))
	}
}

func (d *draft) pin(key string, pin int) {
	d.expect(wire.PinExists(pin), key, "an ESP32-S3 has no GPIO %d", pin)
}

func (d *draft) wait(key string, span time.Duration) {
	d.expect(span >= 0 && span <= longestWait, key, "expected 0s to %s", longestWait)
}

// variables refuses a command's id before there is a command.
func (d *draft) variables(key, text string) {
	d.expect(d.commanded || !strings.Contains(text, commandVariable), key, "no earlier step sends the command that %s stands for", commandVariable)
}

// line refuses what a console would alter.
func (d *draft) line(key, line string) {
	d.variables(key, line)
	err := wire.CheckLine(expand(line, sampleID, sampleID))
	d.expect(err == nil, key, "%v", err)
}

// pattern checks a pattern, and reports whether it is given and sound.
func (d *draft) pattern(key string, pattern Pattern) bool {
	if pattern == "" {
		return false
	}
	d.variables(key, string(pattern))
	_, err := regexp.Compile(pattern.expression(sampleID, sampleID))
	return d.expect(err == nil, key, `%v; put \ before a character that is meant as it is`, err) &&
		d.expect(!pattern.matchesAll("", "\x00"), key, "matches any text, so it asserts nothing")
}

// result is pattern for what a tool or a command returns.
func (d *draft) result(key string, pattern Pattern) bool {
	return d.pattern(key, pattern) &&
		d.expect(!pattern.matchesAll("OK: \x00"), key, `matches any text that begins with "OK:", as timeouts and errors do too; name the result itself`)
}
