package cases

import (
	"cmp"
	"path"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"meshbench/firmware/userfile"
	"meshbench/firmware/wire"
	"meshbench/rig/llm"
	"meshbench/suites/cases/pyre"
)

const (
	defaultTimeout = 30 * time.Second
	maxTimeout     = 24 * time.Hour
)

// parseCase reads one JSON object. What is wrong with it is kept in the case, and
// matters only if the case is selected.
func parseCase(at userfile.Position, object gjson.Result) *Case {
	c := &Case{position: at, timeout: defaultTimeout}
	texts := map[string]*string{
		"id": &c.ID, "name": &c.Name, "skill": &c.Skill, "mode": (*string)(&c.Mode), "port": &c.Port,
		"command": &c.command, "prompt": &c.prompt, "channel": &c.channel, "chat_id": &c.chatID,
	}
	lists := map[string]*[]pyre.Pattern{"expect_any": &c.expectAny, "expect_all": &c.expectAll, "must_not": &c.mustNot}
	read := 0
	for name, value := range object.ForEach {
		c.position.Column += utf8.RuneCountInString(object.Raw[read:name.Index])
		read = name.Index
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

func (c *Case) patterns(key string, list gjson.Result) []pyre.Pattern {
	if !list.IsArray() {
		c.reject("%s must be a list, such as [%.40s]", key, list.Raw)
	}
	var sources []string
	for _, value := range list.Array() {
		sources = append(sources, c.text("each pattern of "+key, value))
	}
	return c.compile(key, sources...)
}

func (c *Case) compile(key string, sources ...string) []pyre.Pattern {
	var patterns []pyre.Pattern
	for _, source := range sources {
		compiled, err := pyre.Compile(source)
		if err != nil {
			c.reject("%s: the pattern %.200q %v", key, source, err)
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
	keys := []string{"expect_any", "expect_all", "must_not", "timeout_s", "model_script", "channel", "chat_id"}
	// Many a word is near "port", such as "cost".
	if lower := strings.ToLower(strings.TrimSpace(key)); lower == "port" || lower == "ports" {
		keys = append(keys, "port")
	}
	if userfile.IsNear(key, keys) {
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
