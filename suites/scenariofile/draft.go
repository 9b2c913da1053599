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
	// mayBeBlamed is the index in steps of the last action, if a mesh command came before it, or 0.
	mayBeBlamed int
	// metrics has the unit of each that the steps measure.
	metrics map[string]string
	// opaque is set if a step could drive or change what its text does not show.
	opaque bool
	// tasksOn are the boards on which a step could begin a task.
	tasksOn []wire.Role
	// faulty is set if any step injects a fault, and armed until it is healed.
	faulty, armed bool
	asserts, slow bool
	// reconfigures is set if a console command could take a board off the mesh on purpose.
	reconfigures       bool
	lenient, leakCheck bool
	// commanded is set once a step may have sent a mesh command.
	commanded bool
	// captured names all that the file captures. Samples stand in for the variables that have a value so far.
	captured []string
	samples  variables
	// blanks are the paths with no value that no step has had a use for.
	blanks []string
}

// placed is a step, and where the file has it.
type placed struct {
	kind
	userfile.Position
	// afterDrain is set for an action that must not be blamed for what trails an earlier one.
	afterDrain bool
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

// line refuses what a console would alter.
func (d *draft) line(key, line string) {
	err := wire.CheckLine(d.samples.inLine(line))
	d.expect(err == nil, key, "%v", err)
}

// compile checks a pattern, and returns it with sample values, or nil if it is unsound.
func (d *draft) compile(key string, pattern Pattern) *regexp.Regexp {
	mistakes := len(d.problems)
	d.variables(key, string(pattern))
	expression := pattern.expression(d.samples)
	for _, token := range escapeOrVariable.FindAllString(expression, -1) {
		d.expect(token[0] != '$' || len(d.problems) > mistakes, key, `no earlier step captures %s; put \ before a $ that is meant as it is`, token)
	}
	compiled, err := regexp.Compile(expression)
	if err != nil {
		d.expect(false, key, `%s; put \ before a character that is meant as it is`, strings.Replace(err.Error(), "(?m)", "", 1))
	}
	return compiled
}

// pattern checks a pattern, and reports whether it is given and sound.
func (d *draft) pattern(key string, pattern Pattern) bool {
	if pattern == "" {
		return false
	}
	compiled := d.compile(key, pattern)
	return compiled != nil && d.expect(!compiled.MatchString("") || !compiled.MatchString("\x00"), key, "matches any text, so it asserts nothing")
}

// result is pattern for what a tool or a command returns.
func (d *draft) result(key string, pattern Pattern) bool {
	return d.pattern(key, pattern) && d.expect(!regexp.MustCompile(pattern.expression(d.samples)).MatchString("OK: \x00"),
		key, `matches any text that begins with "OK:", as timeouts and errors do too; name the result itself`)
}
