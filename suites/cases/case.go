// Package cases runs the case files of ESPAgent's Python runner.
//
// A case sends one command or prompt, follows what that sets going until it has
// ended, and searches what the boards printed because of it for signals.
package cases

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"meshbench/firmware/wire"
	"meshbench/fixtures/userfile"
	"meshbench/rig/llm"
)

// Mode is how a case reaches the board.
type Mode string

// The two modes: a console command, or a prompt to the agent.
const (
	Serial Mode = "serial"
	Inject Mode = "inject"
)

const (
	portPrefix     = "/dev/ttyUSB"
	defaultTimeout = 30 * time.Second
	maxTimeout     = 24 * time.Hour
)

// Case is one line of a case file.
type Case struct {
	ID, Name, Skill string
	Mode            Mode
	// Port is /dev/ttyUSB0 to 3 for a role, or one of Selection.Ports.
	Port string

	command, prompt, channel, chatID string
	expectAny, expectAll, mustNot    []pattern
	timeout                          time.Duration
	// script is what the scripted model answers, on a rig that has one.
	script []llm.Response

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

// parseCase reads one JSON object. What is wrong with it is kept in the case, and
// matters only if the case is selected.
func parseCase(at userfile.Position, object gjson.Result) *Case {
	c := &Case{position: at, timeout: defaultTimeout}
	texts := map[string]*string{
		"id": &c.ID, "name": &c.Name, "skill": &c.Skill, "mode": (*string)(&c.Mode), "port": &c.Port,
		"command": &c.command, "prompt": &c.prompt, "channel": &c.channel, "chat_id": &c.chatID,
	}
	lists := map[string]*[]pattern{"expect_any": &c.expectAny, "expect_all": &c.expectAll, "must_not": &c.mustNot}
	for name, value := range object.ForEach {
		c.position.Column = at.Column + utf8.RuneCountInString(object.Raw[:name.Index])
		switch key := name.Str; {
		case value.Type == gjson.Null:
		case texts[key] != nil:
			*texts[key] = c.text(key, value)
		case lists[key] != nil:
			*lists[key] = c.patterns(key, value)
		case key == "timeout_s":
			c.readTimeout(value)
		case key == "model_script":
			c.readScript(value)
		default:
			c.rejectMisspelt(key)
		}
	}
	c.position = at
	c.Port, c.channel, c.chatID = cmp.Or(c.Port, portOf(wire.Coordinator)), cmp.Or(c.channel, "system"), cmp.Or(c.chatID, c.ID)
	c.check()
	return c
}

func (c *Case) text(key string, value gjson.Result) string {
	switch value.Type {
	case gjson.String:
		return value.Str
	case gjson.Number:
		return value.Raw
	}
	c.reject("%s must be text, not %.40s", key, value.Raw)
	return value.Raw
}

func (c *Case) patterns(key string, list gjson.Result) []pattern {
	if !list.IsArray() {
		c.reject("%s must be a list, such as [%.40s]", key, list.Raw)
	}
	var sources []string
	for _, value := range list.Array() {
		sources = append(sources, c.text("each pattern of "+key, value))
	}
	return c.compile(key, sources...)
}

func (c *Case) compile(key string, sources ...string) []pattern {
	var patterns []pattern
	for _, source := range sources {
		compiled, err := compilePattern(source)
		if err != nil {
			c.reject("%s: the pattern %q %v", key, source, err)
		}
		patterns = append(patterns, compiled)
	}
	return patterns
}

func (c *Case) readTimeout(value gjson.Result) {
	seconds, err := strconv.ParseFloat(strings.TrimSpace(value.String()), 64)
	if inRange := seconds > 0 && seconds <= maxTimeout.Seconds(); err != nil || !inRange {
		c.reject("timeout_s must be a number of seconds, above 0 and up to a day, not %.40s", value.Raw)
		return
	}
	c.timeout = time.Duration(seconds * float64(time.Second))
}

func (c *Case) readScript(list gjson.Result) {
	for _, value := range list.Array() {
		switch tool := value.Get("tool"); {
		case value.Type == gjson.String:
			c.script = append(c.script, llm.Say(value.Str))
		case tool.Type == gjson.String:
			c.script = append(c.script, llm.Use(tool.Str, value.Get("args").Raw))
		default:
			c.reject(`each step of model_script must be a text to say, or {"tool": NAME, "args": {...}}`)
		}
	}
}

// rejectMisspelt lets other keys through, as the Python runner does, but not one
// whose loss would change a verdict in silence.
func (c *Case) rejectMisspelt(key string) {
	if keys := []string{"expect_any", "expect_all", "must_not", "timeout_s", "model_script"}; userfile.IsNear(key, keys) {
		c.reject("there is no key %q: %s", key, userfile.Suggest(key, keys))
	}
}

func (c *Case) check() {
	switch {
	case c.ID == "":
		c.reject("the case has no id")
	case strings.ContainsFunc(c.ID, unicode.IsControl) || path.Clean("/"+c.ID) != "/"+c.ID:
		c.reject("the id %q cannot name a scenario", c.ID)
	}
	switch {
	case c.Mode != Serial && c.Mode != Inject:
		c.reject("mode must be serial or inject, not %q", c.Mode)
	case c.Mode == Serial && strings.TrimSpace(c.command) == "":
		c.reject("a serial case needs a command")
	case c.Mode == Inject && strings.TrimSpace(c.prompt) == "":
		c.reject("an inject case needs a prompt")
	}
	if len(c.expectAny)+len(c.expectAll) == 0 {
		c.reject("the case expects nothing: give it expect_any or expect_all")
	}
}

// readFile returns a file's cases, and the lines that are no case at all.
func readFile(name string) ([]*Case, userfile.Problems, error) {
	text, err := userfile.ReadText(name)
	if err != nil {
		return nil, nil, err
	}
	var cases []*Case
	var problems userfile.Problems
	for i, line := range strings.Split(text, "\n") {
		// Files joined with cat keep their byte-order marks.
		trimmed := strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		if trimmed == "" || trimmed[0] == '#' {
			continue
		}
		at := userfile.Position{File: name, Line: i + 1, Column: 1 + strings.Index(strings.TrimPrefix(line, "\ufeff"), trimmed)}
		if err := checkObject(trimmed); err != nil {
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				at.Column += utf8.RuneCountInString(trimmed[:max(syntax.Offset-1, 0)])
			}
			problems.Add(at.Errorf("%v; a case is one JSON object on one line", err))
			continue
		}
		cases = append(cases, parseCase(at, gjson.Parse(trimmed)))
	}
	return cases, problems, nil
}

func checkObject(line string) error {
	var raw json.RawMessage
	if err := json.Unmarshal([]byte(line), &raw); err != nil {
		return fmt.Errorf("is not JSON: %w", err)
	}
	if line[0] != '{' {
		return errors.New("is not an object")
	}
	return nil
}
